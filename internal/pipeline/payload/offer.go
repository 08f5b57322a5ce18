package payload

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"syscall"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
)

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
