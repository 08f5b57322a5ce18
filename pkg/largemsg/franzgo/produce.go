package franzgo

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/termflow/termflow/pkg/largemsg"
)

type produceFunc func(context.Context, *kgo.Record, func(*kgo.Record, error))

// Produce uploads a large payload before it returns, which keeps records in
// order, and then produces. The promise gets the caller's own record; if the
// upload fails, it is called at once on this goroutine.
func (c *Client) Produce(ctx context.Context, r *kgo.Record, promise func(*kgo.Record, error)) {
	c.produce(ctx, r, promise, c.Client.Produce)
}

// TryProduce is like Produce, but fails if the client's buffer is full. It does
// wait for an upload.
func (c *Client) TryProduce(ctx context.Context, r *kgo.Record, promise func(*kgo.Record, error)) {
	c.produce(ctx, r, promise, c.Client.TryProduce)
}

func (c *Client) produce(ctx context.Context, r *kgo.Record, promise func(*kgo.Record, error), send produceFunc) {
	if promise == nil {
		promise = func(*kgo.Record, error) {}
	}
	encoded, err := c.codec.Encode(orBackground(ctx), c.outgoing(r))
	if err != nil {
		promise(r, err)
		return
	}
	send(ctx, WithRecord(r, encoded), func(sent *kgo.Record, err error) {
		copyOutcome(r, sent)
		promise(r, err)
	})
}

// ProduceSync uploads the large payloads, in parallel, and then produces the
// records. If an upload fails, none is produced.
func (c *Client) ProduceSync(ctx context.Context, rs ...*kgo.Record) kgo.ProduceResults {
	records := make([]largemsg.Record, len(rs))
	for i, r := range rs {
		records[i] = c.outgoing(r)
	}
	records, err := c.codec.EncodeBatch(orBackground(ctx), records)
	if err != nil {
		results := make(kgo.ProduceResults, len(rs))
		for i, r := range rs {
			results[i] = kgo.ProduceResult{Record: r, Err: err}
		}
		return results
	}

	encoded := make([]*kgo.Record, len(rs))
	originals := make(map[*kgo.Record]*kgo.Record, len(rs))
	for i, r := range rs {
		encoded[i] = WithRecord(r, records[i])
		originals[encoded[i]] = r
	}
	results := c.Client.ProduceSync(ctx, encoded...)
	for i, result := range results {
		results[i].Record = originals[result.Record]
		copyOutcome(results[i].Record, result.Record)
	}
	return results
}

func (c *Client) outgoing(r *kgo.Record) largemsg.Record {
	record := ToRecord(r)
	if always, _ := c.OptValue(kgo.DefaultProduceTopicAlways).(bool); always || record.Topic == "" {
		record.Topic, _ = c.OptValue(kgo.DefaultProduceTopic).(string)
	}
	return record
}

// copyOutcome gives the caller's record the partition, offset and so on that
// franz-go set on the encoded one.
func copyOutcome(original, sent *kgo.Record) {
	outcome := *sent
	outcome.Key, outcome.Value, outcome.Headers = original.Key, original.Value, original.Headers
	*original = outcome
}
