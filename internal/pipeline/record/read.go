package record

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/platform/kafka"
)

// Reader reads whole topics, for what needs no consumer group.
type Reader struct {
	Kafka *kafka.Client
	// Layout gives the partition counts of topics.
	Layout func(ctx context.Context, topics ...string) (kafka.Layout, error)
}

// ReadAll passes every record that a topic now holds, one partition after another.
func (r *Reader) ReadAll(ctx context.Context, topic string, visit func(kafka.Record) error) error {
	_, err := r.ReadFrom(ctx, topic, nil, visit)
	return err
}

// ReadFrom is ReadAll from an offset in each partition, or from the start if
// from is nil. It returns the offsets to go on from.
func (r *Reader) ReadFrom(ctx context.Context, topic string, from []int64, visit func(kafka.Record) error) ([]int64, error) {
	layout, err := r.Layout(ctx, topic)
	if err != nil {
		return nil, err
	}
	ends, err := r.Kafka.Ends(ctx, layout)
	if err != nil {
		return nil, err
	}
	for partition, end := range ends[topic] {
		var start int64
		if partition < len(from) {
			start = from[partition]
		}
		if err := r.Kafka.Read(ctx, topic, partition, start, end, kafka.EachRecord(visit)); err != nil {
			return nil, err
		}
	}
	return ends[topic], nil
}

// At fetches one record, if it is still there.
func (r *Reader) At(ctx context.Context, topic string, partition int, offset int64) (record kafka.Record, found bool, err error) {
	err = r.Kafka.Read(ctx, topic, partition, offset, offset+1, kafka.EachRecord(func(rec kafka.Record) error {
		record, found = rec, true
		return nil
	}))
	return record, found, err
}

// ReadAt passes the records at some offsets, if they are still there. One fetch serves all that lie close together.
func (r *Reader) ReadAt(ctx context.Context, topic string, partition int, offsets []int64, visit func(kafka.Record) error) error {
	if len(offsets) == 0 {
		return nil
	}
	end, err := r.Kafka.End(ctx, topic, partition)
	if err != nil {
		return err
	}
	var fetched kafka.Batch
	for _, offset := range slices.Sorted(slices.Values(offsets)) {
		for offset >= fetched.Next && offset < end {
			if fetched, err = r.Kafka.FetchFew(ctx, topic, partition, offset); err != nil {
				return err
			}
		}
		if rec, found := fetched.At(offset); found {
			if err := visit(rec); err != nil {
				return err
			}
		}
	}
	return nil
}
