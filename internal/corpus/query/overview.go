package query

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/manifest"
)

const (
	// statusLife lets any number of open pages cost as much as one.
	statusLife  = 500 * time.Millisecond
	maxFailures = 100
)

// Overview is the state of the pipeline. Its Failures are the first hundred by id.
type Overview struct {
	corpus.Status

	// Revision changes when any answer may have changed, and otherwise never.
	Revision string `json:"revision"`
	// Time is when it was measured, so that two of them give a throughput.
	Time time.Time `json:"time"`
	// Idle means that the corpus is embedded and no command is writing to it.
	Idle bool `json:"idle"`
	// Trouble is an outage that this process is waiting out, or why the index does not answer.
	Trouble string `json:"trouble,omitempty"`
}

// monitor holds the latest measure of the pipeline. Its turn guards the rest.
type monitor struct {
	turn     *semaphore.Weighted
	manifest *manifest.View

	// latest has all the failures.
	latest  Overview
	skipped []manifest.Skipped
	// indexRevision is the last that the index gave, since an outage changes nothing in it.
	indexRevision string
}

// Overview measures the pipeline, at most twice a second.
func (e *Explorer) Overview(ctx context.Context) (Overview, error) {
	return withMonitor(ctx, e, func(_ context.Context, m *monitor) (Overview, error) {
		overview := m.latest
		overview.Failures = overview.Failures[:min(len(overview.Failures), maxFailures)]
		return overview, nil
	})
}

// Reading is the Overview for the metrics.
func (e *Explorer) Reading(ctx context.Context) (health.Reading, error) {
	overview, err := e.Overview(ctx)
	return health.Reading{Problems: overview.Problems, Summary: &overview.Summary}, err
}

// withMonitor calls use with a recent measure, which stays as it is meanwhile.
func withMonitor[T any](ctx context.Context, e *Explorer, use func(context.Context, *monitor) (T, error)) (none T, err error) {
	if err := e.CheckOpen(); err != nil {
		return none, err
	}
	m := &e.monitor
	if err := m.turn.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer m.turn.Release(1)
	if time.Since(m.latest.Time) >= statusLife {
		if err := e.measure(ctx, m); err != nil {
			return none, err
		}
	}
	return use(ctx, m)
}

func (e *Explorer) measure(ctx context.Context, m *monitor) error {
	var asking sync.WaitGroup
	var indexRevision string
	var indexTrouble error
	asking.Go(func() { indexRevision, indexTrouble = e.indexRevision(ctx) })
	status, err := e.status(ctx, m.manifest)
	asking.Wait()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if indexTrouble == nil {
		m.indexRevision = indexRevision
	}
	m.skipped = m.manifest.Skipped()
	m.latest = Overview{Status: *status, Time: time.Now(), Idle: e.corpus.Options.Embedded() && !e.corpus.Folder.HasWriter()}
	m.latest.Revision = m.revision(e.corpus.Pipeline)
	if trouble := cmp.Or(e.Trouble(), indexTrouble); trouble != nil {
		m.latest.Trouble = trouble.Error()
	}
	return nil
}

func (e *Explorer) status(ctx context.Context, view *manifest.View) (*corpus.Status, error) {
	if len(e.corpus.Pipeline.Settings.Epochs()) == 0 {
		return e.corpus.Status(ctx, view)
	}
	// Within an epoch, so that a rebuild cannot leave it waiting for old topics.
	return withEpoch(ctx, e, func(ctx context.Context, _ *epoch) (*corpus.Status, error) { return e.corpus.Status(ctx, view) })
}
