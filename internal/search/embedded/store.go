package embedded

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/blevesearch/bleve/v2/index/scorch"
	bleve "github.com/blevesearch/bleve_index_api"
	bolt "go.etcd.io/bbolt/errors"
	"golang.org/x/sync/semaphore"

	"github.com/termflow/termflow/internal/platform/admit"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded/segment"
)

// totalsKey is where a store keeps its totals, written with every batch.
const totalsKey = "totals"

type totals struct {
	batches int64 // ever written, from 1
	words   int64 // in all live texts, for ranking
}

func (t totals) encode() []byte {
	return binary.AppendVarint(binary.AppendVarint(nil, t.batches), t.words)
}

func decodeTotals(encoded []byte) (t totals) {
	batches, size := binary.Varint(encoded)
	if size > 0 {
		t.batches = batches
		t.words, _ = binary.Varint(encoded[size:])
	}
	return t
}

// store is one open Bleve index.
type store struct {
	path    string
	format  int
	engine  bleve.Index
	users   sync.WaitGroup
	closing chan struct{}
	reading *admit.Budget

	writing *semaphore.Weighted    // makes checking a version and writing one step
	builder *builder               // the writer's, or nil
	last    atomic.Pointer[saving] // nil if all is on disk
}

func storeExists(path string) bool {
	_, err := os.Stat(filepath.Join(path, rootFile))
	return !errors.Is(err, fs.ErrNotExist)
}

func startEngine(path string, queue *bleve.AnalysisQueue, readOnly bool) (*store, error) {
	engine, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":         path,
		"read_only":    readOnly,
		"bolt_timeout": "1s",
		// A batch is confirmed only once it is on disk all the same: see store.save.
		"unsafe_batch":           true,
		"asyncErrorCallbackName": failureCallback,
		// An index of format 1 overrides these with its own.
		"forceSegmentType":    segment.Type,
		"forceSegmentVersion": segment.Version,
		// Bleve merges all that is below the floor again after each batch. Its default of 2,000
		// documents is most of a load of long texts, and even 1 MB keeps a core busy under a trickle.
		"scorchMergePlanOptions": map[string]any{"FloorSegmentSize": 2, "FloorSegmentFileSize": 32 << 10},
	}, queue)
	if err != nil {
		return nil, err
	}
	if err := openEngine(engine); err != nil {
		return nil, err
	}
	s := &store{
		path: path, format: search.Format, engine: engine, closing: make(chan struct{}),
		reading: admit.NewBudget(smallEntry, readingBytes), writing: semaphore.NewWeighted(1),
	}
	running.Store(path, s)
	return s, nil
}

// openEngine reports a segment that is damaged within, on which Bleve panics.
func openEngine(engine bleve.Index) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = errors.Join(fmt.Errorf("%v", failure), engine.Close())
		}
	}()
	return engine.Open()
}

func createStore(ctx context.Context, path string, queue *bleve.AnalysisQueue) (*store, error) {
	s, err := startEngine(path, queue, false)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	first := bleve.NewBatch()
	first.SetInternal([]byte(totalsKey), totals{batches: 1}.encode())
	if err := s.save(ctx, first); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// openStore refuses a damaged index.
func openStore(path string, format int, queue *bleve.AnalysisQueue) (s *store, err error) {
	want, err := checkStore(path, format)
	if err == nil {
		err = tryEngine(path, queue, want.totals)
	}
	if err == nil {
		s, err = startEngine(path, queue, false)
	}
	switch {
	case err == nil:
		s.format = want.format
		return s, nil
	case errors.Is(err, bolt.ErrTimeout):
		return nil, fmt.Errorf("%w: another process is using %s", search.ErrUnavailable, path)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EMFILE), disk.OutOfRoom(err):
		return nil, fmt.Errorf("%w: %w", search.ErrUnavailable, err)
	default:
		return nil, &lostError{path, err, search.ErrIndexLost}
	}
}

// tryEngine makes sure that scorch loads the newest state. If a segment is damaged
// within, it goes back to one that it can read, and unless read-only deletes the evidence.
func tryEngine(path string, queue *bleve.AnalysisQueue, newest totals) error {
	trial, err := startEngine(path, queue, true)
	if err != nil {
		return err
	}
	v := trial.view(context.Background())
	if v.totals() != newest {
		err = errors.New("its last state cannot be read")
	}
	v.close()
	return errors.Join(err, trial.close())
}

func (s *store) close() error {
	s.users.Wait()
	close(s.closing)
	defer running.CompareAndDelete(s.path, s)
	return s.engine.Close()
}

// retire closes a store for good. Scorch deletes the segments that a merge has replaced only
// at its next step, so a load that ends just after a merge would leave the index twice its size.
func (s *store) retire() error {
	files, _ := os.ReadDir(s.path) // first, since another process may add to them once it is closed
	if err := s.close(); err != nil {
		return err
	}
	newest, damage := checkStore(s.path, s.format)
	for _, file := range files {
		path := filepath.Join(s.path, file.Name())
		if damage == nil && filepath.Ext(path) == ".zap" && !slices.Contains(newest.segments, path) {
			_ = os.Remove(path) // or else scorch will
		}
	}
	return nil
}
