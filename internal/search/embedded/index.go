// Package embedded keeps the search index in a folder, with Bleve.
//
// It drives Bleve's index engine, scorch, directly, with the segments of package
// segment. Bleve's own analysis and term vectors allocate for every word of the corpus;
// here pkg/nlp analyzes, only distinct terms are indexed, and word order is stored with the text.
//
// One process at a time can use a folder. Others reach it through search/remote.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/platform/admit"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Index is one pipeline's indices in a folder.
type Index struct {
	dir       string
	searcher  find.Searcher
	comparing *admit.Budget // each holds up to a million candidate terms, so two run at once

	mu      sync.Mutex
	catalog catalog
	stores  map[string]*store    // the open ones, by folder
	queue   *bleve.AnalysisQueue // nil once closed
}

var _ search.Index = (*Index)(nil)

var errClosed = fmt.Errorf("%w: it has been closed", search.ErrUnavailable)

// Open reads the folder's catalog, if it has one. It creates nothing, and each
// index is opened when it is first used.
func Open(dir string) (*Index, error) {
	c, err := readCatalog(dir)
	if err != nil {
		return nil, err
	}
	return &Index{dir: dir, comparing: admit.NewBudget(0, 2), catalog: c, stores: map[string]*store{}, queue: bleve.NewAnalysisQueue(1)}, nil
}

// Close waits for the calls in progress and releases the folder.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.queue == nil {
		return nil
	}
	var err error
	for _, s := range x.stores {
		err = errors.Join(err, s.retire())
	}
	clear(x.stores)
	x.queue.Close()
	x.queue = nil
	return err
}

// Ping implements search.Index.
func (x *Index) Ping(context.Context) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.queue == nil {
		return errClosed
	}
	return nil
}

func (x *Index) path(epoch int, kind search.Kind) string {
	return filepath.Join(x.dir, string(kind)+"-"+strconv.Itoa(epoch))
}

// store returns an index that Prepare has made. The caller holds x.mu.
func (x *Index) store(epoch int, kind search.Kind) (*store, error) {
	if x.queue == nil {
		return nil, errClosed
	}
	path := x.path(epoch, kind)
	info, known := x.catalog.Epochs[epoch]
	if !known || !storeExists(path) {
		return nil, &lostError{path: path, kind: search.ErrIndexLost}
	}
	if info.Format > search.Format {
		return nil, &search.MismatchError{Index: path, HaveFormat: info.Format, WantFormat: search.Format}
	}
	if x.stores[path] == nil {
		s, err := openStore(path, info.Format, x.queue)
		if err != nil {
			return nil, err
		}
		x.stores[path] = s
	}
	return x.stores[path], nil
}

// use returns an index that stays open until it is released.
func (x *Index) use(epoch int, kind search.Kind) (*store, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	s, err := x.store(epoch, kind)
	if err == nil {
		s.users.Add(1)
	}
	return s, err
}

// remove closes an index, if it is open, and deletes it.
func (x *Index) remove(path string) (err error) {
	if s := x.stores[path]; s != nil {
		delete(x.stores, path)
		err = s.close()
	}
	return errors.Join(err, os.RemoveAll(path))
}

// read runs a query on views of the active epoch's documents and keywords.
func read[T any](ctx context.Context, x *Index, query func(documents, keywords *view) (T, error)) (result T, err error) {
	documents, keywords, err := x.activeViews(ctx)
	if err != nil {
		return result, err
	}
	defer documents.close()
	defer keywords.close()
	answer, err := query(documents, keywords)
	// A view that failed has answered with nothing, so its error comes first.
	if err := cmp.Or(documents.err, keywords.err, err); err != nil {
		return result, err
	}
	return answer, nil
}

func (x *Index) activeViews(ctx context.Context) (documents, keywords *view, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	epoch, err := x.activeEpoch()
	if err != nil {
		return nil, nil, err
	}
	documents, keywords = x.stores[x.path(epoch, search.KindDocuments)].view(ctx), x.stores[x.path(epoch, search.KindKeywords)].view(ctx)
	documents.outdated = x.catalog.Epochs[epoch].Format < search.Format
	return documents, keywords, nil
}

// activeEpoch opens the indices that readers see. The caller holds x.mu.
func (x *Index) activeEpoch() (int, error) {
	if x.catalog.damaged {
		return 0, &lostError{x.dir, errors.New(catalogFile + " is incomplete"), search.ErrNoIndex}
	}
	if x.catalog.Active == nil {
		return 0, search.ErrNoIndex
	}
	err := x.complete(*x.catalog.Active)
	if lost, ok := errors.AsType[*lostError](err); ok {
		lost.kind = search.ErrNoIndex
	}
	return *x.catalog.Active, err
}
