package exporter

import (
	"context"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// owner exports one partition for one generation of the group.
type owner struct {
	*exporter

	partition *kafka.Partition
	scores    string // the topic
	// backlog holds the last offset of each key that was still to be exported at the opening.
	backlog map[string]int64
}

// open looks through the backlog first. A new epoch's is the corpus's whole history, and
// to replay that would show consumers old versions, and delete documents that have come back.
func (e *exporter) open(ctx context.Context, partition *kafka.Partition) (kafka.Task, error) {
	o := &owner{exporter: e, partition: partition, scores: e.stage.Inputs[0], backlog: map[string]int64{}}
	from, to := partition.Position(o.scores), partition.End(o.scores)
	err := e.pipeline.Kafka.Read(ctx, o.scores, partition.Index, from, to, kafka.EachRecord(func(rec kafka.Record) error {
		o.backlog[string(rec.Key)] = rec.Offset
		return nil
	}))
	return kafka.Task{Process: o.process, Redo: o.redo}, err
}

func (o *owner) process(ctx context.Context, records []kafka.Record) error {
	next := records[len(records)-1].Offset + 1
	records = slices.DeleteFunc(records, func(rec kafka.Record) bool { return rec.Offset < o.backlog[string(rec.Key)] })
	if next >= o.partition.End(o.scores) {
		o.backlog = nil
	}
	return o.write(ctx, kafka.Latest(records))
}

// write exports records of the scores topic.
func (o *owner) write(ctx context.Context, records []kafka.Record) error {
	// With --top 0, a batch of scores can become millions of records, or a megabyte each.
	const mostPendingBytes = 4 * kafka.MaxRecordBytes
	var pending []kafka.Record
	var size int
	for _, rec := range records {
		exported, err := o.convert(ctx, rec)
		if err != nil {
			return err
		}
		for i := range exported {
			size += exported[i].Size()
		}
		pending = append(pending, exported...)
		if size >= mostPendingBytes {
			if err := o.partition.Write(ctx, pending); err != nil {
				return err
			}
			pending, size = nil, 0
		}
	}
	return o.partition.Write(ctx, pending)
}

func (o *owner) convert(ctx context.Context, rec kafka.Record) (exported []kafka.Record, err error) {
	live, err := o.pipeline.DeadLetters.Consume(ctx, o.stage, rec, record.Decoding(func(scores *pb.Scores) (err error) {
		exported, err = o.records(rec.Key, scores)
		return record.BadData(err)
	}))
	if err == nil && !live {
		return o.records(rec.Key, nil)
	}
	return exported, err
}

// redo exports the suspects' latest scores again. It leaves out those that are about to be
// exported anyway, which is nearly all when a new epoch takes over its predecessor's topic.
func (o *owner) redo(ctx context.Context, suspects []kafka.Record) error {
	position := o.partition.Position(o.scores)
	suspects = slices.DeleteFunc(kafka.Latest(suspects), func(suspect kafka.Record) bool {
		offset, found := o.backlog[string(suspect.Key)]
		return found && offset >= position
	})
	if len(suspects) == 0 {
		return nil
	}
	// If this epoch has just been replaced, the suspects are its successor's work.
	if err := o.pipeline.Settings.Refresh(ctx); err != nil || !o.pipeline.Settings.IsLive(o.epoch) {
		return err
	}
	scored, err := o.lastScores(ctx, suspects, position)
	if err != nil {
		return err
	}
	if err := o.write(ctx, slices.Collect(maps.Values(scored))); err != nil {
		return err
	}
	// A document without scores may be one that a new epoch has not reached yet. Only the loader knows.
	unknown := slices.DeleteFunc(suspects, func(suspect kafka.Record) bool {
		_, found := scored[string(suspect.Key)]
		return found || suspect.Value == nil
	})
	return o.pipeline.Requests.RedoByReload(ctx, o.partition, unknown)
}

// lastScores finds, by key, the last record of each suspect before an offset in the scores topic.
func (o *owner) lastScores(ctx context.Context, suspects []kafka.Record, before int64) (map[string]kafka.Record, error) {
	wanted, last := map[string]bool{}, map[string]kafka.Record{}
	for _, suspect := range suspects {
		wanted[string(suspect.Key)] = true
	}
	err := o.pipeline.Kafka.Read(ctx, o.scores, o.partition.Index, 0, before, kafka.EachRecord(func(rec kafka.Record) error {
		if wanted[string(rec.Key)] {
			last[string(rec.Key)] = rec
		}
		return nil
	}))
	return last, err
}
