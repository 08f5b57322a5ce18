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

	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

func workedExample(t *testing.T) *clitest.Desk {
	t.Helper()
	desk := clitest.New(t)
	desk.Write("1.txt", "foo bar")
	desk.Write("2.txt", "baz baz qux")
	desk.Write("3.txt", "foo foo foo bar bar quux")
	return desk
}

func exactRun(desk *clitest.Desk, more ...string) []string {
	return append([]string{"run", desk.Docs, "--analyzer", "plain", "--top", "0", "--format", "jsonl"}, more...)
}

// runExactly runs on the desk's folder and holds the output to the naive result.
func runExactly(t *testing.T, desk *clitest.Desk, more ...string) clitest.Result {
	t.Helper()
	result := desk.Do(exactRun(desk, more...)...)
	if err := naive.New(desk.Texts).Check(clitest.Keywords(t, result.Stdout), 0, 0); err != nil {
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
	desk := workedExample(t)
	table := desk.Do("run", desk.Docs, "--analyzer", "plain")
	wantMentions(t, table.Stdout, "foo 0.405, quux 0.366, bar 0.270", "bar 0.405, foo 0.405")
	wantMentions(t, table.Stderr, "3 documents, 42 B, 0 offloaded, 0 skipped, 0 failed")

	first, _, _ := strings.Cut(desk.Do("run", desk.Docs, "--analyzer", "plain", "--top", "1", "--format", "jsonl").Stdout, "\n")
	want := fmt.Sprintf(`{"id":%q,"title":"1.txt","language":"en","keywords":[{"term":"bar","word":"bar","count":1,"df":2,"score":%v}]}`,
		desk.ID("1.txt"), math.Log(1.5))
	if first != want {
		t.Errorf("got  %s\nwant %s", first, want)
	}
	csv := desk.Do("run", desk.Docs, "--analyzer", "plain", "--format", "csv").Stdout
	wantMentions(t, csv, "id,title,language,kind,term,word,count,df,score", desk.ID("3.txt")+",3.txt,en,keyword,quux,quux,1,1,0.3662")
}

func TestRunEqualsBatchWhateverThePartitionsAndOrder(t *testing.T) {
	t.Parallel()
	for _, partitions := range []int{1, 3, 8} {
		t.Run(fmt.Sprint(partitions), func(t *testing.T) {
			t.Parallel()
			random, desk := rand.New(rand.NewPCG(uint64(partitions), 0)), clitest.New(t)
			for i, number := range random.Perm(90) {
				words := make([]string, number*3)
				for j := range words {
					words[j] = fmt.Sprintf("(W%d)", random.IntN(1+random.IntN(400)))
				}
				desk.Write(fmt.Sprintf("%d/%d.txt", number%4, number), strings.Join(words, " "))
				if i%30 < 29 {
					continue
				}
				result := runExactly(t, desk, "--no-index", "--partitions", fmt.Sprint(partitions), "--offload-threshold", "1500")
				if lines := slices.Collect(strings.Lines(result.Stdout)); !slices.IsSorted(lines) || strings.Contains(result.Stderr, " 0 offloaded") {
					t.Errorf("unsorted, or nothing offloaded: %s", result.Stderr)
				}
			}
		})
	}
}

func TestRunFollowsChangesAndReadsNothingElse(t *testing.T) {
	t.Parallel()
	desk := workedExample(t)
	runExactly(t, desk)
	offsets := func() string { return fmt.Sprint(status(t, desk).Stages) }
	before := offsets()
	wantMentions(t, runExactly(t, desk).Stderr, "0 new or changed")
	if after := offsets(); after != before {
		t.Errorf("a run without changes moved %s to %s", before, after)
	}
	desk.Write("1.txt", "foo baz")
	desk.Write("renamed.txt", desk.Texts[desk.ID("2.txt")])
	desk.Remove("2.txt")
	wantMentions(t, runExactly(t, desk).Stderr, "2 new or changed; 1 deleted")
}

func status(t *testing.T, desk *clitest.Desk) corpus.Status {
	t.Helper()
	return clitest.Lines[corpus.Status](t, desk.Do("status", "--format", "jsonl").Stdout)[0]
}

func TestSourcesAddUp(t *testing.T) {
	t.Parallel()
	desk := clitest.New(t)
	desk.Write("a/1.txt", "shared one")
	desk.Write("b/2.txt", "shared two")
	desk.Do("run", filepath.Join(desk.Docs, "a"), "--no-index", "--analyzer", "plain")
	second := desk.Do("run", filepath.Join(desk.Docs, "b"), "--no-index", "--analyzer", "plain", "--format", "jsonl")
	keywords := clitest.Keywords(t, second.Stdout)
	if own := keywords[desk.ID("b/2.txt")]; len(keywords) != 1 || len(own) != 2 || own[1].DF != 2 {
		t.Errorf("got %v", keywords)
	}
	wantMentions(t, second.Stderr, "a corpus of 2 documents")

	desk.Write("a/3.txt", "three")
	desk.Do("scan")
	if got := status(t, desk); got.Documents != 3 || got.Vocabulary != 4 || !got.Settled {
		t.Errorf("after a scan of all sources: %+v", got)
	}
}

func TestAnEmptyOrVanishedSourceNeedsAFlag(t *testing.T) {
	t.Parallel()
	for name, empty := range map[string]func(string) error{
		"vanished": os.RemoveAll,
		"empty":    func(dir string) error { _ = os.RemoveAll(dir); return os.Mkdir(dir, 0o700) },
	} {
		desk := workedExample(t)
		runExactly(t, desk, "--no-index")
		if err := empty(desk.Docs); err != nil {
			t.Fatal(err)
		}
		wantMentions(t, desk.Expect(command.Failed, exactRun(desk, "--no-index")...).Stderr, desk.Docs, "--allow-empty")
		if got := status(t, desk).Documents; got != 3 {
			t.Errorf("%s: %d documents are left", name, got)
		}
		clear(desk.Texts)
		runExactly(t, desk, "--no-index", "--allow-empty")
		if got := status(t, desk); got.Documents != 0 || got.Vocabulary != 0 {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAFailureIsNamedUntilItIsMended(t *testing.T) {
	t.Parallel()
	desk := workedExample(t)
	args := exactRun(desk, "--max-object-size", "100")
	desk.Do(args...)
	desk.Write("2.txt", strings.Repeat("long ", 100))
	desk.Write("image.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
	delete(desk.Texts, desk.ID("2.txt")) // a version that fails takes its predecessor with it
	delete(desk.Texts, desk.ID("image.png"))
	for range 2 {
		result := desk.Expect(command.SomeFailed, args...)
		wantMentions(t, result.Stderr, desk.ID("2.txt"), "--max-object-size", "2 documents", "1 skipped, 1 failed", "image ("+desk.ID("image.png"))
		if err := naive.New(desk.Texts).Check(clitest.Keywords(t, result.Stdout), 0, 0); err != nil {
			t.Error(err)
		}
	}
	desk.Expect(command.SomeFailed, "status", "--wait")
	desk.Write("2.txt", "short again")
	runExactly(t, desk, "--max-object-size", "100")
}

func TestRunRebuildsForOtherSettingsOrALostIndex(t *testing.T) {
	t.Parallel()
	desk := workedExample(t)
	desk.Do("run", desk.Docs)
	wantMentions(t, runExactly(t, desk).Stderr, "Rebuilding", "--analyzer=standard, not --analyzer=plain")
	if err := os.RemoveAll(filepath.Join(desk.Data, "index")); err != nil {
		t.Fatal(err)
	}
	wantMentions(t, runExactly(t, desk).Stderr, "the search index is gone")
	desk.Do("rebuild", "--idf", "smooth")
	got := status(t, desk)
	wantMentions(t, strings.Join(got.Analysis, " "), "--analyzer=plain", "--idf=smooth")
	if topics, _ := filepath.Glob(filepath.Join(desk.Data, "kafka", "partitions", "*scores*-0")); got.Epoch != 4 || !got.Settled || len(topics) != 1 {
		t.Errorf("%+v, with the topics %v", got, topics)
	}
}

func TestWatchIsTheOneWriterAndOthersReadBesideIt(t *testing.T) {
	t.Parallel()
	desk := workedExample(t)
	stop := desk.Start("Watching", exactRun(desk, "--watch", "--watch-interval", "20ms")...)
	wantMentions(t, desk.Expect(command.Failed, exactRun(desk)...).Stderr, "another termflow is writing", desk.Data)
	desk.Write("4.txt", "new words")
	desk.Write("5.txt", "")
	desk.Remove("1.txt")
	kafkatest.Eventually(t, "the changes have settled", func() bool {
		got := status(t, desk)
		return got.Documents == 4 && got.Vocabulary == 7 && got.Settled
	})
	if result := stop(); result.Status != command.Done {
		t.Fatalf("%+v", result)
	}
	runExactly(t, desk)
}

func TestMistakesGiveOneLineAndNoDataFolder(t *testing.T) {
	t.Parallel()
	desk := clitest.New(t)
	for _, c := range []struct {
		status  int
		mention string
		args    []string
	}{
		{command.WrongUsage, "name a folder", []string{"run"}},
		{command.WrongUsage, "--tpo", []string{"run", desk.Docs, "--tpo", "3"}},
		{command.WrongUsage, "max, raw, log", []string{"run", desk.Docs, "--tf", "cubic"}},
		{command.WrongUsage, "klingon", []string{"run", desk.Docs, "--language", "klingon"}},
		{command.WrongUsage, "--prefix", []string{"run", desk.Docs, "--prefix", "My Corpus"}},
		{command.WrongUsage, "unknown command", []string{"rnu"}},
		{command.Failed, "nowhere", []string{"run", filepath.Join(desk.Docs, "nowhere")}},
		{command.Failed, "termflow run", []string{"status"}},
	} {
		result := desk.Expect(c.status, c.args...)
		if wantMentions(t, result.Stderr, c.mention); strings.Count(result.Stderr, "\n") != 1 || result.Stdout != "" {
			t.Errorf("%v: %+v", c.args, result)
		}
	}
	if _, err := os.Stat(desk.Data); err == nil {
		t.Error("a data folder was left behind")
	}
}
