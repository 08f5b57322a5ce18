// Package payload writes and reads the values of records. Those that are too
// large for Kafka go to a bucket or a folder, and come back within a memory budget.
package payload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"syscall"

	"google.golang.org/protobuf/proto"

	"github.com/cespare/xxhash/v2"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/pkg/largemsg"
)

// headerRoom is kept free in every record for a dead letter's headers.
const headerRoom = 8 << 10

// ErrSuperseded means that a record's offloaded value is gone because
// a later record has replaced it.
var ErrSuperseded = errors.New("a later record has replaced this one")

// Unreadable reports whether an error of With is about the record, not about us.
func Unreadable(err error) bool {
	_, bad := errors.AsType[*record.BadDataError](err)
	return bad || errors.Is(err, ErrSuperseded)
}

// Set makes payload the record's value, offloading it if need be. The
// record's topic, key and headers must be set.
func (s *Store) Set(ctx context.Context, rec *kafka.Record, payload []byte) error {
	return s.useStore(ctx, "offload a value", func() error { return s.encode(ctx, rec, payload) })
}

// CodecRecord returns a record as the codec takes it.
func CodecRecord(rec kafka.Record) largemsg.Record {
	converted := largemsg.Record{Topic: rec.Topic, Key: rec.Key, Value: rec.Value}
	for _, header := range rec.Headers {
		converted.Headers = append(converted.Headers, largemsg.Header(header))
	}
	return converted
}

// encode is one attempt at Set.
func (s *Store) encode(ctx context.Context, rec *kafka.Record, payload []byte) error {
	plain := CodecRecord(*rec)
	plain.Value = payload
	if payload == nil {
		plain.Value = []byte{} // an empty message is not a deletion
	}
	encoded, err := s.Codec.Encode(ctx, plain)
	rec.Value = encoded.Value
	if err == nil && !record.IsInline(rec.Value) {
		rec.SetHeader(HeaderDigest, []byte(digestOf(payload)))
		s.offloads.WithLabelValues(rec.Topic).Inc()
		s.offloadedBytes.WithLabelValues(rec.Topic).Add(float64(len(payload)))
	}
	return err
}

// SetMessage is Set for a message that is not marshalled yet.
func (s *Store) SetMessage(ctx context.Context, rec *kafka.Record, message proto.Message) error {
	payload, err := proto.Marshal(message)
	if err != nil {
		return record.BadData(err)
	}
	return s.Set(ctx, rec, payload)
}

// With calls use with the payload of a record that is no deletion,
// fetching it within the memory budget if it was offloaded. It may return
// ErrSuperseded or a *BadDataError. use must not call it again.
func (s *Store) With(ctx context.Context, rec kafka.Record, use func(payload []byte) error) error {
	envelope, err := largemsg.InspectValue(rec.Value)
	if err != nil {
		return record.BadData(err)
	}
	if !envelope.Backed() {
		return use(envelope.Inline)
	}
	var payload []byte
	claim := s.NewClaim()
	defer claim.Release()
	err = s.useStore(ctx, "fetch an offloaded value", func() (err error) {
		if payload, err = claim.Fetch(ctx, s.Codec, envelope); errors.Is(err, syscall.EIO) {
			// A bad sector under one file is no outage, and would hold up its partition for ever.
			return lostValueError{fmt.Errorf("the offloaded value %s cannot be read: %w", envelope.URI, syscall.EIO)}
		}
		return err
	})
	if errors.Is(err, largemsg.ErrNotFound) {
		return s.explainMissing(ctx, rec, err)
	}
	if err == nil {
		err = s.checkDigest(rec, envelope.URI, payload)
	}
	if err != nil {
		return err
	}
	return use(payload)
}

// explainMissing tells a collected value from a lost one. gc removes a value once
// the leader has dropped its record, but each replica compacts by itself, so a new
// leader may still have that. A record is therefore judged by whether it was replaced.
func (s *Store) explainMissing(ctx context.Context, rec kafka.Record, missing error) error {
	err := s.Kafka.ReadToEnd(ctx, rec.Topic, rec.Partition, rec.Offset+1, func(batch kafka.Batch) error {
		if slices.ContainsFunc(batch.Records, func(later kafka.Record) bool { return bytes.Equal(later.Key, rec.Key) }) {
			return ErrSuperseded
		}
		return nil
	})
	return cmp.Or(err, record.BadData(lostValueError{missing}))
}

// useStore retries the store's outages, and blames the record for the rest.
func (s *Store) useStore(ctx context.Context, operation string, attempt func() error) error {
	return s.Retrier.Do(ctx, operation, func() error {
		switch err := attempt(); {
		case err == nil || ctx.Err() != nil:
			return err
		case errors.Is(err, largemsg.ErrUnavailable):
			return s3.Explain(err)
		case errors.Is(err, largemsg.ErrConfig):
			return retry.Permanent(err)
		default:
			return retry.Permanent(record.BadData(err))
		}
	})
}

// HeaderDigest holds a hash of an offloaded payload. Kafka checks the values
// that it stores itself, but a store may return one cut short or zeroed.
const HeaderDigest = "termflow.digest"

func digestOf(payload []byte) string { return fmt.Sprintf("%016x", xxhash.Sum64(payload)) }

// lostValueError is the cause of a BadDataError whose record was good when it was written.
type lostValueError struct{ error }

func (e lostValueError) Unwrap() error { return e.error }

// IsLostValue reports whether an error of With means that the offloaded
// value is damaged or missing.
func IsLostValue(err error) bool {
	_, lost := errors.AsType[lostValueError](err)
	return lost
}

func (s *Store) checkDigest(rec kafka.Record, uri string, payload []byte) error {
	want := rec.Header(HeaderDigest)
	// The first release wrote no digest. Its documents end in their text, which
	// the other stages would take for good with a tail of zeros.
	zeroed := want == "" && rec.Topic == s.Topology.Topic(topology.Documents) && bytes.HasSuffix(payload, make([]byte, 4))
	if zeroed || want != "" && want != digestOf(payload) {
		return record.BadData(lostValueError{fmt.Errorf("the offloaded value %s is damaged: it is not what was stored", uri)})
	}
	return nil
}

// RefusedError means that the offload store answers, but will not take a value
// until someone does something about it.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string {
	return "the offload store refuses it (" + e.Reason + "); check the permissions, quota and size limits of --offload-path"
}

// Offer is Set for a stage that can come back to a record later.
// It waits out an outage, but returns a *RefusedError at once, so that the
// records behind this one need not wait.
func (s *Store) Offer(ctx context.Context, rec *kafka.Record, payload []byte) error {
	var refused error
	err := s.useStore(ctx, "offload a value", func() error {
		err := s.encode(ctx, rec, payload)
		if reason := refusal(err); reason != "" {
			refused, err = &RefusedError{reason}, nil
		}
		return err
	})
	return cmp.Or(refused, err)
}

// refusal returns the store's reason, or "" for an outage. The reason leaves out
// the value's location, which is new at each attempt.
func refusal(err error) string {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		codes := []string{minio.AccessDenied, "AllAccessDisabled", minio.EntityTooLarge, "QuotaExceeded", "XMinioAdminBucketQuotaExceeded"}
		if slices.Contains(codes, response.Code) {
			return response.Code
		}
		if response.StatusCode == http.StatusRequestEntityTooLarge || response.StatusCode == http.StatusInsufficientStorage {
			return http.StatusText(response.StatusCode)
		}
	}
	for _, cause := range []error{largemsg.ErrNotAllowed, largemsg.ErrTooLarge, fs.ErrPermission, syscall.EROFS, syscall.EFBIG} {
		if errors.Is(err, cause) {
			return cause.Error()
		}
	}
	return ""
}
