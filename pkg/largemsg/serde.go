package largemsg

import (
	"context"
	"fmt"
)

// Serde joins a codec to a serializer of values, as Java's LargeMessageSerde
// wraps an inner serde.
type Serde[T any] struct {
	codec     *Codec
	marshal   func(T) ([]byte, error)
	unmarshal func([]byte) (T, error)
}

// Wrap returns a Serde. A marshal that returns nil makes a tombstone.
func Wrap[T any](codec *Codec, marshal func(T) ([]byte, error), unmarshal func([]byte) (T, error)) Serde[T] {
	return Serde[T]{codec: codec, marshal: marshal, unmarshal: unmarshal}
}

// Encode returns the record to produce, with value in place of rec.Value.
func (s Serde[T]) Encode(ctx context.Context, rec Record, value T) (Record, error) {
	var err error
	if rec.Value, err = s.marshal(value); err != nil {
		return Record{}, fmt.Errorf("marshal a value for topic %q: %w", rec.Topic, err)
	}
	return s.codec.Encode(ctx, rec)
}

// Decode returns the decoded record and its value. For a tombstone the record's
// Value is nil and the value is T's zero. What unmarshal rejects is [ErrCorrupt].
func (s Serde[T]) Decode(ctx context.Context, rec Record) (Record, T, error) {
	var zero T
	rec, err := s.codec.Decode(ctx, rec)
	if err != nil || rec.Value == nil {
		return rec, zero, err
	}
	value, err := s.unmarshal(rec.Value)
	if err != nil {
		return Record{}, zero, errorf(ErrCorrupt, "unmarshal a value of topic %q: %w", rec.Topic, err)
	}
	return rec, value, nil
}
