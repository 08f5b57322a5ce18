package embedded

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/search"
)

// Scorch saves batches and merges segments in the background. Left to itself, it
// repeats a step that fails without a pause, and when it reports a failed save
// to the writer it also closes the batch's segment, which readers are still using.
// So a batch here does not wait inside scorch. It waits for a callback: one says
// that it is on disk, the other that an attempt has failed, and backs off before the next.
const (
	failureCallback = "termflow"

	saveBackoff  = time.Second
	mergeBackoff = 30 * time.Second // a merge can write gigabytes before it fails
)

// running finds a store by its path, which is all that scorch tells the callback.
var running sync.Map

func init() {
	scorch.RegistryAsyncErrorCallbacks[failureCallback] = func(err error, path string) {
		found, _ := running.Load(path)
		if s, ok := found.(*store); ok {
			s.backgroundFailed(err)
		}
	}
}

// saving is a batch on its way to disk. It may fail, and be saved all the same later.
type saving struct {
	saved  chan struct{}
	failed context.Context
	fail   context.CancelCauseFunc
}

func (s *store) backgroundFailed(err error) {
	backoff := mergeBackoff
	if failure, ok := errors.AsType[*scorch.ScorchError](err); ok && failure.Source == "persister" {
		backoff = saveBackoff
		if last := s.last.Load(); last != nil && failure.ErrType != scorch.ErrCleanup {
			last.fail(errors.New(failure.ErrMsg))
		}
	}
	select {
	case <-s.closing:
	case <-time.After(backoff):
	}
}

// save returns once the batch is on disk. The caller has seen awaitSaved succeed,
// so that batches do not pile up in memory while the disk is full.
func (s *store) save(ctx context.Context, batch *bleve.Batch) error {
	next := &saving{saved: make(chan struct{})}
	next.failed, next.fail = context.WithCancelCause(context.Background())
	batch.SetPersistedCallback(func(error) { close(next.saved) })
	s.last.Store(next)
	if err := s.engine.Batch(batch); err != nil {
		s.last.Store(nil)
		return cannotWrite(s.path, err)
	}
	return s.awaitSaved(ctx)
}

// awaitSaved returns nil once every batch so far is on disk.
func (s *store) awaitSaved(ctx context.Context) error {
	last := s.last.Load()
	if last == nil {
		return nil
	}
	select {
	case <-last.saved:
	case <-last.failed.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-last.saved:
	default:
		return cannotWrite(s.path, context.Cause(last.failed))
	}
	// Scorch syncs its files, but not their names.
	if err := disk.Sync(s.path); err != nil {
		return cannotWrite(s.path, err)
	}
	s.last.Store(nil)
	return nil
}

// cannotWrite goes by the error's text, since scorch passes on nothing else.
func cannotWrite(path string, err error) error {
	for _, full := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(err.Error(), full.Error()) {
			return fmt.Errorf("%w: the disk that holds %s is full (%w); make room on it", search.ErrUnavailable, path, full)
		}
	}
	return fmt.Errorf("%w: writing to %s: %w", search.ErrUnavailable, path, err)
}
