// Package kafkago adds large messages to segmentio/kafka-go. Its Writer and
// Reader have the methods of the ones they wrap, so only set-up code changes.
package kafkago

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/internal/wire"
)

// Writer is a [kafka.Writer] that encodes what it writes. Its balancer and its
// Completion function see the encoded messages.
type Writer struct {
	*kafka.Writer
	codec *largemsg.Codec
}

// NewWriter wraps a writer.
func NewWriter(writer *kafka.Writer, codec *largemsg.Codec) *Writer {
	return &Writer{Writer: writer, codec: codec}
}

// WriteMessages uploads the large payloads, in parallel, and then writes the
// messages. If an upload fails, none is written.
func (w *Writer) WriteMessages(ctx context.Context, messages ...kafka.Message) error {
	records := make([]largemsg.Record, len(messages))
	for i, message := range messages {
		records[i] = ToRecord(message)
		records[i].Topic = cmp.Or(message.Topic, w.Topic)
	}
	records, err := w.codec.EncodeBatch(ctx, records)
	if err != nil {
		return err
	}
	encoded := make([]kafka.Message, len(messages))
	for i, message := range messages {
		encoded[i] = WithRecord(message, records[i])
	}
	return w.Writer.WriteMessages(ctx, encoded...)
}

// Reader is a [kafka.Reader] that decodes what it reads.
type Reader struct {
	*kafka.Reader
	codec *largemsg.Codec

	mu   sync.Mutex
	held []kafka.Message // fetched from Kafka while the store was away
}

// NewReader wraps a reader.
func NewReader(reader *kafka.Reader, codec *largemsg.Codec) *Reader {
	return &Reader{Reader: reader, codec: codec}
}

// FetchMessage returns the next message, decoded. After
// [largemsg.ErrUnavailable] the next call tries the same message again, so an
// outage loses nothing. A message that can never be decoded is returned as it
// was read, with the error, for the caller to dead-letter and commit.
func (r *Reader) FetchMessage(ctx context.Context) (kafka.Message, error) {
	message, err := r.next(ctx)
	if err != nil {
		return message, err
	}
	message.Key = restoreEmpty(message.Key, message.Headers, wire.KeyFlag)
	message.Value = restoreEmpty(message.Value, message.Headers, wire.ValueFlag)
	record, err := r.codec.Decode(ctx, ToRecord(message))
	if err == nil {
		return WithRecord(message, record), nil
	}
	err = fmt.Errorf("topic %s, partition %d, offset %d: %w", message.Topic, message.Partition, message.Offset, err)
	if errors.Is(err, largemsg.ErrUnavailable) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.held = append(r.held, message)
		return kafka.Message{}, err
	}
	return message, err
}

// restoreEmpty keeps an empty value from turning into a tombstone. kafka-go
// reads both as nil, but only the first is written with a flag header.
func restoreEmpty(data []byte, headers []kafka.Header, flagHeader string) []byte {
	flagsInline := func(h kafka.Header) bool {
		return h.Key == flagHeader && len(h.Value) > 0 && h.Value[0] == wire.Inline
	}
	if data == nil && slices.ContainsFunc(headers, flagsInline) {
		return []byte{}
	}
	return data
}

// ReadMessage is FetchMessage followed, in a consumer group, by a commit. A
// message that fails is not committed, though a later one moves the offset past it.
func (r *Reader) ReadMessage(ctx context.Context) (kafka.Message, error) {
	message, err := r.FetchMessage(ctx)
	if err != nil || r.Config().GroupID == "" {
		return message, err
	}
	return message, r.CommitMessages(ctx, message)
}

// SetOffset moves the reader, and forgets a message held for a retry.
func (r *Reader) SetOffset(offset int64) error {
	return r.forgetUnless(r.Reader.SetOffset(offset))
}

// SetOffsetAt moves the reader, and forgets a message held for a retry.
func (r *Reader) SetOffsetAt(ctx context.Context, t time.Time) error {
	return r.forgetUnless(r.Reader.SetOffsetAt(ctx, t))
}

func (r *Reader) forgetUnless(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.held = nil
	}
	return err
}

func (r *Reader) next(ctx context.Context) (kafka.Message, error) {
	r.mu.Lock()
	if len(r.held) == 0 {
		r.mu.Unlock()
		return r.Reader.FetchMessage(ctx)
	}
	defer r.mu.Unlock()
	message := r.held[0]
	r.held = slices.Delete(r.held, 0, 1)
	return message, nil
}

// ToRecord converts a message for use with a [largemsg.Codec] directly.
func ToRecord(message kafka.Message) largemsg.Record {
	record := largemsg.Record{Topic: message.Topic, Key: message.Key, Value: message.Value}
	for _, h := range message.Headers {
		record.Headers = append(record.Headers, largemsg.Header(h))
	}
	return record
}

// WithRecord returns the message with the record's key, value and headers.
func WithRecord(message kafka.Message, record largemsg.Record) kafka.Message {
	message.Key, message.Value, message.Headers = record.Key, record.Value, nil
	for _, h := range record.Headers {
		message.Headers = append(message.Headers, kafka.Header(h))
	}
	return message
}
