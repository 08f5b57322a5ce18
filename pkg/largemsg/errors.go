package largemsg

import (
	"errors"
	"fmt"
)

// The kinds of failure, for use with [errors.Is]. Only ErrUnavailable is worth
// retrying; the others will fail the same way again.
var (
	// ErrNotFound means that the record names an object the store does not hold.
	ErrNotFound = errors.New("object is missing")
	// ErrCorrupt means that a record or an object is not in the format, is cut
	// short or does not match its hash.
	ErrCorrupt = errors.New("corrupt large message")
	// ErrTooLarge means that a payload, object or record is past a limit in [Config].
	ErrTooLarge = errors.New("too large")
	// ErrNotAllowed means that a URI lies outside the allowed paths.
	ErrNotAllowed = errors.New("location is not allowed")
	// ErrUnavailable means that the store failed for a reason that is not the
	// record's fault: an outage, wrong credentials, a missing bucket, or a
	// context that ended. The cause is wrapped too.
	ErrUnavailable = errors.New("store is unavailable")
	// ErrConfig means that the settings, or a topic name, cannot work.
	ErrConfig = errors.New("invalid large-message setting")
)

func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %w", kind, fmt.Errorf(format, args...))
}

// storeError counts whatever a store did not classify as an outage, because
// mistaking an outage for bad data would make callers discard good records.
func storeError(action, uri string, err error) error {
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrNotAllowed) || errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%s %q: %w", action, uri, err)
	}
	return fmt.Errorf("%s %q: %w: %w", action, uri, ErrUnavailable, err)
}
