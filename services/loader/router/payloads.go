package router

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	s3Scheme = "s3://"
	// The large-message codec says inline or backed in this header, or else in the first byte.
	flagHeader             = "__large.message.backed.value"
	inlineFlag, backedFlag = 0, 1
)

// withPayload calls use with the ways to read a value's payload. Mostly there is one,
// since text, JSON and Protobuf never start with the codec's flags. But a zero
// byte starts Avro too, so then there are two: without that byte, and with it.
func (r *route) withPayload(ctx context.Context, rec kafka.Record, use func(readings ...[]byte) error) error {
	value, framing := rec.Value, r.input.GetFraming()
	byHeader := rec.Header(flagHeader) != ""
	flagged := byHeader || len(value) > 0 && value[0] <= backedFlag
	checked := func(readings ...[]byte) error {
		if int64(len(readings[0])) > r.input.GetMaxSize() {
			return record.BadData(r.tooLarge())
		}
		return use(readings...)
	}
	if framing == framingBare || framing == auto && !flagged {
		return checked(value)
	}
	if framing == auto && !byHeader && value[0] == inlineFlag {
		return checked(value[1:], value)
	}
	_, envelope, err := r.pipeline.Payloads.Codec.Inspect(payload.CodecRecord(rec))
	if err != nil {
		return record.BadData(err)
	}
	if !envelope.Backed() {
		return checked(envelope.Inline)
	}
	return r.fetch(ctx, envelope, use)
}

// fetch reads a backed value within the memory budget.
func (r *route) fetch(ctx context.Context, envelope largemsg.Envelope, use func(...[]byte) error) error {
	codec, err := r.codecFor(envelope.URI)
	if err != nil {
		return err
	}
	claim := r.pipeline.Payloads.NewClaim()
	defer claim.Release()
	payload, err := retry.Value(ctx, r.pipeline.Retrier, "fetch a producer's offloaded value", func() ([]byte, error) {
		payload, err := claim.Fetch(ctx, codec, envelope)
		return payload, r.judge(err)
	})
	if err != nil {
		return err
	}
	return use(payload)
}

// codecFor returns a codec that may read the location. Besides the allowed
// paths, that is the topic's folder under the pipeline's own offload path,
// where a producer with the same base path puts its values.
func (r *route) codecFor(uri string) (*largemsg.Codec, error) {
	own, err := r.pipeline.Payloads.Codec.TopicPrefix(r.input.GetTopic())
	if err != nil {
		return nil, err
	}
	settings := largemsg.Config{Store: r.pipeline.Payloads.Blobs, MaxPayloadSize: r.input.GetMaxSize()}
	if path := settings.Store.Scheme() + "://" + own.Bucket + "/" + own.Key; strings.HasPrefix(uri, path) {
		settings.AllowedPaths = []string{path}
		return largemsg.New(settings)
	}
	if len(r.paths) == 0 || !strings.HasPrefix(uri, s3Scheme) {
		return nil, record.BadData(notAllowed(fmt.Errorf("%w: %q", largemsg.ErrNotAllowed, uri)))
	}
	client, err := r.pipeline.S3()
	if err != nil {
		return nil, fmt.Errorf("--input-offload-path: %w", err)
	}
	settings.Store, settings.AllowedPaths = s3store.New(client), r.paths
	return largemsg.New(settings)
}

// judge tells an outage, which is retried, from the record's own fault.
func (r *route) judge(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, largemsg.ErrUnavailable):
		return s3.Explain(err)
	case errors.Is(err, largemsg.ErrNotAllowed):
		err = notAllowed(err)
	case errors.Is(err, largemsg.ErrTooLarge):
		err = r.tooLarge()
	}
	return retry.Permanent(record.BadData(err))
}

func notAllowed(err error) error {
	return fmt.Errorf("%w; if its producer is trusted, add the producer's base path to --input-offload-path", err)
}

func (r *route) tooLarge() error {
	if r.kind == pb.Kind_KIND_METADATA {
		return errMetadataTooLarge
	}
	return fmt.Errorf("the value is over the limit of %v; raise --input-max-size", config.Bytes(r.input.GetMaxSize()))
}
