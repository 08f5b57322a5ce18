package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/pkg/largemsg"
)

const (
	// inlineFlag starts a value that the codec left inline.
	inlineFlag = 0
	// headerRoom is kept free in every record for a dead letter's headers.
	headerRoom = 8 << 10
)

// ErrSuperseded means that a record's offloaded value is gone because
// a later record has replaced it.
var ErrSuperseded = errors.New("a later record has replaced this one")

// BadDataError is a failure that is the record's own fault. Trying again
// would not help, so the record is dead-lettered.
type BadDataError struct{ Cause error }

func (e *BadDataError) Error() string { return e.Cause.Error() }
func (e *BadDataError) Unwrap() error { return e.Cause }

// BadData marks an error as the record's fault.
func BadData(cause error) error {
	if cause == nil {
		return nil
	}
	return &BadDataError{cause}
}

// Unreadable reports whether an error of WithPayload is about the record, not about us.
func Unreadable(err error) bool {
	_, bad := errors.AsType[*BadDataError](err)
	return bad || errors.Is(err, ErrSuperseded)
}

// MarshalInline encodes a message that is too small ever to need offloading.
func MarshalInline(message proto.Message) ([]byte, error) {
	return proto.MarshalOptions{}.MarshalAppend([]byte{inlineFlag}, message)
}

// IsInline reports whether a value could have come from MarshalInline.
func IsInline(value []byte) bool { return len(value) > 0 && value[0] == inlineFlag }

// UnmarshalInline is the inverse of MarshalInline.
func UnmarshalInline(value []byte, message proto.Message) error {
	if !IsInline(value) {
		return fmt.Errorf("not a %s: it does not start with a zero byte", proto.MessageName(message))
	}
	return proto.Unmarshal(value[1:], message)
}

// SetPayload makes payload the record's value, offloading it if need be. The
// record's topic, key and headers must be set.
func (p *Pipeline) SetPayload(ctx context.Context, record *kafka.Record, payload []byte) error {
	return p.useStore(ctx, "offload a value", func() error { return p.encode(ctx, record, payload) })
}

// encode is one attempt at SetPayload.
func (p *Pipeline) encode(ctx context.Context, record *kafka.Record, payload []byte) error {
	plain := largemsg.Record{Topic: record.Topic, Key: record.Key, Value: payload}
	if payload == nil {
		plain.Value = []byte{} // an empty message is not a deletion
	}
	for _, header := range record.Headers {
		plain.Headers = append(plain.Headers, largemsg.Header(header))
	}
	encoded, err := p.Codec.Encode(ctx, plain)
	record.Value = encoded.Value
	if err == nil && !IsInline(record.Value) {
		record.SetHeader(HeaderDigest, []byte(digestOf(payload)))
		p.metrics.offloads.WithLabelValues(record.Topic).Inc()
		p.metrics.offloadedBytes.WithLabelValues(record.Topic).Add(float64(len(payload)))
	}
	return err
}

// SetMessage is SetPayload for a message that is not marshalled yet.
func (p *Pipeline) SetMessage(ctx context.Context, record *kafka.Record, message proto.Message) error {
	payload, err := proto.Marshal(message)
	if err != nil {
		return BadData(err)
	}
	return p.SetPayload(ctx, record, payload)
}

// WithPayload calls use with the payload of a record that is no deletion,
// fetching it within the memory budget if it was offloaded. It may return
// ErrSuperseded or a *BadDataError. use must not call it again.
func (p *Pipeline) WithPayload(ctx context.Context, record kafka.Record, use func(payload []byte) error) error {
	envelope, err := largemsg.InspectValue(record.Value)
	if err != nil {
		return BadData(err)
	}
	if !envelope.Backed() {
		return use(envelope.Inline)
	}
	var payload []byte
	release := func() {}
	defer func() { release() }()
	err = p.useStore(ctx, "fetch an offloaded value", func() error {
		size, err := p.Codec.Size(ctx, envelope)
		if err != nil {
			return err
		}
		release()
		if release, err = p.Reserve(ctx, size); err != nil {
			return err
		}
		if payload, err = p.Codec.Fetch(ctx, envelope); errors.Is(err, syscall.EIO) {
			// A bad sector under one file is no outage, and would hold up its partition for ever.
			return lostValueError{fmt.Errorf("the offloaded value %s cannot be read: %w", envelope.URI, syscall.EIO)}
		}
		return err
	})
	if errors.Is(err, largemsg.ErrNotFound) {
		return p.explainMissing(ctx, record, err)
	}
	if err == nil {
		err = p.checkDigest(record, envelope.URI, payload)
	}
	if err != nil {
		return err
	}
	return use(payload)
}

// explainMissing tells a collected value from a lost one. gc removes a value once
// the leader has dropped its record, but each replica compacts by itself, so a new
// leader may still have that. A record is therefore judged by whether it was replaced.
func (p *Pipeline) explainMissing(ctx context.Context, record kafka.Record, missing error) error {
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{record.Topic: record.Partition + 1})
	if err != nil {
		return err
	}
	err = p.Kafka.Read(ctx, record.Topic, record.Partition, record.Offset+1, ends[record.Topic][record.Partition], func(batch kafka.Batch) error {
		if slices.ContainsFunc(batch.Records, func(later kafka.Record) bool { return bytes.Equal(later.Key, record.Key) }) {
			return ErrSuperseded
		}
		return nil
	})
	return cmp.Or(err, BadData(lostValueError{missing}))
}

// RecordAt fetches one record, if it is still there.
func (p *Pipeline) RecordAt(ctx context.Context, topic string, partition int, offset int64) (record kafka.Record, found bool, err error) {
	err = p.Kafka.Read(ctx, topic, partition, offset, offset+1, func(batch kafka.Batch) error {
		if len(batch.Records) > 0 {
			record, found = batch.Records[0], true
		}
		return nil
	})
	return record, found, err
}

// useStore retries the store's outages, and blames the record for the rest.
func (p *Pipeline) useStore(ctx context.Context, operation string, attempt func() error) error {
	return p.Retrier.Do(ctx, operation, func() error {
		switch err := attempt(); {
		case err == nil || ctx.Err() != nil:
			return err
		case errors.Is(err, largemsg.ErrUnavailable):
			return s3.Explain(err)
		case errors.Is(err, largemsg.ErrConfig):
			return retry.Permanent(err)
		default:
			return retry.Permanent(BadData(err))
		}
	})
}
