// Package franzgo adds large messages to twmb/franz-go. Its Client has the
// methods of the one it wraps, so only set-up code changes.
package franzgo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/termflow/termflow/pkg/largemsg"
)

// DefaultRecordLimit is franz-go's default ProducerBatchMaxBytes, for use as
// [largemsg.Config.RecordLimit]. Without it, the client rejects values that are
// just under the default threshold.
const DefaultRecordLimit = 1_000_012

// Client is a [kgo.Client] that encodes what it produces and decodes what it
// polls. Its partitioner and hooks see the encoded records.
type Client struct {
	*kgo.Client
	codec *largemsg.Codec
}

// Wrap wraps a client.
func Wrap(client *kgo.Client, codec *largemsg.Codec) *Client {
	return &Client{Client: client, codec: codec}
}

// RecordError is a fetch error about one record that could not be decoded.
type RecordError struct {
	// Record is as it was read, fit for a dead-letter topic.
	Record *kgo.Record
	Err    error
}

func (e *RecordError) Error() string {
	return fmt.Sprintf("topic %s, partition %d, offset %d: %v", e.Record.Topic, e.Record.Partition, e.Record.Offset, e.Err)
}

func (e *RecordError) Unwrap() error { return e.Err }

// ToRecord converts a record for use with a [largemsg.Codec] directly.
func ToRecord(r *kgo.Record) largemsg.Record {
	record := largemsg.Record{Topic: r.Topic, Key: r.Key, Value: r.Value}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, largemsg.Header(h))
	}
	return record
}

// WithRecord returns a copy of r with the record's key, value and headers.
func WithRecord(r *kgo.Record, record largemsg.Record) *kgo.Record {
	changed := *r
	changed.Key, changed.Value, changed.Headers = record.Key, record.Value, nil
	for _, h := range record.Headers {
		changed.Headers = append(changed.Headers, kgo.RecordHeader(h))
	}
	return &changed
}

// orBackground is needed because franz-go accepts a nil context.
func orBackground(ctx context.Context) context.Context {
	if ctx == nil {
		return context.Background()
	}
	return ctx
}

// PollFetches is [Client.PollRecords] without a limit. All payloads of a poll
// are in memory together, so prefer a limit where they are large.
func (c *Client) PollFetches(ctx context.Context) kgo.Fetches {
	return c.PollRecords(ctx, 0)
}

// PollRecords polls and decodes, fetching payloads in parallel within ctx. A
// record that fails is left out and reported as a fetch error, a *[RecordError].
// After [largemsg.ErrUnavailable] the partition is rewound to that record, so
// the next poll tries it again and no commit passes it.
func (c *Client) PollRecords(ctx context.Context, maxPollRecords int) kgo.Fetches {
	fetches := c.Client.PollRecords(ctx, maxPollRecords)
	polled := fetches.Records()
	records := make([]largemsg.Record, len(polled))
	for i, r := range polled {
		records[i] = ToRecord(r)
	}

	var failures kgo.Fetch
	withheld := map[*kgo.Record]bool{}
	rewind := map[string]map[int32]kgo.EpochOffset{}
	next := 0
	for decoded, err := range c.codec.DecodeBatch(orBackground(ctx), records) {
		r := polled[next]
		next++
		_, rewound := rewind[r.Topic][r.Partition]
		switch {
		case rewound:
			withheld[r] = true
		case err == nil:
			*r = *WithRecord(r, decoded)
		default:
			withheld[r] = true
			failure := kgo.FetchPartition{Partition: r.Partition, Err: &RecordError{Record: r, Err: err}}
			failures.Topics = append(failures.Topics, kgo.FetchTopic{Topic: r.Topic, Partitions: []kgo.FetchPartition{failure}})
			if errors.Is(err, largemsg.ErrUnavailable) {
				if rewind[r.Topic] == nil {
					rewind[r.Topic] = map[int32]kgo.EpochOffset{}
				}
				rewind[r.Topic][r.Partition] = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset}
			}
		}
	}
	if len(withheld) == 0 {
		return fetches
	}
	c.SetOffsets(rewind)
	dropRecords(fetches, withheld)
	return append(fetches, failures)
}

func dropRecords(fetches kgo.Fetches, withheld map[*kgo.Record]bool) {
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for i := range topic.Partitions {
				p := &topic.Partitions[i]
				p.Records = slices.DeleteFunc(slices.Clone(p.Records), func(r *kgo.Record) bool { return withheld[r] })
			}
		}
	}
}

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
