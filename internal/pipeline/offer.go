package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/retry"
	"github.com/termflow/termflow/internal/stream"
	"github.com/termflow/termflow/pkg/largemsg"
)

// RefusedError means that the offload store answers, but will not take a value
// until someone does something about it.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string {
	return "the offload store refuses it (" + e.Reason + "); check the permissions, quota and size limits of --offload-path"
}

// noRetries gives up at the first failure.
var noRetries = func() *retry.Retrier {
	retrier := retry.New(zap.NewNop(), nil)
	retrier.SetPatience(time.Nanosecond)
	return retrier
}()

// OfferPayload is SetPayload for a stage that can come back to a record later.
// It waits out an outage, but returns a *RefusedError at once, so that the
// records behind this one need not wait.
func (p *Pipeline) OfferPayload(ctx context.Context, record *stream.Record, payload []byte) error {
	once := Pipeline{Environment: p.Environment, Names: p.Names, Codec: p.Codec, Store: p.Store, metrics: p.metrics}
	once.Retrier = noRetries
	err := once.SetPayload(ctx, record, payload)
	if err == nil || ctx.Err() != nil {
		return err
	}
	if reason := refusal(err); reason != "" {
		return &RefusedError{reason}
	}
	return p.SetPayload(ctx, record, payload)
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
