package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	bleve "github.com/blevesearch/bleve_index_api"
	bolt "go.etcd.io/bbolt/errors"

	"github.com/termflow/termflow/internal/search"
)

// wordsKey holds the number of words in all live texts, which ranking needs.
// It also marks an index as sound: scorch opens one whose segments it cannot
// read as an empty one.
const wordsKey = "words"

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

func startEngine(path string, queue *bleve.AnalysisQueue) (*store, error) {
	engine, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":         path,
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
	switch err := engine.Open(); {
	case err == nil:
		return &store{path: path, engine: engine}, nil
	case errors.Is(err, bolt.ErrTimeout):
		return nil, fmt.Errorf("%w: another process is using %s", search.ErrUnavailable, path)
	case errors.As(err, new(*fs.PathError)):
		return nil, fmt.Errorf("%w: %w", search.ErrUnavailable, err)
	default:
		return nil, fmt.Errorf("%s is damaged (%w): %w", path, err, search.ErrIndexLost)
	}
}

func createStore(path string, queue *bleve.AnalysisQueue) (*store, error) {
	s, err := startEngine(path, queue)
	if err != nil {
		return nil, err
	}
	if err := s.engine.SetInternal([]byte(wordsKey), encodeWords(0)); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func openStore(path string, queue *bleve.AnalysisQueue) (*store, error) {
	s, err := startEngine(path, queue)
	if err != nil {
		return nil, err
	}
	v := s.view(context.Background())
	_, sound := v.words()
	v.close()
	if !sound {
		return nil, errors.Join(fmt.Errorf("%s is damaged: %w", path, search.ErrIndexLost), s.close())
	}
	return s, nil
}

func (s *store) close() error {
	s.users.Wait()
	return s.engine.Close()
}
