// Package joiner joins each search to the openings of its hits, and to its session.
//
// Its output is also its changelog. Each record holds the whole of a row, so the
// latest stretch of that topic is all that a partition's next owner needs.
package joiner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// fetchBytes is some hundreds of events. They are so small that the usual megabyte would decode to many times that.
const fetchBytes = 32 << 10

// Service returns the joiner, which idles until a server has enabled the search log. The registry may be nil.
func Service(p *pipeline.Pipeline, registry prometheus.Registerer) pipeline.Service {
	late := promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "termflow_late_events_total", Help: "Searches and openings that came after the grace period, and were not joined.",
	})
	return pipeline.Service{Stage: searchlog.Joiner, Work: func(ctx context.Context, stage kafka.Stage, _ settings.Epoch) error {
		stage.InTimeOrder, stage.Changelog, stage.FetchBytes = true, true, fetchBytes
		stage.Open = func(ctx context.Context, partition *kafka.Partition) (kafka.Task, error) {
			o := &owner{
				pipeline: p, stage: stage, partition: partition, window: newWindow(), late: late,
				searches: p.Topic(searchlog.Searches), joined: p.Topic(searchlog.Joined),
			}
			return kafka.Task{Process: o.process, Redo: o.redo, Tick: o.tick, CommitMetadata: o.commitMetadata}, o.restore(ctx)
		}
		return p.Kafka.Run(ctx, stage)
	}}
}

// owner works on one partition.
type owner struct {
	pipeline         *pipeline.Pipeline
	stage            kafka.Stage
	partition        *kafka.Partition
	searches, joined string
	late             prometheus.Counter

	window *window
	// from is an offset of the joined topic before which no open row has its last record.
	from int64
	// The next eviction is due at this clock, or at this number of rows.
	evictAtClock int64
	evictAtRows  int
}

const metadataFormat = "clock %d from %d"

func (o *owner) commitMetadata() string { return fmt.Sprintf(metadataFormat, o.window.clock, o.from) }

// restore reads the open rows back. Without a commit to go by, the inputs are
// joined again from their start, which overwrites what they gave before.
func (o *owner) restore(ctx context.Context) error {
	if _, err := fmt.Sscanf(o.partition.LastCommitMetadata(), metadataFormat, &o.window.clock, &o.from); err != nil {
		o.partition.SkipToEnd(o.joined)
		o.from = o.partition.End(o.joined)
	}
	open := map[string]*row{}
	err := o.replay(ctx, o.from, func(r *row) {
		if o.window.closed(r) {
			delete(open, r.key)
		} else {
			open[r.key] = r
		}
	})
	for _, r := range slices.SortedFunc(maps.Values(open), byTime) {
		o.window.put(r)
	}
	return err
}

// replay passes the rows of the joined topic from an offset up to its checkpoint.
func (o *owner) replay(ctx context.Context, from int64, visit func(*row)) error {
	return o.partition.Restore(ctx, o.joined, from, kafka.EachRecord(func(rec kafka.Record) error {
		r, value := withoutValue(rec), &pb.JoinedSearch{}
		if record.UnmarshalInline(rec.Value, value) == nil && r.id().Valid() {
			r = newRow(r.key, value)
			r.offset = rec.Offset
		}
		visit(r)
		return nil
	}))
}

func withoutValue(rec kafka.Record) *row {
	return &row{kind: withdrawn, key: string(rec.Key), time: rec.Time.UnixMilli()}
}

func (o *owner) process(ctx context.Context, records []kafka.Record) error {
	now := time.Now().UnixMilli()
	for _, rec := range records {
		event, bad := o.decode(rec, now)
		if bad != nil {
			if err := o.pipeline.DeadLetters.Send(ctx, o.stage, rec, bad); err != nil {
				return err
			}
			continue
		}
		o.window.add(event, now)
		if event.late {
			o.late.Inc()
		}
	}
	return o.publish(ctx)
}

func (o *owner) decode(rec kafka.Record, now int64) (*row, error) {
	var err error
	id, event := searchlog.ID(rec.Key), &pb.JoinedSearch{}
	if rec.Topic == o.searches {
		event.Search = &pb.Search{}
		err = record.UnmarshalInline(rec.Value, event.Search)
	} else {
		event.Opening = &pb.Opening{}
		err = record.UnmarshalInline(rec.Value, event.Opening)
	}
	r := newRow(string(id), event)
	switch {
	case err != nil:
		return nil, err
	case !id.Valid(), r.time <= 0, len(rec.Value) > searchlog.MaxEventBytes, r.kind == opening && (r.rank < 1 || r.rank > searchlog.MaxRank):
		return nil, errors.New("its id, time, rank or size is none that termflow's server gives; only that may write to the search log")
	case r.time > now+grace:
		return nil, fmt.Errorf("its time, %s, is still to come; set the clocks of the server and the indexer", time.UnixMilli(r.time).UTC().Format(time.RFC3339))
	}
	return r, nil
}

func (o *owner) publish(ctx context.Context) (err error) {
	changed := o.window.changed
	records := make([]kafka.Record, len(changed))
	for i, r := range changed {
		records[i] = kafka.Record{Topic: o.joined, Key: []byte(r.key), Time: time.UnixMilli(r.time)}
		if r.kind == withdrawn {
			continue
		}
		if records[i].Value, err = record.MarshalInline(r.value()); err != nil {
			return err
		}
	}
	if err := o.partition.Write(ctx, records); err != nil {
		return err
	}
	for i, r := range changed {
		r.offset, r.changed = records[i].Offset, false
	}
	o.window.changed = nil
	return nil
}

// redo publishes the suspects' rows again. One that the window lacks has closed, and then the records
// before the suspects have it, or else its event is still to be processed. All records of a key have the
// same time, so only the stretch since then is read.
func (o *owner) redo(ctx context.Context, suspects []kafka.Record) error {
	w, lacking, since := o.window, map[string]*row{}, int64(math.MaxInt64)
	for _, suspect := range suspects {
		if r := withoutValue(suspect); w.rows[r.key] == nil {
			lacking[r.key], since = r, min(since, r.time)
		}
	}
	from, err := o.pipeline.Kafka.OffsetSince(ctx, o.joined, o.partition.Index, time.UnixMilli(since))
	if err != nil {
		return err
	}
	err = o.replay(ctx, from, func(r *row) {
		if lacking[r.key] != nil && w.closed(r) { // an open one is from before the stage started over
			lacking[r.key] = r
		}
	})
	if err != nil {
		return err
	}
	maps.Copy(w.rows, lacking)
	for _, suspect := range suspects {
		w.touch(w.rows[string(suspect.Key)])
	}
	return o.publish(ctx)
}

// tick evicts. That visits every row, so it waits until there are enough to drop. It comes
// after the batch's suspects are redone, which must find in the window all that the batch wrote.
func (o *owner) tick(context.Context) (time.Duration, error) {
	const fewestRows = 100
	if w := o.window; w.clock >= o.evictAtClock || len(w.rows) >= o.evictAtRows {
		w.evict()
		o.evictAtClock, o.evictAtRows = w.clock+grace/2, 2*len(w.rows)+fewestRows
		o.from = o.partition.Position(o.joined)
		for _, r := range w.rows {
			o.from = min(o.from, r.offset)
		}
	}
	return time.Hour, nil // only events move the clock
}
