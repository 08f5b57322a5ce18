package record

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// inlineFlag starts a value that the codec left inline.
const inlineFlag = 0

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

// Decoding turns a function of a message into one of its payload. A payload that
// is no such message is bad data.
func Decoding[T any, M interface {
	*T
	proto.Message
}](use func(M) error) func(payload []byte) error {
	return func(payload []byte) error {
		message := M(new(T))
		if err := proto.Unmarshal(payload, message); err != nil {
			return BadData(fmt.Errorf("not a %s: %w", proto.MessageName(message), err))
		}
		return use(message)
	}
}

// DecodingCounts is Decoding for term-counts, whose packed vectors must add up too.
func DecodingCounts(use func(*pb.TermCounts) error) func(payload []byte) error {
	return func(payload []byte) error {
		counts, err := vector.DecodeTermCounts(payload)
		if err != nil {
			return BadData(err)
		}
		return use(counts)
	}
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
