package embedded

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/blevesearch/bleve/v2/index/scorch"
	bleve "github.com/blevesearch/bleve_index_api"
	bolt "go.etcd.io/bbolt/errors"

	"github.com/termflow/termflow/internal/search"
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
	engine  bleve.Index
	users   sync.WaitGroup
	writing sync.Mutex // makes checking a version and writing one step
}

func storeExists(path string) bool {
	_, err := os.Stat(filepath.Join(path, "root.bolt"))
	return !errors.Is(err, fs.ErrNotExist)
}

func startEngine(path string, queue *bleve.AnalysisQueue, readOnly bool) (*store, error) {
	engine, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":         path,
		"read_only":    readOnly,
		"bolt_timeout": "1s",
		// Stated, so that a newer Bleve keeps writing what our format promises.
		"forceSegmentType":    "zap",
		"forceSegmentVersion": 17,
		// Bleve's default merges everything again after each batch until a
		// segment has 2,000 documents, which for long texts is most of a load.
		"scorchMergePlanOptions": map[string]any{"FloorSegmentSize": 100},
	}, queue)
	if err != nil {
		return nil, err
	}
	switch err := openEngine(engine); {
	case err == nil:
		return &store{path: path, engine: engine}, nil
	case errors.Is(err, bolt.ErrTimeout):
		return nil, fmt.Errorf("%w: another process is using %s", search.ErrUnavailable, path)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENOSPC):
		return nil, fmt.Errorf("%w: %w", search.ErrUnavailable, err)
	default:
		return nil, fmt.Errorf("%s is damaged (%w): %w", path, err, search.ErrIndexLost)
	}
}

// openEngine reports a truncated segment file, on which Bleve panics.
func openEngine(engine bleve.Index) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = errors.Join(fmt.Errorf("%v", failure), engine.Close())
		}
	}()
	return engine.Open()
}

func createStore(path string, queue *bleve.AnalysisQueue) (*store, error) {
	s, err := startEngine(path, queue, false)
	if err != nil {
		return nil, err
	}
	if err := s.engine.SetInternal([]byte(totalsKey), totals{batches: 1}.encode()); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// openStore refuses a damaged index. Left to itself, scorch would go back to
// the last state that it can read, even an empty one, and delete the evidence.
func openStore(path string, queue *bleve.AnalysisQueue) (*store, error) {
	trial, err := startEngine(path, queue, true)
	if err != nil {
		return nil, err
	}
	v := trial.view(context.Background())
	readable := v.totals()
	v.close()
	states, err := scorch.RollbackPoints(path) // newest first
	sound := err == nil && len(states) > 0 && readable.batches > 0 && readable == decodeTotals(states[0].GetInternal([]byte(totalsKey)))
	if err := trial.close(); err != nil {
		return nil, err
	}
	if !sound {
		return nil, fmt.Errorf("%s is damaged: %w", path, search.ErrIndexLost)
	}
	return startEngine(path, queue, false)
}

func (s *store) close() error {
	s.users.Wait()
	return s.engine.Close()
}
