package cli_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

var (
	cutSeed  = flag.Uint64("cut-seed", 1, "chooses the files to damage, and how")
	cutEvery = flag.Bool("cut-every-file", false, "damage every file of the data folder, not one of each kind")
)

var cutFlags = []string{"--partitions", "2", "--text-field", "text", "--id-field", "id", "--offload-threshold", "150"}

// usedFixture has been through loads, changes, a compaction and imports. It returns
// each document's author.
func usedFixture(t *testing.T) (*clitest.Fixture, map[string]string) {
	t.Helper()
	d, authors := clitest.New(t), map[string]string{}
	for round := range 3 {
		for i := round; i < 8; i++ {
			d.Write(fmt.Sprint(i, ".txt"), strings.Repeat(fmt.Sprintf("w%d round%d ", i, round), 1+4*i)+"shared")
		}
		var rows strings.Builder
		for row := round; row < 5; row++ {
			fmt.Fprintf(&rows, `{"id":"%d","text":"row%d round%d"}`+"\n", row, row, round)
		}
		d.Write("rows.jsonl", rows.String())
		d.Remove(fmt.Sprint(round, ".txt"))
		d.Do(exactRun(d, cutFlags...)...)
		if round == 1 {
			d.Do("gc", "--grace", "0")
		}
		for i := 3 + round; i < 8; i++ {
			authors[d.ID(fmt.Sprint(i, ".txt"))] = fmt.Sprintf("author%d-%d", round, i)
		}
		importAuthors(t, d, authors)
	}
	delete(d.Texts, d.ID("rows.jsonl"))
	for row := 2; row < 5; row++ {
		d.Texts[fmt.Sprint(d.ID("rows.jsonl"), "#row=", row)] = fmt.Sprintf("row%d round2", row)
	}
	return d, authors
}

func importAuthors(t *testing.T, d *clitest.Fixture, authors map[string]string) {
	t.Helper()
	table, path := "id,author\n", filepath.Join(t.TempDir(), "authors.csv")
	for id, author := range authors {
		table += id + "," + author + "\n"
	}
	op.Must(t, os.WriteFile(path, []byte(table), 0o600))
	d.Do("metadata", "import", path)
}

// copyFixture gives the same documents a copy of the data folder.
func copyFixture(t *testing.T, original *clitest.Fixture) *clitest.Fixture {
	t.Helper()
	d := clitest.New(t)
	d.Docs, d.Texts = original.Docs, original.Texts
	for _, name := range regularFiles(t, original.Data) {
		if content, err := os.ReadFile(filepath.Join(original.Data, name)); err == nil { // or a running writer has removed it
			op.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(d.Data, name)), 0o700))
			op.Must(t, os.WriteFile(filepath.Join(d.Data, name), content, 0o600))
		}
	}
	return d
}

func regularFiles(t *testing.T, root string) (names []string) {
	t.Helper()
	op.Must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return nil
	}))
	return names
}

func damageTail(t *testing.T, path string, size int, zero bool) {
	t.Helper()
	content, err := os.ReadFile(path)
	op.Must(t, err)
	keep := max(len(content)-size, 0)
	if clear(content[keep:]); !zero {
		content = content[:keep]
	}
	op.Must(t, os.WriteFile(path, content, 0o600))
}

// wantWhole runs once, and holds the keywords, the indices and the metadata to the truth.
func wantWhole(t *testing.T, d *clitest.Fixture, authors map[string]string) {
	t.Helper()
	runExactly(t, d, cutFlags...)
	op.Mentions(t, d.Do("verify").Stderr, "no differences")
	type hit struct {
		ID       string
		Metadata struct{ Author string }
	}
	got := map[string]string{}
	for _, found := range clitest.Lines[hit](t, d.Do("search", "shared", "--format", "jsonl").Stdout) {
		got[found.ID] = found.Metadata.Author
	}
	if !maps.Equal(got, authors) {
		t.Errorf("the authors are %v, want %v", got, authors)
	}
}

var instanceName = regexp.MustCompile(`[^/]*/(snapshot.json|\d+\.idx)$|[0-9a-f-]{32,}|\d+`)

func TestTheNextRunMendsADamagedTailOfAnyFile(t *testing.T) {
	t.Parallel()
	original, authors := usedFixture(t)
	random := rand.New(rand.NewPCG(*cutSeed, 0))
	names := regularFiles(t, original.Data)
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	kinds := map[string]bool{}
	for _, name := range names {
		kind := instanceName.ReplaceAllStringFunc(name, filepath.Ext)
		info, err := os.Stat(filepath.Join(original.Data, name))
		if op.Must(t, err); info.Size() == 0 || kinds[kind] && !*cutEvery {
			continue
		}
		kinds[kind] = true
		size, zero := []int{20, 1 + random.IntN(int(info.Size())), int(info.Size())}[random.IntN(3)], random.IntN(2) == 0
		t.Run(fmt.Sprintf("%s,%d,zero=%t", kind, size, zero), func(t *testing.T) {
			t.Parallel()
			d := copyFixture(t, original)
			damageTail(t, filepath.Join(d.Data, name), size, zero)
			wantWhole(t, d, authors)
		})
	}
	if len(kinds) < 25 {
		t.Errorf("the folder has only these kinds of file: %v", slices.Sorted(maps.Keys(kinds)))
	}
}

func damageTopic(t *testing.T, d *clitest.Fixture, role string, size int) {
	t.Helper()
	segments, _ := filepath.Glob(filepath.Join(d.Data, "kafka", "partitions", "termflow."+role+"-?", "*.dat"))
	if len(segments) == 0 {
		t.Fatalf("%s has no segments", role)
	}
	for _, segment := range segments {
		damageTail(t, segment, size, false)
	}
}

func TestRecoveryFromLostWrites(t *testing.T) {
	t.Parallel()
	original, authors := usedFixture(t)
	t.Run("all topics at once", func(t *testing.T) {
		t.Parallel()
		d := copyFixture(t, original)
		damageTopic(t, d, "*", 300)
		wantWhole(t, d, authors)
	})
	t.Run("status and verify say so, and a repair mends it", func(t *testing.T) {
		t.Parallel()
		d := copyFixture(t, original)
		damageTopic(t, d, "documents", 20)
		first := d.Do("status", "--format", "jsonl")
		op.Mentions(t, first.Stdout+first.Stderr, `"settled":false`, "lost writes", "termflow run")
		op.Mentions(t, d.Expect(command.Failed, "verify").Stderr, "--repair")
		op.Mentions(t, d.Do("verify", "--repair").Stderr, "no differences")
		wantWhole(t, d, authors)
	})
	t.Run("without spares, metadata comes back from the inbox and can be replaced", func(t *testing.T) {
		t.Parallel()
		d, replaced := copyFixture(t, original), maps.Clone(authors)
		op.Must(t, os.RemoveAll(filepath.Join(d.Data, "spare")))
		damageTopic(t, d, "metadata", 1<<20)
		damageTopic(t, d, "settings", 20)
		replaced[d.ID("7.txt")] = "newest"
		importAuthors(t, d, map[string]string{d.ID("7.txt"): "newest"})
		wantWhole(t, d, replaced)
		op.Mentions(t, d.Do("cat", "metadata").Stdout, authors[d.ID("3.txt")])
	})
}

func TestALostManifestDeletesNothingOfASourceThatIsAway(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	damageTopic(t, d, "manifest", 1<<20)
	plugIn := unplug(t, d.Docs)
	d.Try("scan")
	if got := status(t, d); got.Documents != 3 || got.Vocabulary != 5 {
		t.Errorf("while it is away: %+v", got)
	}
	plugIn()
	d.Remove("b.txt")
	runExactly(t, d)
}

// A power cut can also shorten files to the end of a batch, and the commits with them.
func TestUnsyncedWritesThatVanishWithoutATraceAreMadeGood(t *testing.T) {
	t.Parallel()
	original := harbourFixture(t, "--no-index")
	before := copyFixture(t, original)
	original.Write("a.txt", "squid")
	original.Write("new.txt", "lantern")
	original.Start("Watching", exactRun(original, "--no-index", "--watch", "--watch-interval", "1h")...)
	d := copyFixture(t, original)
	for _, name := range regularFiles(t, before.Data) {
		if strings.Contains(name, "termflow.documents-") || strings.HasSuffix(name, "groups.log") {
			op.Must(t, os.Rename(filepath.Join(before.Data, name), filepath.Join(d.Data, name)))
		}
	}
	op.Mentions(t, runExactly(t, d, "--no-index").Stderr, "Rebuilding", "power cut")
	d.Do("rebuild")
	d.Do("verify")
}

func TestADamagedBlobIsNeverCounted(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"documents", "term-counts", "document-frequencies"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			d := harbourFixture(t, "--offload-threshold", "0", "--no-index")
			blobs, _ := filepath.Glob(filepath.Join(d.Data, "blobs", "termflow."+role, "values", "*"))
			if len(blobs) == 0 {
				t.Fatal("nothing was offloaded")
			}
			for _, blob := range blobs {
				damageTail(t, blob, 3, true)
			}
			if role == "documents" {
				d.Do("rebuild") // which reads the stored texts
			} else {
				runExactly(t, d, "--no-index")
			}
			op.Mentions(t, d.Do("verify").Stderr, "3 of 3 documents", "no differences")
		})
	}
}

func TestVerifyFindsADamagedTextThatNothingElseReads(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0", "--no-index")
	blobs, _ := filepath.Glob(filepath.Join(d.Data, "blobs", "termflow.documents", "values", "*"))
	damageTail(t, blobs[0], 3, true)
	op.Mentions(t, d.Expect(command.Failed, "verify", "--format", "jsonl").Stdout, `"place":"documents"`, filepath.Base(blobs[0])+" is damaged")
	op.Mentions(t, d.Do("verify", "--repair").Stderr, "Repaired 1 difference")
}
