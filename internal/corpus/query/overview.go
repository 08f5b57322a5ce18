package query

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/health"
)

const maxFailures = 100

// Overview is the state of the pipeline. Its Failures are the first hundred by id.
type Overview struct {
	corpus.Status

	// Revision changes when any answer may have changed, and otherwise never.
	Revision string `json:"revision"`
	// Time is when it was measured, so that two of them give a throughput.
	Time time.Time `json:"time"`
	// Idle means that the corpus is embedded and no command is writing to it.
	Idle bool `json:"idle"`
	// SearchLog is for a server to set, if it logs searches.
	SearchLog bool `json:"search_log"`
	// Trouble is an outage that this process is waiting out, or why the index does not answer.
	Trouble string `json:"trouble,omitempty"`
}

// Overview measures the pipeline and the index, at most twice a second. It fails
// within seconds if Kafka does not answer, and says so in Trouble if the index does not.
func (e *Explorer) Overview(ctx context.Context) (Overview, error) {
	return e.overviewSince(ctx, time.Time{})
}

func (e *Explorer) overviewSince(ctx context.Context, since time.Time) (Overview, error) {
	var asking sync.WaitGroup
	var index indexState
	var indexErr error
	asking.Go(func() { index, indexErr = e.indexState.get(ctx, since, e.measureIndex) })
	m, err := e.measuredSince(ctx, since)
	asking.Wait()
	if err := cmp.Or(err, indexErr); err != nil {
		return Overview{}, err
	}
	overview := Overview{Status: *m.Status, Revision: digest(m.revision, index.revision), Time: m.time, Idle: m.idle}
	overview.Failures = m.Failures[:min(len(m.Failures), maxFailures)]
	if trouble := cmp.Or(index.trouble, e.Trouble()); trouble != nil {
		overview.Trouble = trouble.Error()
	}
	return overview, nil
}

// Reading is the state of the pipeline for the metrics.
func (e *Explorer) Reading(ctx context.Context) (health.Reading, error) {
	m, err := e.measured(ctx)
	if err != nil {
		return health.Reading{}, err
	}
	return health.Reading{Problems: m.Problems, Summary: &m.Summary}, nil
}

// measure is what the topics told at one moment. The counts and the lists that
// they lead to all come from it or from the view as it left that, so they agree.
type measure struct {
	*corpus.Status

	skippedDigest int64

	revision string
	time     time.Time
	idle     bool
}

func (e *Explorer) measured(ctx context.Context) (measure, error) {
	return e.measuredSince(ctx, time.Time{})
}

func (e *Explorer) measuredSince(ctx context.Context, since time.Time) (measure, error) {
	if trouble := e.Trouble(); trouble != nil && !e.opened.Load() { // there may well be a corpus
		return measure{}, fmt.Errorf("%w: %w", ErrKafkaAway, trouble)
	}
	if err := e.CheckOpen(); err != nil {
		return measure{}, err
	}
	return whileKafkaAnswers(ctx, e.corpus, func(ctx context.Context) (measure, error) { return e.pipelineState.get(ctx, since, e.measurePipeline) })
}

func (e *Explorer) measurePipeline(ctx context.Context, _ measure) (measure, error) {
	if err := e.viewing.Acquire(ctx, 1); err != nil {
		return measure{}, err
	}
	defer e.viewing.Release(1)
	status, err := e.status(ctx)
	if err != nil {
		return measure{}, err
	}
	m := measure{Status: status, skippedDigest: e.manifest.SkippedDigest(), time: time.Now(), idle: e.corpus.Options.Embedded() && !e.corpus.Folder.HasWriter()}
	m.revision = pipelineRevision(e.corpus.Pipeline, &m)
	return m, nil
}

func (e *Explorer) status(ctx context.Context) (*corpus.Status, error) {
	if len(e.corpus.Pipeline.Settings.Epochs()) == 0 {
		return e.corpus.Status(ctx, e.manifest)
	}
	// Within an epoch, so that a rebuild cannot leave it waiting for old topics.
	return withEpoch(ctx, e, func(ctx context.Context, _ *epoch) (*corpus.Status, error) { return e.corpus.Status(ctx, e.manifest) })
}
