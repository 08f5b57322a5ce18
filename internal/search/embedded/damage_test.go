package embedded_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
)

func write(t *testing.T, index search.Index, epoch int, ops []search.Op) {
	t.Helper()
	outcomes, err := index.Write(t.Context(), epoch, ops)
	must(t, err)
	for _, outcome := range outcomes {
		must(t, outcome.Err)
	}
}

func whales(t *testing.T, index search.Index) (int64, error) {
	t.Helper()
	results, err := index.Search(t.Context(), search.Query{Selection: search.Selection{Text: "whale"}})
	return results.Total, err
}

// worn leaves a closed index with several segments, some with replaced entries,
// and returns its number of documents. One segment has 17, its format's version.
func worn(t *testing.T, dir string) int64 {
	t.Helper()
	index := filled(t, dir)
	for batch := range 4 {
		var ops []search.Op
		for i := range 17 + 200*batch {
			ops = append(ops, whale(int64(batch), fmt.Sprint(i+batch*10))...)
		}
		write(t, index, 1, ops)
	}
	total, err := whales(t, index)
	must(t, errors.Join(err, index.Close()))
	return total
}

// keptLengths chooses where a file's tail begins: near its end, and near the last
// bytes in use of each 4 KiB, which in root.bolt is a page.
func keptLengths(content []byte, random *rand.Rand) []int {
	lengths := []int{0, len(content) - 1, len(content) - 5, len(content) - 24, random.IntN(len(content))}
	for start := 0; start < len(content) && len(content)%4096 == 0; start += 4096 {
		if used := len(bytes.TrimRight(content[start:start+4096], "\x00")); used > 0 {
			lengths = append(lengths, start+used-1, start+random.IntN(used))
		}
	}
	return lengths
}

func TestTornFileIsHarmlessOrCountsAsLoss(t *testing.T) {
	sound := t.TempDir()
	want, random, lost := worn(t, sound), rand.New(rand.NewPCG(1, 2)), 0
	must(t, fs.WalkDir(os.DirFS(sound), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(sound, name))
		must(t, err)
		for _, kept := range keptLengths(content, random) {
			for _, zeros := range []int{0, len(content) - kept} {
				t.Run(fmt.Sprintf("%s keeps %d and has %d zeros", name, kept, zeros), func(t *testing.T) {
					dir := t.TempDir()
					must(t, os.CopyFS(dir, os.DirFS(sound)))
					must(t, os.WriteFile(filepath.Join(dir, name), append(content[:kept:kept], make([]byte, zeros)...), 0o600))
					if !survives(t, open(t, dir), want) {
						lost++
						checkRebuild(t, dir, lost)
					}
				})
			}
		}
		return nil
	}))
	if lost == 0 {
		t.Error("no damage was noticed")
	}
}

// survives reports whether the index is whole, and checks that it acts accordingly.
func survives(t *testing.T, index *embedded.Index, want int64) bool {
	t.Helper()
	defer index.Close()
	epochs, err := index.Epochs(t.Context())
	must(t, err)
	if len(epochs) == 0 || !epochs[0].Complete {
		if _, err := whales(t, index); !errors.Is(err, search.ErrNoIndex) || !strings.Contains(err.Error(), "`termflow run` mends it") {
			t.Errorf("a search gives %v", err)
		}
		return false
	}
	write(t, index, 1, append(whale(9, "new"), search.Op{Keywords: &search.Keywords{Header: search.Header{ID: "new"}}}))
	if got, err := whales(t, index); got != want+1 || err != nil {
		t.Errorf("got %d documents, %v; want %d", got, err, want+1)
	}
	return true
}

// checkRebuild does as `termflow run` does. That takes many syncs, so it leaves
// out most cases.
func checkRebuild(t *testing.T, dir string, number int) {
	t.Helper()
	if number%8 != 1 {
		return
	}
	index := open(t, dir)
	must(t, index.Prepare(t.Context(), 2, stamp))
	write(t, index, 2, whale(0, "a"))
	must(t, errors.Join(index.Activate(t.Context(), 2), index.Drop(t.Context(), 1)))
	if got, err := whales(t, index); got != 1 || err != nil {
		t.Errorf("after a rebuild: got %d documents, %v", got, err)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*-1")); len(left) > 0 {
		t.Errorf("a rebuild leaves %s", left)
	}
}
