package largemsg

import (
	"context"
	"io"
	"time"
)

// Location is the address of an object, or of a key prefix, within a [Store].
type Location struct {
	Bucket string
	Key    string
}

// Object describes a stored object.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
}

// Store holds offloaded payloads. It must be safe for concurrent use. A missing
// object is reported by wrapping [ErrNotFound] and a key the store cannot hold
// by wrapping [ErrNotAllowed]; any other error counts as [ErrUnavailable].
// Package storetest checks an implementation.
type Store interface {
	// Scheme is the URI scheme of this store's objects, such as "s3".
	Scheme() string
	// Put stores size bytes from body, or all of it if size is -1. The object
	// appears whole or not at all, and is durable once Put returns.
	Put(ctx context.Context, at Location, body io.Reader, size int64) error
	// Open returns an object's content and its size.
	Open(ctx context.Context, at Location) (io.ReadCloser, int64, error)
	// Stat describes an object without reading it.
	Stat(ctx context.Context, at Location) (Object, error)
	// List visits every object whose key starts with the prefix, in any order.
	// It returns nil only if the listing was whole.
	List(ctx context.Context, prefix Location, visit func(Object) error) error
	// Delete removes objects. One that is already gone is no error.
	Delete(ctx context.Context, bucket string, keys []string) error
	// DeletePrefix removes every object whose key starts with the prefix,
	// with any older versions of it.
	DeletePrefix(ctx context.Context, prefix Location) error
}
