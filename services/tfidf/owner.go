package tfidf

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/cache"
	"github.com/termflow/termflow/internal/frequency"
	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/scoring"
	"github.com/termflow/termflow/internal/stream"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// owner works on one partition for one generation of the group.
type owner struct {
	*run
	*store

	partition *stream.Partition
	ranker    *scoring.Ranker
	outbox    outbox
	schedule  schedule
	sweep     *sweep // in progress, or nil
}

func (o *owner) topic(role pipeline.Role) string { return o.pipeline.EpochTopic(o.epoch.Number, role) }

func (r *run) open(ctx context.Context, partition *stream.Partition) (stream.Task, error) {
	ranker, err := scoring.NewRanker(r.epoch.Analysis, r.options.Options)
	if err != nil {
		return stream.Task{}, err
	}
	held, release := r.hold(partition.Index)
	o := &owner{run: r, store: held, partition: partition, ranker: ranker}
	if o.schedule = newSchedule(r.options, pipeline.ParseWatermark(partition.Note())); o.schedule.position < 0 {
		partition.SetNote("") // the pipeline is not settled until we have swept
	}
	if partition.OffsetsLost() {
		// Counting from zero would withdraw every share and score until its vector
		// came by again. So all vectors are restored, and all outputs redone from them.
		partition.SkipToEnd(o.topic(pipeline.TermCounts))
	}
	if err := o.restore(ctx); err != nil {
		release()
		return stream.Task{}, err
	}
	changes, unsubscribe := r.frequencies.Subscribe()
	return stream.Task{
		Process: o.process, Redo: o.redo, Tick: o.tick, Wake: changes,
		Close: func() {
			unsubscribe()
			release()
		},
	}, nil
}

// restore brings the cache up to the group's offsets, reading only what it lacks.
func (o *owner) restore(ctx context.Context) error {
	if err := o.count(ctx, o.frequencies.Table, o.partition.Index); err != nil {
		return err
	}
	err := o.partition.Restore(ctx, o.topic(pipeline.TermCounts), o.applied, func(batch stream.Batch) error {
		_, _, err := o.applyVectors(ctx, stream.Latest(batch.Records))
		return err
	})
	if err != nil {
		return err
	}
	from, err := o.published.Position()
	if err != nil {
		return err
	}
	err = o.partition.Restore(ctx, o.topic(pipeline.Scores), from, func(batch stream.Batch) error {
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

func (o *owner) mirrorScores(ctx context.Context, batch stream.Batch) error {
	var changes []cache.Change
	for _, record := range stream.Latest(batch.Records) {
		change := cache.Change{ID: string(record.Key)}
		if record.Value != nil {
			err := o.pipeline.WithPayload(ctx, record, func(payload []byte) error {
				change.Value = payload
				return nil
			})
			if pipeline.Unreadable(err) {
				change.Value, err = proto.Marshal(unreadableScores())
			}
			if err != nil {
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

func (o *owner) applyVectors(ctx context.Context, records []stream.Record) (arrivals []arrival, added int, err error) {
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

func (o *owner) applyVector(ctx context.Context, record stream.Record) (arrival, error) {
	var arrived arrival
	id := string(record.Key)
	live, err := o.pipeline.Consume(ctx, o.stage, record, func(payload []byte) error {
		counts, err := message.DecodeTermCounts(payload)
		if err != nil {
			return pipeline.BadData(err)
		}
		if pipeline.IsInline(record.Value) {
			arrived.counts = counts
		}
		arrived.added, err = o.put(id, record.Offset, counts, payload)
		return err
	})
	if err == nil && !live {
		_, err = o.put(id, record.Offset, nil, nil)
	}
	return arrived, err
}

// process counts a whole batch before it scores any of it, which makes those
// first scores as good as they can be.
func (o *owner) process(ctx context.Context, records []stream.Record) error {
	records = stream.Latest(records)
	arrivals, added, err := o.applyVectors(ctx, records)
	if err != nil {
		return err
	}
	var documents int64
	o.tally.View(func(corpus frequency.Corpus) { documents = corpus.Size() })
	// A sweep that is under way may have passed these ids already.
	later := o.sweep == nil && o.schedule.leaveToSweep(time.Now(), added, documents)
	if later {
		o.partition.SetNote("")
	}
	for i, record := range records {
		headers := slices.DeleteFunc(record.Headers, func(h stream.Header) bool {
			return h.Key != message.HeaderDocumentOffset && h.Key != message.HeaderLoadedAt
		})
		switch arrived := arrivals[i]; {
		case later && arrived.added:
		case arrived.counts != nil:
			err = o.queue(ctx, string(record.Key), vector{record.Offset, arrived.counts}, headers, reasonChanged)
		default:
			err = o.republish(ctx, string(record.Key), headers, reasonChanged)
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

func (o *owner) redo(ctx context.Context, suspects []stream.Record) error {
	if suspects[0].Topic == o.topic(pipeline.Frequencies) {
		o.tally.Distrust()
		return o.publishShare(ctx)
	}
	for _, suspect := range stream.Latest(suspects) {
		if err := o.republish(ctx, string(suspect.Key), nil, reasonRedone); err != nil {
			return err
		}
	}
	return o.flush(ctx)
}
