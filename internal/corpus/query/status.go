package query

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/termflow/termflow/internal/corpus"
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

	// Time is when it was measured, so that two of them give a throughput.
	Time time.Time `json:"time"`
	// Idle means that the corpus is embedded and no command is writing to it.
	Idle bool `json:"idle"`
	// Trouble is an outage that this process is waiting out.
	Trouble string `json:"trouble,omitempty"`
}

type monitor struct {
	turn     *semaphore.Weighted
	manifest *manifest.View
	latest   Overview
}

// Overview measures the pipeline, at most twice a second.
func (e *Explorer) Overview(ctx context.Context) (Overview, error) {
	if !e.opened.Load() {
		return Overview{}, errNotOpen
	}
	m := &e.monitor
	if err := m.turn.Acquire(ctx, 1); err != nil {
		return Overview{}, err
	}
	defer m.turn.Release(1)
	if time.Since(m.latest.Time) < statusLife {
		return m.latest, nil
	}
	measured, err := e.measure(ctx)
	if err != nil {
		return Overview{}, err
	}
	m.latest = Overview{Status: *measured, Time: time.Now(), Idle: e.corpus.Options.Embedded() && !e.corpus.Folder.HasWriter()}
	m.latest.Failures = measured.Failures[:min(len(measured.Failures), maxFailures)]
	if trouble := e.Trouble(); trouble != nil {
		m.latest.Trouble = trouble.Error()
	}
	return m.latest, nil
}

func (e *Explorer) measure(ctx context.Context) (*corpus.Status, error) {
	if len(e.corpus.Pipeline.Settings.Epochs()) == 0 {
		return e.corpus.Status(ctx, e.monitor.manifest)
	}
	// Within an epoch, so that a rebuild cannot leave it waiting for old topics.
	return withEpoch(ctx, e, func(ctx context.Context, _ *epoch) (*corpus.Status, error) {
		return e.corpus.Status(ctx, e.monitor.manifest)
	})
}
