package cli_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

func workedExample(t *testing.T) *clitest.Fixture {
	t.Helper()
	fixture := clitest.New(t)
	fixture.Write("1.txt", "foo bar")
	fixture.Write("2.txt", "baz baz qux")
	fixture.Write("3.txt", "foo foo foo bar bar quux")
	return fixture
}

func exactRun(fixture *clitest.Fixture, more ...string) []string {
	return append([]string{"run", fixture.Docs, "--analyzer", "plain", "--top", "0", "--format", "jsonl"}, more...)
}

// runExactly runs on the fixture's folder and holds the output to the naive result.
func runExactly(t *testing.T, fixture *clitest.Fixture, more ...string) clitest.Result {
	t.Helper()
	result := fixture.Do(exactRun(fixture, more...)...)
	if err := naive.New(fixture.Texts).Check(clitest.Keywords(t, result.Stdout), 0, 0); err != nil {
		t.Fatal(err)
	}
	return result
}

func wantMentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestRunGivesTheWorkedExampleInEveryFormat(t *testing.T) {
	t.Parallel()
	fixture := workedExample(t)
	table := fixture.Do("run", fixture.Docs, "--analyzer", "plain")
	wantMentions(t, table.Stdout, "foo 0.405, quux 0.366, bar 0.270", "bar 0.405, foo 0.405")
	wantMentions(t, table.Stderr, "3 documents, 42 B, 0 offloaded, 0 skipped, 0 failed")

	first, _, _ := strings.Cut(fixture.Do("run", fixture.Docs, "--analyzer", "plain", "--top", "1", "--format", "jsonl").Stdout, "\n")
	want := fmt.Sprintf(`{"id":%q,"title":"1.txt","language":"en","type":"txt","keywords":[{"term":"bar","word":"bar","count":1,"df":2,"score":%v}]}`,
		fixture.ID("1.txt"), math.Log(1.5))
	if first != want {
		t.Errorf("got  %s\nwant %s", first, want)
	}
	csv := fixture.Do("run", fixture.Docs, "--analyzer", "plain", "--format", "csv").Stdout
	wantMentions(t, csv, "id,title,language,kind,term,word,count,df,score", fixture.ID("3.txt")+",3.txt,en,keyword,quux,quux,1,1,0.3662")
}

func TestRunEqualsBatchWhateverThePartitionsAndOrder(t *testing.T) {
	t.Parallel()
	for _, partitions := range []int{1, 3, 8} {
		t.Run(fmt.Sprint(partitions), func(t *testing.T) {
			t.Parallel()
			random, fixture := rand.New(rand.NewPCG(uint64(partitions), 0)), clitest.New(t)
			for i, number := range random.Perm(90) {
				words := make([]string, number*3)
				for j := range words {
					words[j] = fmt.Sprintf("(W%d)", random.IntN(1+random.IntN(400)))
				}
				fixture.Write(fmt.Sprintf("%d/%d.txt", number%4, number), strings.Join(words, " "))
				if i%30 < 29 {
					continue
				}
				result := runExactly(t, fixture, "--no-index", "--partitions", fmt.Sprint(partitions), "--offload-threshold", "1500")
				if lines := slices.Collect(strings.Lines(result.Stdout)); !slices.IsSorted(lines) || strings.Contains(result.Stderr, " 0 offloaded") {
					t.Errorf("unsorted, or nothing offloaded: %s", result.Stderr)
				}
			}
		})
	}
}

func TestRunFollowsChangesAndReadsNothingElse(t *testing.T) {
	t.Parallel()
	fixture := workedExample(t)
	runExactly(t, fixture)
	offsets := func() string { return fmt.Sprint(status(t, fixture).Stages) }
	before := offsets()
	wantMentions(t, runExactly(t, fixture).Stderr, "0 new or changed")
	if after := offsets(); after != before {
		t.Errorf("a run without changes moved %s to %s", before, after)
	}
	fixture.Write("1.txt", "foo baz")
	fixture.Write("renamed.txt", fixture.Texts[fixture.ID("2.txt")])
	fixture.Remove("2.txt")
	wantMentions(t, runExactly(t, fixture).Stderr, "2 new or changed; 1 deleted")
}

func status(t *testing.T, fixture *clitest.Fixture) corpus.Status {
	t.Helper()
	return clitest.Lines[corpus.Status](t, fixture.Do("status", "--format", "jsonl").Stdout)[0]
}

func TestSourcesAddUp(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("a/1.txt", "shared one")
	fixture.Write("b/2.txt", "shared two")
	fixture.Do("run", filepath.Join(fixture.Docs, "a"), "--no-index", "--analyzer", "plain")
	second := fixture.Do("run", filepath.Join(fixture.Docs, "b"), "--no-index", "--analyzer", "plain", "--format", "jsonl")
	keywords := clitest.Keywords(t, second.Stdout)
	if own := keywords[fixture.ID("b/2.txt")]; len(keywords) != 1 || len(own) != 2 || own[1].DF != 2 {
		t.Errorf("got %v", keywords)
	}
	wantMentions(t, second.Stderr, "a corpus of 2 documents")

	fixture.Write("a/3.txt", "three")
	fixture.Do("scan")
	if got := status(t, fixture); got.Documents != 3 || got.Vocabulary != 4 || !got.Settled {
		t.Errorf("after a scan of all sources: %+v", got)
	}
}

func TestAnEmptyOrVanishedSourceNeedsAFlag(t *testing.T) {
	t.Parallel()
	for name, empty := range map[string]func(string) error{
		"vanished": os.RemoveAll,
		"empty":    func(dir string) error { _ = os.RemoveAll(dir); return os.Mkdir(dir, 0o700) },
	} {
		fixture := workedExample(t)
		runExactly(t, fixture, "--no-index")
		if err := empty(fixture.Docs); err != nil {
			t.Fatal(err)
		}
		wantMentions(t, fixture.Expect(command.Failed, exactRun(fixture, "--no-index")...).Stderr, fixture.Docs, "--allow-empty")
		if got := status(t, fixture).Documents; got != 3 {
			t.Errorf("%s: %d documents are left", name, got)
		}
		clear(fixture.Texts)
		runExactly(t, fixture, "--no-index", "--allow-empty")
		if got := status(t, fixture); got.Documents != 0 || got.Vocabulary != 0 {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAFailureIsNamedUntilItIsMended(t *testing.T) {
	t.Parallel()
	fixture := workedExample(t)
	args := exactRun(fixture, "--max-object-size", "100")
	fixture.Do(args...)
	fixture.Write("2.txt", strings.Repeat("long ", 100))
	fixture.Write("image.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
	delete(fixture.Texts, fixture.ID("2.txt")) // a version that fails takes its predecessor with it
	delete(fixture.Texts, fixture.ID("image.png"))
	for range 2 {
		result := fixture.Expect(command.SomeFailed, args...)
		wantMentions(t, result.Stderr, fixture.ID("2.txt"), "--max-object-size", "2 documents", "1 skipped, 1 failed", "as image: png ("+fixture.ID("image.png"))
		if err := naive.New(fixture.Texts).Check(clitest.Keywords(t, result.Stdout), 0, 0); err != nil {
			t.Error(err)
		}
	}
	fixture.Expect(command.SomeFailed, "status", "--wait")
	fixture.Write("2.txt", "short again")
	runExactly(t, fixture, "--max-object-size", "100")
}

func TestRunRebuildsForOtherSettingsOrALostIndex(t *testing.T) {
	t.Parallel()
	fixture := workedExample(t)
	fixture.Do("run", fixture.Docs)
	wantMentions(t, runExactly(t, fixture).Stderr, "Rebuilding", "--analyzer=standard, not --analyzer=plain")
	if err := os.RemoveAll(filepath.Join(fixture.Data, "index")); err != nil {
		t.Fatal(err)
	}
	wantMentions(t, runExactly(t, fixture).Stderr, "the search index is gone")
	fixture.Do("rebuild", "--idf", "smooth")
	got := status(t, fixture)
	wantMentions(t, strings.Join(got.Analysis, " "), "--analyzer=plain", "--idf=smooth")
	if topics, _ := filepath.Glob(filepath.Join(fixture.Data, "kafka", "partitions", "*scores*-0")); got.Epoch != 4 || !got.Settled || len(topics) != 1 {
		t.Errorf("%+v, with the topics %v", got, topics)
	}
}

func TestWatchIsTheOneWriterAndOthersReadBesideIt(t *testing.T) {
	t.Parallel()
	fixture := workedExample(t)
	stop := fixture.Start("Watching", exactRun(fixture, "--watch", "--watch-interval", "20ms")...)
	wantMentions(t, fixture.Expect(command.Failed, exactRun(fixture)...).Stderr, "another termflow is writing", fixture.Data)
	fixture.Write("4.txt", "new words")
	fixture.Write("5.txt", "")
	fixture.Remove("1.txt")
	kafkatest.Eventually(t, "the changes have settled", func() bool {
		got := status(t, fixture)
		return got.Documents == 4 && got.Vocabulary == 7 && got.Settled
	})
	if result := stop(); result.Status != command.Done {
		t.Fatalf("%+v", result)
	}
	runExactly(t, fixture)
}

func TestMistakesGiveOneLineAndNoDataFolder(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	for _, c := range []struct {
		status  int
		mention string
		args    []string
	}{
		{command.WrongUsage, "name a folder", []string{"run"}},
		{command.WrongUsage, "--tpo", []string{"run", fixture.Docs, "--tpo", "3"}},
		{command.WrongUsage, "max, raw, log", []string{"run", fixture.Docs, "--tf", "cubic"}},
		{command.WrongUsage, "klingon", []string{"run", fixture.Docs, "--language", "klingon"}},
		{command.WrongUsage, "--prefix", []string{"run", fixture.Docs, "--prefix", "My Corpus"}},
		{command.WrongUsage, "unknown command", []string{"rnu"}},
		{command.Failed, "nowhere", []string{"run", filepath.Join(fixture.Docs, "nowhere")}},
		{command.Failed, "termflow run", []string{"status"}},
	} {
		result := fixture.Expect(c.status, c.args...)
		if wantMentions(t, result.Stderr, c.mention); strings.Count(result.Stderr, "\n") != 1 || result.Stdout != "" {
			t.Errorf("%v: %+v", c.args, result)
		}
	}
	if _, err := os.Stat(fixture.Data); err == nil {
		t.Error("a data folder was left behind")
	}
}
