package pipeline

import (
	"context"

	"github.com/termflow/termflow/internal/platform/kafka"
)

// ReadAll passes every record that a topic now holds, one partition after another.
func (p *Pipeline) ReadAll(ctx context.Context, topic string, visit func(kafka.Record) error) error {
	_, err := p.ReadFrom(ctx, topic, nil, visit)
	return err
}

// ReadFrom is ReadAll from an offset in each partition, or from the start if
// from is nil. It returns the offsets to go on from.
func (p *Pipeline) ReadFrom(ctx context.Context, topic string, from []int64, visit func(kafka.Record) error) ([]int64, error) {
	layout, err := p.layout(ctx, []string{topic})
	if err != nil {
		return nil, err
	}
	ends, err := p.Kafka.Ends(ctx, layout)
	if err != nil {
		return nil, err
	}
	for partition, end := range ends[topic] {
		var start int64
		if partition < len(from) {
			start = from[partition]
		}
		err := p.Kafka.Read(ctx, topic, partition, start, end, func(batch kafka.Batch) error {
			for _, record := range batch.Records {
				if err := visit(record); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return ends[topic], nil
}

// ReadUnprocessed passes the records of one of our topics that lie beyond a group's offsets.
func (p *Pipeline) ReadUnprocessed(ctx context.Context, group, topic string, visit func(kafka.Record) error) error {
	commits, err := p.Kafka.Committed(ctx, group, kafka.Layout{topic: p.Partitions()})
	if err != nil {
		return err
	}
	var from []int64
	for _, commit := range commits[topic] {
		from = append(from, commit.Offset)
	}
	_, err = p.ReadFrom(ctx, topic, from, visit)
	return err
}
