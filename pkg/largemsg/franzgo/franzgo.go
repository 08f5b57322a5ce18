// Package franzgo adds large messages to twmb/franz-go. Its Client has the
// methods of the one it wraps, so only set-up code changes.
package franzgo

import (
	"context"
	"fmt"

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
