package source

import (
	"errors"
	"fmt"
)

// The classes of error, for errors.Is. With UnreadableError they are the only
// ones that say something about the data; any other error should be retried,
// and Reader.IsOutage tells how far it reaches.
var (
	// ErrNotFound means that the source is there and a listing of it would not
	// hold the object: a deletion.
	ErrNotFound = errors.New("no such object")
	// ErrEmptySource is an ErrNotFound in a folder that holds nothing at all,
	// which is also how the mount point of an unplugged disk looks.
	ErrEmptySource = fmt.Errorf("%w in an empty folder", ErrNotFound)
	// ErrNoSource means that the folder or bucket itself is gone, which says
	// nothing about its objects.
	ErrNoSource = errors.New("no such source")
	// ErrNotAllowed means that the id is malformed, outside the sources or
	// filtered out. Nothing was read.
	ErrNotAllowed = errors.New("outside the configured sources")
	// ErrChanged is the passing error of an object that changed while it was
	// read. What was read must be dropped.
	ErrChanged = errors.New("changed while it was read")
)

// UnreadableError is an object or folder that is there but cannot be read until
// someone does something about it.
type UnreadableError struct {
	ID    string
	Cause string
	Fix   string
}

func (e *UnreadableError) Error() string { return e.ID + ": " + e.Reason() }

// Reason is the cause and the fix, without the id.
func (e *UnreadableError) Reason() string { return e.Cause + "; " + e.Fix }

// classified is an error of one of the classes, in its own words.
type classified struct {
	class error
	text  string
}

func classify(class error, format string, args ...any) error {
	return &classified{class, fmt.Sprintf(format, args...)}
}

func (e *classified) Error() string { return e.text }
func (e *classified) Unwrap() error { return e.class }

func notFound(l location, why string) error {
	return classify(ErrNotFound, "%s %s", l.id(), why)
}
