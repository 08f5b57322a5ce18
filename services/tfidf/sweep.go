package tfidf

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// sweepStep is how long a sweep runs before new documents get their turn.
const sweepStep = 10 * time.Millisecond

// sweep is one pass over a partition's documents.
type sweep struct {
	cursor string // the next id to look at
	cost   time.Duration
}

// tick publishes what is stale and does one step of a sweep, if one is due.
func (o *owner) tick(ctx context.Context) (time.Duration, error) {
	o.schedule.requested = o.pipeline.Settings.RequestedSweep(o.epoch.Number)
	if held := time.Until(o.schedule.shareDue); held > 0 {
		return held, nil
	}
	if err := o.publishShare(ctx); err != nil {
		return 0, err
	}
	if !o.schedule.inSweep() {
		wait, err := o.schedule.wait(time.Now(), o.frequencies.State(), func() (int64, error) { return o.upstreamBacklog(ctx) })
		if wait > 0 || err != nil {
			return wait, err
		}
		// A share that is written but not yet read would outdate the whole sweep.
		if err := o.frequencies.CatchUp(ctx); err != nil {
			return 0, err
		}
		o.schedule.beginSweep(o.frequencies.State())
		o.sweep = sweep{}
	}

	began := time.Now()
	done, err := o.step(ctx, began.Add(sweepStep))
	if err == nil {
		err = o.flush(ctx)
	}
	if err != nil {
		return 0, err
	}
	o.sweep.cost += time.Since(began)
	if done {
		o.schedule.endSweep(time.Now(), o.sweep.cost)
		o.sweepSeconds.Observe(o.sweep.cost.Seconds())
	}
	return 0, nil
}

// step looks at documents until the deadline, and reports whether none is left.
func (o *owner) step(ctx context.Context, deadline time.Time) (done bool, err error) {
	done = true
	// A sweep visits each id once, so it never needs to see its own writes.
	err = o.published.WithCursor(func(published cache.Cursor) error {
		return o.vectors.Scan("", o.sweep.cursor, func(id string, value []byte) error {
			if err := o.checkDrift(ctx, published, id, value); err != nil || time.Now().Before(deadline) {
				return err
			}
			o.sweep.cursor, done = id+"\x00", false
			return cache.ErrStop
		})
	})
	return done, err
}

func (o *owner) checkDrift(ctx context.Context, mirror cache.Cursor, id string, value []byte) error {
	stored, err := decodeVector(value)
	if err != nil {
		return err
	}
	last, err := mirror.Get(id)
	if err != nil {
		return err
	}
	published := &pb.Scores{}
	if last == nil || proto.Unmarshal(last, published) != nil || published.GetVectorOffset() != stored.offset {
		return o.queue(ctx, id, stored, []kafka.Header{record.LoadedAtHeader(stored.loadedAt)}, reasonChanged)
	}
	var drifted bool
	o.tally.View(func(corpus frequency.View) { drifted = o.ranker.Drifted(published, stored.counts, corpus) })
	if !drifted {
		return nil
	}
	return o.queue(ctx, id, stored, nil, reasonDrifted)
}

// backlogGauge lets all of an instance's partitions share one look upstream.
type backlogGauge struct {
	mu       sync.Mutex
	records  int64
	lookedAt time.Time
}

// upstreamBacklog counts the records that are still on their way to being counted.
func (r *run) upstreamBacklog(ctx context.Context) (int64, error) {
	gauge, p := &r.backlog, r.pipeline
	gauge.mu.Lock()
	defer gauge.mu.Unlock()
	validFor := quietPeriod
	if gauge.records > trickleBacklog {
		validFor = recheckEvery
	}
	if time.Since(gauge.lookedAt) < validFor {
		return gauge.records, nil
	}
	records, err := p.Progress.Backlog(ctx, append(p.Settings.SharedStages(), p.EpochStage(r.epoch.Number, topology.Tokenizer), r.stage)...)
	if err == nil {
		gauge.records, gauge.lookedAt = records, time.Now()
	}
	return records, err
}
