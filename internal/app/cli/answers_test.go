package cli_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/cli"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

const terminalCode = "\x1b[31m"

// libraryFixture has documents in two folders, two languages and two weeks.
func libraryFixture(t *testing.T, flags ...string) (*clitest.Fixture, clitest.Result) {
	t.Helper()
	fixture := clitest.New(t)
	for _, document := range []struct {
		name, text string
		day        int
	}{
		{"sea/whales.txt", "The white whale rose. Whales sing, and whales dive under ships.", 1},
		{"sea/ships.txt", "The ship chased a whale. The whale was white, and the ship was slow.", 2},
		{"seaside/garden.txt", "Roses grow in the garden after the volcano cooled.", 20},
		{"=1+1" + terminalCode + ".txt", "=SUM(A1) the volcano " + terminalCode + " erupted", 21},
		{"haus.txt", "Die Häuser stehen an der Straße, und die Kinder spielen in den Häusern, weil es draußen regnet und sehr kalt ist.", 10},
	} {
		fixture.Write(document.name, document.text)
		at := time.Date(2024, 3, document.day, 12, 0, 0, 0, time.UTC)
		if err := os.Chtimes(filepath.Join(fixture.Docs, document.name), at, at); err != nil {
			t.Fatal(err)
		}
	}
	return fixture, fixture.Do(append([]string{"run", fixture.Docs, "--format", "jsonl", "--top", "0"}, flags...)...)
}

func answered[T any](t *testing.T, fixture *clitest.Fixture, args ...string) []T {
	t.Helper()
	return clitest.Lines[T](t, fixture.Do(append(args, "--format", "jsonl")...).Stdout)
}

func expectAdvice(t *testing.T, fixture *clitest.Fixture, status int, advice string, args ...string) {
	t.Helper()
	if result := fixture.Expect(status, args...); !strings.Contains(result.Stderr, advice) {
		t.Errorf("%q says %q, want %q", args, result.Stderr, advice)
	}
}

func TestAnswersFromTheIndex(t *testing.T) {
	t.Parallel()
	fixture, _ := libraryFixture(t)
	authors := filepath.Join(t.TempDir(), "authors.jsonl")
	if err := os.WriteFile(authors, []byte(`{"id":"`+fixture.ID("sea/whales.txt")+`","author":"Melville, Herman"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	fixture.Do("metadata", "import", authors)
	// Holding the folder open spares each command the start of its own broker.
	fixture.Start("Serving on", "serve", "--listen", "127.0.0.1:0")

	t.Run("search", func(t *testing.T) { checkSearch(t, fixture) })
	t.Run("similar", func(t *testing.T) { checkSimilar(t, fixture) })
	t.Run("term", func(t *testing.T) { checkTerm(t, fixture) })
	t.Run("trending", func(t *testing.T) { checkTrending(t, fixture) })
	t.Run("text stays text", func(t *testing.T) {
		for _, format := range []string{"table", "jsonl", "csv"} {
			for _, args := range [][]string{{"search", "volcano"}, {"term", "volcano"}, {"similar", fixture.ID("seaside/garden.txt")}} {
				out := fixture.Do(append(args, "--format", format)...).Stdout
				if !strings.Contains(out, "=1+1") || strings.Contains(out, terminalCode) || strings.Contains(out, ",=") {
					t.Errorf("%v as %s: %q", args, format, out)
				}
			}
		}
	})
}

func checkSearch(t *testing.T, fixture *clitest.Fixture) {
	t.Helper()
	for _, test := range []struct{ args, want []string }{
		{[]string{"whaling", "ships"}, []string{"ships.txt", "whales.txt"}},
		{[]string{`"white whale"`}, []string{"whales.txt"}},
		{[]string{"whale", "--metadata", "author=Melville, Herman"}, []string{"whales.txt"}},
		{[]string{"rose", "--source", filepath.Join(fixture.Docs, "sea")}, []string{"whales.txt"}},
		{[]string{"rose", "--source", fixture.ID("sea")}, []string{"garden.txt", "whales.txt"}},
		{[]string{"--language", "de"}, []string{"haus.txt"}},
		{[]string{"--keyword", "slow"}, []string{"ships.txt"}},
		{[]string{"", "--offset", "2", "--limit", "1"}, []string{"ships.txt"}},
		{[]string{"kraken"}, nil},
	} {
		var got []string
		for _, hit := range answered[search.Hit](t, fixture, append([]string{"search"}, test.args...)...) {
			got = append(got, filepath.Base(hit.ID))
		}
		if slices.Sort(got); !slices.Equal(got, test.want) {
			t.Errorf("%q finds %q, want %q", test.args, got, test.want)
		}
	}
	line := answered[map[string]json.RawMessage](t, fixture, "search", "garden")[0]
	if line["id"] == nil || line["title"] == nil || line["score"] == nil || string(line["metadata"]) != "{}" {
		t.Errorf("a line lacks a field: %s", line)
	}
	if table := fixture.Do("search", "garden").Stdout; !strings.Contains(table, "in the [garden] after") {
		t.Errorf("no highlight in %s", table)
	}
	expectAdvice(t, fixture, command.WrongUsage, "some words", "search")
	expectAdvice(t, fixture, command.WrongUsage, "no word to look for", "search", "*")
	expectAdvice(t, fixture, command.WrongUsage, "NAME=VALUE", "search", "whale", "--metadata", "Melville")
}

func checkSimilar(t *testing.T, fixture *clitest.Fixture) {
	t.Helper()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(fixture.Docs, "sea", "ships.txt")
	relative, err := filepath.Rel(here, path)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{fixture.ID("sea/ships.txt"), path, relative} {
		hits := answered[search.Neighbor](t, fixture, "similar", name)
		if len(hits) != 1 || hits[0].ID != fixture.ID("sea/whales.txt") || hits[0].Shared[0].Term != "whale" ||
			!bytes.Contains(hits[0].Metadata, []byte("Melville")) {
			t.Errorf("like %s: %+v", name, hits)
		}
	}
	expectAdvice(t, fixture, command.Failed, `no document "nothing.txt"`, "similar", "nothing.txt")
}

func checkTerm(t *testing.T, fixture *clitest.Fixture) {
	t.Helper()
	whale := answered[query.Term](t, fixture, "term", "Whales")[0]
	if whale.Term != "whale" || whale.DF != 2 || whale.N != 5 || whale.IDF != math.Log(2.5) || len(whale.Hits) != 2 {
		t.Errorf("whales: %+v", whale)
	}
	if house := answered[query.Term](t, fixture, "term", "Häusern")[0]; house.Term != "haus" || house.DF != 1 || house.Language != "de" {
		t.Errorf("Häusern: %+v", house)
	}
	if unknown := answered[query.Term](t, fixture, "term", "krakens")[0]; unknown.Term != "kraken" || unknown.DF != 0 {
		t.Errorf("krakens: %+v", unknown)
	}
	expectAdvice(t, fixture, command.WrongUsage, "stop words", "term", "the")
	expectAdvice(t, fixture, command.WrongUsage, "one at a time", "term", "white whale")
}

func checkTrending(t *testing.T, fixture *clitest.Fixture) {
	t.Helper()
	for want, flags := range map[string][]string{
		"volcano":          nil,
		"whale ship white": {"--from", "2024-03-01", "--to", "2024-03-08"},
	} {
		var got []string
		for _, trend := range answered[standout.Term](t, fixture, append([]string{"trending"}, flags...)...) {
			got = append(got, trend.Term)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", flags, got, want)
		}
	}
	expectAdvice(t, fixture, command.Done, "holds the whole corpus", "trending", "--window", "52w")
	expectAdvice(t, fixture, command.Done, "times run from 2024-03-01", "trending", "--until", "2020-01-01")
	expectAdvice(t, fixture, command.WrongUsage, "is not a time", "trending", "--since", "Tuesday")
}

func TestAnswersWithoutAnIndex(t *testing.T) {
	t.Parallel()
	fixture, run := libraryFixture(t, "--no-index", "--tf", "log", "--idf", "smooth", "--norm", "l2", "--offload-threshold", "250")
	fixture.Start("Serving on", "serve", "--listen", "127.0.0.1:0")

	for id, want := range clitest.Keywords(t, run.Stdout) {
		got := answered[query.ExplainedKeyword](t, fixture, "keywords", id, "--top", "0")
		if len(got) != len(want) {
			t.Fatalf("%s has %d keywords, and run printed %d", id, len(got), len(want))
		}
		for i, k := range got {
			working := k.TF == 1+math.Log(float64(k.Count)) && k.IDF == math.Log(6/float64(1+k.DF))+1 && math.Abs(k.TF*k.IDF/k.Norm-k.Score) < 1e-12
			if !working || k.N != 5 || k.Term != want[i].Term || k.Score != want[i].Score {
				t.Errorf("%s: %+v, and run printed %+v", id, k, want[i])
			}
		}
	}

	text := fixture.Texts[fixture.ID("haus.txt")]
	stored := fixture.Do("keywords", fixture.ID("haus.txt")).Stdout
	if pasted := fixture.Do("keywords", "--text", text).Stdout; pasted != stored {
		t.Errorf("as a text:\n%s\nas a document:\n%s", pasted, stored)
	}
	utf16 := []byte{0xff, 0xfe}
	for _, r := range text {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	var piped, complaints bytes.Buffer
	root := cli.Root()
	root.SetIn(bytes.NewReader(utf16))
	root.SetOut(&piped)
	root.SetErr(&complaints)
	if command.Execute(t.Context(), root, []string{"keywords", "--data", fixture.Data}); piped.String() != stored {
		t.Errorf("from standard input:\n%s%s", &piped, &complaints)
	}

	if whale := answered[query.Term](t, fixture, "term", "whales")[0]; whale.DF != 2 || whale.N != 5 || !strings.Contains(whale.Note, "no search index") {
		t.Errorf("whales: %+v", whale)
	}
	expectAdvice(t, fixture, command.WrongUsage, "empty", "keywords")
	expectAdvice(t, fixture, command.WrongUsage, "not both", "keywords", "haus.txt", "--text", text)
	expectAdvice(t, fixture, command.Failed, "no document", "keywords", "nothing.txt")
	for _, args := range [][]string{{"search", "whale"}, {"similar", "haus.txt"}, {"trending"}} {
		expectAdvice(t, fixture, command.Failed, "without --no-index", args...)
	}
}

func TestAnswersWithoutACorpus(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	for _, args := range [][]string{{"search", "a"}, {"similar", "a"}, {"keywords", "a"}, {"term", "a"}, {"trending"}} {
		expectAdvice(t, fixture, command.Failed, "`termflow run SOURCE`", args...)
	}
	if _, err := os.Stat(fixture.Data); err == nil {
		t.Error("a question made a data folder")
	}
}
