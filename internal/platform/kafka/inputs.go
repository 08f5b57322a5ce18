package kafka

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"
)

// delivery is a batch for the task, or the error that ended a reader.
type delivery struct {
	records []Record
	// next holds, by input, the position once the records are processed.
	next map[string]int64
	err  error
}

// readInputs fetches each input one batch ahead of the task, and cuts what it
// gets into batches of at most --batch-records.
func (p *Partition) readInputs(ctx context.Context) (<-chan delivery, func()) {
	ctx, cancel := context.WithCancel(ctx)
	deliveries := make(chan delivery)
	deliver := func(d delivery) error { return sendUnlessDone(ctx, deliveries, d) }
	var readers sync.WaitGroup
	start := func(read func() error) {
		readers.Go(func() {
			if err := read(); ctx.Err() == nil {
				_ = deliver(delivery{err: err}) // fails only when the loop is stopping anyway
			}
		})
	}
	p.sizeBatches(0, 0)
	merged := newMerger(p)
	for topic, from := range p.positions {
		visit := func(batch Batch) error { return p.cut(topic, batch, deliver) }
		if p.stage.InTimeOrder {
			visit = merged.add(ctx, topic, from)
		}
		start(func() error {
			return p.client.read(ctx, place{topic, p.Index}, span{from, math.MaxInt64}, cmp.Or(p.stage.FetchBytes, fetchBytes), visit)
		})
	}
	if p.stage.InTimeOrder {
		start(func() error { return merged.run(ctx, deliver) })
	}
	return deliveries, func() {
		cancel()
		readers.Wait()
	}
}

func (p *Partition) cut(topic string, batch Batch, deliver func(delivery) error) error {
	records := batch.Records
	for most := p.batchRecords.Load(); int64(len(records)) > most; most = p.batchRecords.Load() {
		if err := deliver(delivery{records: records[:most:most], next: map[string]int64{topic: records[most-1].Offset + 1}}); err != nil {
			return err
		}
		records = records[most:]
	}
	return deliver(delivery{records: records, next: map[string]int64{topic: batch.Next}})
}

// sizeBatches sizes the next batches by how long the last one took.
func (p *Partition) sizeBatches(records int, took time.Duration) {
	const fewest = 32 // to keep a stage's workers busy
	size := int64(p.client.options.BatchRecords)
	if aim := p.stage.BatchTime; aim > 0 {
		size = min(size, max(fewest, int64(records)*int64(aim)/int64(max(took, 1))))
	}
	p.batchRecords.Store(size)
}

func sendUnlessDone[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
