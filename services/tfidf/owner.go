package tfidf

import (
	"context"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// owner works on one partition for one generation of the group.
type owner struct {
	*run
	*store

	partition *kafka.Partition
	ranker    *scoring.Ranker
	outbox    outbox
	schedule  schedule
	sweep     sweep   // the latest
	alarms    *alarms // nil until a sweep sets them
}

func (o *owner) topic(role topology.Role) string { return o.pipeline.EpochTopic(o.epoch.Number, role) }

func (r *run) open(ctx context.Context, partition *kafka.Partition) (kafka.Task, error) {
	ranker, err := scoring.NewRanker(r.epoch.Analysis, r.options.Options)
	if err != nil {
		return kafka.Task{}, err
	}
	held, release := r.hold(partition.Index)
	o := &owner{run: r, store: held, partition: partition, ranker: ranker}
	o.schedule = newSchedule(r.options, progress.ParseWatermark(partition.LastCommitMetadata()))
	if partition.OffsetsLost() {
		// Counting from zero would withdraw every share and score until its vector
		// came by again. So all vectors are restored, and all outputs redone from them.
		partition.SkipToEnd(o.topic(topology.TermCounts))
	}
	if err := o.restore(ctx); err != nil {
		release()
		return kafka.Task{}, err
	}
	changes, unsubscribe := r.frequencies.Subscribe()
	return kafka.Task{
		Process: o.process, Redo: o.redo, Tick: o.tick, Wake: changes, CommitMetadata: o.schedule.commitMetadata,
		Close: func() {
			unsubscribe()
			o.tally.Watch(false)
			release()
		},
	}, nil
}

// restore brings the cache up to the group's offsets, reading only what it lacks.
func (o *owner) restore(ctx context.Context) error {
	if err := o.count(ctx, o.frequencies.Table, o.partition.Index); err != nil {
		return err
	}
	err := o.partition.Restore(ctx, o.topic(topology.TermCounts), o.applied, func(batch kafka.Batch) error {
		_, _, err := o.applyVectors(ctx, kafka.Latest(batch.Records))
		return err
	})
	if err != nil {
		return err
	}
	from, err := o.published.Position()
	if err != nil {
		return err
	}
	err = o.partition.Restore(ctx, o.topic(topology.Scores), from, func(batch kafka.Batch) error {
		return o.mirrorScores(ctx, batch)
	})
	if err != nil {
		return err
	}
	if err := o.frequencies.CatchUp(ctx); err != nil {
		return err
	}
	o.tally.Reconcile()
	return nil
}

// mirrorScores takes unreadable scores for none, so that the next sweep replaces them.
func (o *owner) mirrorScores(ctx context.Context, batch kafka.Batch) error {
	var changes []cache.Change
	for _, record := range kafka.Latest(batch.Records) {
		change := cache.Change{ID: string(record.Key)}
		if record.Value != nil {
			err := o.pipeline.Payloads.With(ctx, record, func(payload []byte) error {
				change.Value = payload
				return nil
			})
			if err != nil && !payload.Unreadable(err) {
				return err
			}
		}
		changes = append(changes, change)
	}
	return o.published.Apply(batch.Next, changes...)
}

// arrival is what became of one record of term-counts.
type arrival struct {
	added bool
	// counts is nil for a deletion, and for a vector too large to keep in memory.
	counts *pb.TermCounts
}

func (o *owner) applyVectors(ctx context.Context, records []kafka.Record) (arrivals []arrival, added int, err error) {
	arrivals = make([]arrival, len(records))
	for i, record := range records {
		if record.Offset < o.applied {
			continue // the cache got ahead of the commit
		}
		if arrivals[i], err = o.applyVector(ctx, record); err != nil {
			return nil, 0, err
		}
		if arrivals[i].added {
			added++
		}
	}
	return arrivals, added, nil
}

func (o *owner) applyVector(ctx context.Context, rec kafka.Record) (arrival, error) {
	var arrived arrival
	live, err := o.pipeline.DeadLetters.Consume(ctx, o.stage, rec, func(payload []byte) error {
		counts, err := vector.DecodeTermCounts(payload)
		if err != nil {
			return record.BadData(err)
		}
		if record.IsInline(rec.Value) {
			arrived.counts = counts
		}
		arrived.added, err = o.put(rec, counts, payload)
		return err
	})
	if err == nil && !live {
		_, err = o.put(rec, nil, nil)
	}
	return arrived, err
}

// process counts a whole batch before it scores any of it, which makes those
// first scores as good as they can be.
func (o *owner) process(ctx context.Context, records []kafka.Record) error {
	records = kafka.Latest(records)
	arrivals, added, err := o.applyVectors(ctx, records)
	if err != nil {
		return err
	}
	var documents int64
	o.tally.View(func(corpus frequency.View) { documents = corpus.Size() })
	later := o.schedule.leaveToSweep(time.Now(), added, documents)
	if later && o.alarms != nil {
		if err := o.resetAlarms(false); err != nil {
			return err
		}
	}
	for i, rec := range records {
		awaited := rec.Header(record.HeaderAwaited) != ""
		headers := slices.DeleteFunc(rec.Headers, func(h kafka.Header) bool {
			return h.Key != record.HeaderDocumentOffset && h.Key != record.HeaderLoadedAt
		})
		switch arrived := arrivals[i]; {
		case later && arrived.added && !awaited:
		case arrived.counts != nil:
			err = o.queue(ctx, string(rec.Key), storedVector{offset: rec.Offset, counts: arrived.counts}, headers, reasonChanged)
		default:
			err = o.republish(ctx, string(rec.Key), headers, reasonChanged)
		}
		if err != nil {
			return err
		}
	}
	if err := o.flush(ctx); err != nil {
		return err
	}
	return o.shareBatch(ctx, records)
}

func (o *owner) redo(ctx context.Context, suspects []kafka.Record) error {
	if suspects[0].Topic == o.topic(topology.Frequencies) {
		o.tally.ForceSnapshot()
		return o.publishShare(ctx)
	}
	for _, suspect := range kafka.Latest(suspects) {
		if err := o.republish(ctx, string(suspect.Key), nil, reasonRedone); err != nil {
			return err
		}
	}
	return o.flush(ctx)
}
