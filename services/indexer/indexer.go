// Package indexer writes documents, their vectors and their scores to the search index.
//
// Every write carries its record's offset as a version, so a duplicate or a
// late write changes nothing, and the stage needs no state of its own.
package indexer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
)

// Instance is the indexer in one process.
type Instance struct {
	pipeline *pipeline.Pipeline
	index    search.Index
	kind     topology.Indexer
	latency  prometheus.Histogram
	daemon   bool // set only in a run's own copy
}

// New returns an instance that fills an index of the given kind.
func New(p *pipeline.Pipeline, index search.Index, kind topology.Indexer, registry prometheus.Registerer) *Instance {
	return &Instance{
		pipeline: p, index: index, kind: kind,
		latency: promauto.With(registry).NewHistogram(prometheus.HistogramOpts{
			Name:    "termflow_end_to_end_seconds",
			Help:    "Time from the loader publishing a document to the index holding its first keywords.",
			Buckets: prometheus.ExponentialBuckets(0.01, 3, 12),
		}),
	}
}

// run is the service at work on one epoch.
type run struct {
	Instance

	epoch settings.Epoch
	stage kafka.Stage
	// wrote is set once the index has taken a write.
	wrote atomic.Bool
}

// stopAtRefusal marks a refusal as not to be waited out, except in a daemon.
func (s *Instance) stopAtRefusal(err error) error {
	if !s.daemon && errors.Is(err, search.ErrRefused) {
		return retry.Permanent(err)
	}
	return err
}

// Service indexes every epoch's documents, vectors and scores. If the index refuses to be set
// up, a command ends with the cause and the fix. A daemon logs those and waits, since
// to exit over a rebuild's new indices would stop the active ones too.
func (s *Instance) Service(daemon bool) pipeline.Service {
	return pipeline.Service{Stage: s.kind.Stage(), Work: func(ctx context.Context, stage kafka.Stage, epoch settings.Epoch) error {
		r := &run{Instance: *s, epoch: epoch, stage: stage}
		r.daemon = daemon
		return r.work(ctx)
	}}
}

func (r *run) work(ctx context.Context) error {
	if err := r.Prepare(ctx, r.epoch); err != nil {
		return err
	}
	if err := r.pipeline.Settings.AddIndexer(ctx, r.epoch.Number, r.kind); err != nil {
		return err
	}
	r.stage.Open = func(context.Context, *kafka.Partition) (kafka.Task, error) {
		return kafka.Task{Process: (&yielder{run: r}).yieldAndProcess}, nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.pipeline.Kafka.Run(ctx, r.stage) })
	group.Go(func() error { return r.showOnceActive(ctx, r.epoch) })
	group.Go(func() error { return r.keepPinging(ctx) })
	return group.Wait()
}

// keepPinging makes an outage show in readiness even while there is nothing to write.
func (s *Instance) keepPinging(ctx context.Context) error {
	const pingEvery = 5 * time.Second
	return retry.Every(ctx, pingEvery, func() error {
		return s.pipeline.Retrier.Do(ctx, "reach the index", func() error { return s.index.Ping(ctx) })
	})
}

// write is an op and the record that it came from.
type write struct {
	op     search.Op
	record kafka.Record
}

func (r *run) process(ctx context.Context, records []kafka.Record) error {
	var writes []write
	for _, rec := range kafka.Latest(records) {
		if record.CheckID(string(rec.Key)) != nil {
			continue // the tokenizer dead-letters it, and no index can hold it
		}
		live, err := r.pipeline.DeadLetters.Consume(ctx, r.stage, rec, func(payload []byte) error {
			op, err := r.toOp(rec, payload)
			if err != nil {
				return record.BadData(err)
			}
			if record.IsInline(rec.Value) {
				writes = append(writes, write{op, rec})
				return nil
			}
			// A large one goes now, while its share of the memory budget is held.
			return r.write(ctx, []write{{op, rec}})
		})
		if err != nil {
			return err
		}
		if !live {
			writes = append(writes, r.deletion(rec))
		}
	}
	if err := r.write(ctx, writes); err != nil {
		return err
	}
	r.observeLatency(records)
	return nil
}

// write returns once each op is done, or rejected for good and dead-lettered.
func (r *run) write(ctx context.Context, pending []write) error {
	var rejected []rejection
	err := r.pipeline.Retrier.Do(ctx, "write to the index", func() (err error) {
		var refused []rejection
		pending, refused, err = r.attempt(ctx, pending)
		rejected = append(rejected, refused...)
		if r.wrote.Load() {
			return err // the rights were there, and a cluster that restarts can forget them for a while
		}
		return r.stopAtRefusal(err)
	})
	if err != nil || len(rejected) == 0 {
		return err
	}
	// A version that fails must not leave its predecessor searchable.
	var deletions []write
	for _, refused := range rejected {
		if err := r.pipeline.DeadLetters.Send(ctx, r.stage, refused.record, refused.cause); err != nil {
			return err
		}
		if refused.op.Delete == nil {
			deletions = append(deletions, r.deletion(refused.record))
		}
	}
	return r.write(ctx, deletions)
}

type rejection struct {
	write

	cause error
}

// attempt sends the writes once. It returns an error if some are still pending.
func (r *run) attempt(ctx context.Context, writes []write) (pending []write, rejected []rejection, err error) {
	if len(writes) == 0 {
		return nil, nil, nil
	}
	ops := make([]search.Op, len(writes))
	for i := range writes {
		ops[i] = writes[i].op
	}
	outcomes, err := r.index.Write(ctx, r.epoch.Number, ops)
	if err != nil {
		return writes, nil, err
	}
	var cause error
	for i, outcome := range outcomes {
		switch outcome.State {
		case search.Done:
			r.wrote.Store(true)
		case search.Rejected:
			rejected = append(rejected, rejection{writes[i], outcome.Err})
		case search.Retryable:
			pending, cause = append(pending, writes[i]), outcome.Err
		}
	}
	if len(pending) > 0 {
		err = fmt.Errorf("%d of %d writes were put off: %w", len(pending), len(writes), cause)
	}
	return pending, rejected, err
}

// observeLatency times the first scores in a batch that is written, even those that a
// sweep's have overtaken in it. A rebuild's documents were timed when they were loaded.
func (r *run) observeLatency(batch []kafka.Record) {
	if active, _ := r.pipeline.Settings.Active(); active.Number != r.epoch.Number || r.kindOf(batch[0]) != search.KindKeywords {
		return
	}
	for _, rec := range batch {
		if loadedAt := record.LoadedAt(rec); loadedAt > 0 && rec.Value != nil {
			r.latency.Observe(time.Since(time.UnixMilli(loadedAt)).Seconds())
		}
	}
}
