package kafka

import (
	"context"
	"slices"
	"time"
)

// merger interleaves a partition's inputs by their records' Time. Read at their own
// paces, one could get a whole backlog ahead of the other, and no window would hold both.
type merger struct {
	partition *Partition
	inputs    []*input
	// fetched has a signal once a reader has queued a batch.
	fetched chan struct{}
}

// input holds what is left of one topic's latest batch.
type input struct {
	Batch

	topic  string
	queued chan Batch
}

func newMerger(p *Partition) *merger { return &merger{partition: p, fetched: make(chan struct{}, 1)} }

// add returns the function to which a topic's reader passes its batches.
func (m *merger) add(ctx context.Context, topic string, from int64) func(Batch) error {
	in := &input{Batch: Batch{Next: from}, topic: topic, queued: make(chan Batch, 1)}
	m.inputs = append(m.inputs, in)
	return func(batch Batch) error {
		err := sendUnlessDone(ctx, in.queued, batch)
		select {
		case m.fetched <- struct{}{}:
		default:
		}
		return err
	}
}

func (m *merger) run(ctx context.Context, deliver func(delivery) error) error {
	for {
		for !slices.ContainsFunc(m.inputs, (*input).refill) {
			select {
			case <-m.fetched:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		for _, in := range m.inputs {
			if err := m.awaitUnlessIdle(ctx, in); err != nil {
				return err
			}
		}
		if err := deliver(m.take()); err != nil {
			return err
		}
	}
}

// refill reports whether the input has records, or has just moved past offsets without any.
func (in *input) refill() bool {
	if len(in.Records) > 0 {
		return true
	}
	select {
	case in.Batch = <-in.queued:
		return true
	default:
		return false
	}
}

// awaitUnlessIdle returns once an input has a record, or is known to have none that was
// written before those of the others. Only the broker can tell that from a slow fetch.
func (m *merger) awaitUnlessIdle(ctx context.Context, in *input) error {
	if in.refill() && len(in.Records) > 0 {
		return nil
	}
	end, err := m.partition.client.End(ctx, in.topic, m.partition.Index)
	for err == nil && len(in.Records) == 0 && in.Next < end {
		select {
		case in.Batch = <-in.queued:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// take makes a batch of the earliest records, until an input has run out: its next one may be earlier than the rest.
func (m *merger) take() delivery {
	now := time.Now()
	// A record from a wrong clock goes first, or it would hold up all those behind it.
	due := func(in *input) time.Time {
		if stamp := in.Records[0].Time; !stamp.After(now) {
			return stamp
		}
		return time.Time{}
	}
	busy := slices.DeleteFunc(slices.Clone(m.inputs), func(in *input) bool { return len(in.Records) == 0 })
	most, held := int(m.partition.batchRecords.Load()), 0
	for _, in := range busy {
		held += len(in.Records)
	}
	batch := delivery{records: make([]Record, 0, min(most, held)), next: map[string]int64{}}
	for more := held > 0; more; {
		first := slices.MinFunc(busy, func(a, b *input) int { return due(a).Compare(due(b)) })
		batch.records, first.Records = append(batch.records, first.Records[0]), first.Records[1:]
		more = len(first.Records) > 0 && len(batch.records) < most
	}
	for _, in := range m.inputs {
		batch.next[in.topic] = in.Next
		if len(in.Records) > 0 {
			batch.next[in.topic] = in.Records[0].Offset
		}
	}
	return batch
}
