package embedded_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
	"github.com/termflow/termflow/internal/search/searchtest"
)

var stamp = search.Stamp{PipelineID: "p"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *embedded.Index {
	t.Helper()
	index, err := embedded.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, index.Close()) })
	return index
}

func whale(version int64, id string) []search.Op {
	return []search.Op{{Version: version, Document: &search.Document{Header: search.Header{ID: id, Language: "en"}, Text: "whales"}}}
}

// filled returns an open index whose active epoch has one document.
func filled(t *testing.T, dir string) *embedded.Index {
	t.Helper()
	index := open(t, dir)
	must(t, index.Prepare(t.Context(), 1, stamp))
	must(t, index.Activate(t.Context(), 1))
	outcomes, err := index.Write(t.Context(), 1, whale(5, "a"))
	must(t, errors.Join(err, outcomes[0].Err))
	return index
}

func TestContract(t *testing.T) {
	searchtest.Run(t, func(t *testing.T) searchtest.Backend {
		t.Helper()
		dir := t.TempDir()
		return searchtest.Backend{Index: open(t, dir), Lose: func(epoch int, kind search.Kind) error {
			return os.RemoveAll(filepath.Join(dir, fmt.Sprint(kind, "-", epoch)))
		}}
	})
}

// A copy taken while the index is open is what a kill would leave.
func TestAcknowledgedWritesAreOnDisk(t *testing.T) {
	dir, copied := t.TempDir(), t.TempDir()
	filled(t, dir)
	must(t, os.CopyFS(copied, os.DirFS(dir)))

	index := open(t, copied)
	stale := []search.Op{{Version: 4, Delete: &search.Deletion{Kind: search.KindDocuments, ID: "a"}}}
	_, err := index.Write(t.Context(), 1, stale)
	must(t, err)
	results, err := index.Search(t.Context(), search.Query{Selection: search.Selection{Text: "whale"}})
	if err != nil || results.Total != 1 {
		t.Errorf("got %+v, %v; want the document", results, err)
	}
}

func TestOpenCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "index")
	index := open(t, dir)
	must(t, index.Drop(t.Context(), 1))
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder exists: %v", err)
	}
}

func TestDamageCountsAsLoss(t *testing.T) {
	garbage := strings.Repeat("damage", 2000)
	for _, damage := range []struct{ pattern, content string }{
		{"*.zap", garbage}, {"*.zap", ""}, {"*.zap", "cut"}, {"root.bolt", garbage}, {"root.bolt", ""},
	} {
		t.Run(damage.pattern, func(t *testing.T) {
			dir := t.TempDir()
			must(t, filled(t, dir).Close())
			files, err := filepath.Glob(filepath.Join(dir, "documents-1", damage.pattern))
			must(t, err)
			for _, file := range files {
				must(t, os.WriteFile(file, []byte(damage.content), 0o600))
			}

			index := open(t, dir)
			if epochs, err := index.Epochs(t.Context()); err != nil || len(epochs) != 1 || epochs[0].Complete {
				t.Errorf("got %+v, %v; want one incomplete epoch", epochs, err)
			}
			if _, err := index.Write(t.Context(), 1, whale(6, "b")); !errors.Is(err, search.ErrIndexLost) {
				t.Errorf("Write: %v", err)
			}
			must(t, index.Prepare(t.Context(), 1, stamp))
			must(t, index.Activate(t.Context(), 1))
		})
	}
}

func TestSecondUserIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	filled(t, dir)
	err := open(t, dir).Drop(t.Context(), 1)
	if !errors.Is(err, search.ErrUnavailable) || !strings.Contains(err.Error(), "another process") {
		t.Errorf("got %v", err)
	}
}

func TestNewerCatalogIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "catalog.json"), []byte(`{"format":3}`), 0o600))
	if _, err := embedded.Open(dir); err == nil || !strings.Contains(err.Error(), "newer termflow") {
		t.Errorf("got %v", err)
	}
}

func TestSearchesRunThroughRebuilds(t *testing.T) {
	index := filled(t, t.TempDir())
	done := make(chan struct{})
	var readers sync.WaitGroup
	defer readers.Wait()
	defer close(done)
	readers.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			if results, err := index.Search(t.Context(), search.Query{Selection: search.Selection{Text: "whale"}}); err != nil || results.Total != 1 {
				t.Errorf("got %+v, %v", results, err)
				return
			}
		}
	})
	for epoch := 2; epoch < 6; epoch++ {
		must(t, index.Prepare(t.Context(), epoch, stamp))
		_, err := index.Write(t.Context(), epoch, whale(0, "a"))
		must(t, errors.Join(err, index.Activate(t.Context(), epoch), index.Drop(t.Context(), epoch-1)))
	}
}

func TestClosingLeavesNoReplacedSegment(t *testing.T) {
	dir := t.TempDir()
	index := filled(t, dir)
	segments, err := filepath.Glob(filepath.Join(dir, "documents-1", "*.zap"))
	must(t, err)
	replaced := filepath.Join(dir, "documents-1", "000000000000.zap")
	must(t, os.Link(segments[0], replaced))
	must(t, index.Close())
	if _, err := os.Stat(replaced); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the segment is still there: %v", err)
	}
	if _, err := open(t, dir).Get(t.Context(), "a"); err != nil {
		t.Error(err)
	}
}
