package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
)

const followEvery = time.Second

var errNotOpen = fmt.Errorf("%w yet, or Kafka is away; start the services, or check --brokers and --prefix", pipeline.ErrNoPipeline)

// Explorer answers from a corpus's topics and its index, whichever epoch is
// active at the time. It changes no document, and is safe for concurrent use.
type Explorer struct {
	Finder

	corpus *corpus.Corpus

	opened, loaded atomic.Bool
	opening        *semaphore.Weighted // guards the corpus's index

	mu     sync.Mutex
	active *epoch

	manifest *manifest.View
	viewing  *semaphore.Weighted // guards the manifest

	pipelineState *gauge[measure]
	indexState    *gauge[indexState]
}

// New returns an explorer. If the corpus's pipeline is not open yet, Follow
// opens it.
func New(c *corpus.Corpus) *Explorer {
	e := &Explorer{
		corpus: c, opening: semaphore.NewWeighted(1), manifest: c.Pipeline.NewManifestView(), viewing: semaphore.NewWeighted(1),
		pipelineState: newGauge[measure](), indexState: newGauge[indexState](),
	}
	e.index = func(ctx context.Context) (search.Reader, error) { return e.openIndex(ctx) }
	e.opened.Store(c.Pipeline.Settings.Definition() != nil)
	return e
}

func (e *Explorer) openIndex(ctx context.Context) (search.Index, error) {
	if err := e.opening.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer e.opening.Release(1)
	indexer, err := e.corpus.Indexer(ctx)
	if indexer != topology.NoIndexer {
		return e.corpus.Index(ctx)
	}
	if elsewhere, _ := e.corpus.Pipeline.Settings.UsesElasticsearch(); elsewhere && !e.corpus.Options.NoIndex {
		return nil, cmp.Or(err, corpus.ErrIndexUnnamed)
	}
	return nil, cmp.Or(err, search.ErrNoIndex)
}

// Follow keeps the frequencies loaded until ctx ends, so that a server's
// requests find little left to read. It waits for a pipeline that does not
// exist yet, and fails if the pipeline is deleted.
func (e *Explorer) Follow(ctx context.Context) error {
	for waited := false; !e.opened.Load(); waited = true {
		err := e.corpus.Open(ctx)
		e.opened.Store(err == nil)
		if errors.Is(err, pipeline.ErrNoPipeline) {
			if !waited {
				e.corpus.Pipeline.Log.Warn("waiting for the pipeline to be created", zap.String("pipeline", e.corpus.Pipeline.Prefix()))
			}
			err = retry.Sleep(ctx, followEvery)
		}
		if err != nil {
			return pipeline.UnlessStopped(ctx, err)
		}
	}
	return e.corpus.Pipeline.Guard(ctx, 0, func(ctx context.Context) error {
		for {
			_, err := withEpoch(ctx, e, func(_ context.Context, active *epoch) (*epoch, error) { return active, nil })
			if err == nil || errors.Is(err, settings.ErrNoEpoch) {
				e.loaded.Store(true)
			} else if ctx.Err() == nil {
				e.corpus.Pipeline.Log.Warn("cannot read the frequencies; retrying", zap.Error(err))
			}
			if retry.Sleep(ctx, followEvery) != nil {
				return nil //nolint:nilerr // being stopped is no failure
			}
		}
	})
}

// Use calls use with this explorer, as a Lookout does with its current one.
func (e *Explorer) Use(ctx context.Context, use func(context.Context, *Explorer) error) error {
	return use(ctx, e)
}

// Ready returns nil once Follow has loaded the frequencies. A later outage does
// not undo that, since some questions can still be answered.
func (e *Explorer) Ready() error {
	switch trouble := e.Trouble(); {
	case e.loaded.Load():
		return nil
	case trouble != nil:
		return trouble
	case !e.opened.Load():
		return errNotOpen
	}
	return errors.New("the frequencies are still loading")
}

// CheckOpen returns nil once the corpus's pipeline is open.
func (e *Explorer) CheckOpen() error {
	if !e.opened.Load() {
		return errNotOpen
	}
	return nil
}

// WriteSearchLog is the corpus's, once that is open.
func (e *Explorer) WriteSearchLog(ctx context.Context, writer *searchlog.Writer) error {
	if err := e.CheckOpen(); err != nil {
		return err
	}
	return e.corpus.WriteSearchLog(ctx, writer)
}

// Trouble returns the outage that this process is waiting out, or nil.
func (e *Explorer) Trouble() error { return e.corpus.Pipeline.Retrier.Trouble() }

// withEpoch calls use with the active epoch and its frequencies as of now. It
// starts over if a rebuild retires the epoch meanwhile.
func withEpoch[T any](ctx context.Context, e *Explorer, use func(context.Context, *epoch) (T, error)) (none T, err error) {
	active, err := e.activeEpoch(ctx)
	for err == nil {
		answer, failure := useEpoch(ctx, active, use)
		if failure == nil || ctx.Err() != nil {
			return answer, failure
		}
		tried := active
		active, err = e.activeEpoch(ctx)
		if active == tried {
			return none, failure
		}
	}
	return none, err
}

func (e *Explorer) activeEpoch(ctx context.Context) (*epoch, error) {
	if err := e.CheckOpen(); err != nil {
		return nil, err
	}
	if err := e.corpus.Pipeline.Settings.Refresh(ctx); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	active, err := e.corpus.Pipeline.Settings.Active()
	if err != nil {
		return nil, err
	}
	if e.active == nil || e.active.Number != active.Number {
		next, err := newEpoch(e.corpus.Pipeline, active)
		if err != nil {
			return nil, err
		}
		if e.active != nil {
			e.active.retire()
			next.mayTrail = true
		}
		e.active = next
	}
	return e.active, nil
}
