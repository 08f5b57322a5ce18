// Package s3store keeps large-message payloads in S3, or a server that speaks
// its API, through minio-go.
package s3store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/pkg/largemsg"
)

// streamPartSize is the memory that an upload of unknown size takes; minio-go
// would take over 500 MiB. With 10,000 parts it allows 156 GiB.
const streamPartSize = 16 << 20

// Store is a [largemsg.Store] on S3. It creates no buckets.
type Store struct {
	client *minio.Client
	put    minio.PutObjectOptions
	kept   func(largemsg.Location)
}

// Option changes how a [Store] works.
type Option func(*Store)

// WithPutOptions applies options such as server-side encryption, storage class
// or tags to every upload. A customer-provided key is used for reading too.
func WithPutOptions(options minio.PutObjectOptions) Option {
	return func(s *Store) { s.put = options }
}

// New returns a store that uses the client's endpoint, credentials and retries.
func New(client *minio.Client, options ...Option) *Store {
	s := &Store{client: client}
	for _, apply := range options {
		apply(s)
	}
	return s
}

// Scheme returns "s3".
func (s *Store) Scheme() string { return "s3" }

// Put implements [largemsg.Store].
func (s *Store) Put(ctx context.Context, at largemsg.Location, body io.Reader, size int64) error {
	options := s.put
	if size < 0 {
		options.PartSize = cmp.Or(options.PartSize, streamPartSize)
		body = strictReader{body}
	}
	_, err := s.client.PutObject(ctx, at.Bucket, at.Key, body, size, options)
	return err
}

// strictReader hides io.ErrUnexpectedEOF, which minio-go takes for the end of a
// stream: it would store the first half of a broken download as a whole object.
type strictReader struct{ io.Reader }

func (r strictReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the body ended unexpectedly")
	}
	return n, err
}

// Open implements [largemsg.Store] with a single request.
func (s *Store) Open(ctx context.Context, at largemsg.Location) (io.ReadCloser, int64, error) {
	body, info, _, err := minio.Core{Client: s.client}.GetObject(ctx, at.Bucket, at.Key, s.readOptions())
	if err != nil {
		return nil, 0, classify(err)
	}
	return body, info.Size, nil
}

// Stat implements [largemsg.Store].
func (s *Store) Stat(ctx context.Context, at largemsg.Location) (largemsg.Object, error) {
	info, err := s.client.StatObject(ctx, at.Bucket, at.Key, s.readOptions())
	if err == nil {
		return largemsg.Object{Key: at.Key, Size: info.Size, Modified: info.LastModified}, nil
	}
	if status := minio.ToErrorResponse(err).StatusCode; status != http.StatusNotFound && status != http.StatusBadRequest {
		return largemsg.Object{}, classify(err)
	}
	// The answer to HEAD has no body to tell a missing key from a missing bucket,
	// or to name the bucket's region.
	body, info, _, err := minio.Core{Client: s.client}.GetObject(ctx, at.Bucket, at.Key, s.readOptions())
	if err != nil {
		return largemsg.Object{}, classify(err)
	}
	return largemsg.Object{Key: at.Key, Size: info.Size, Modified: info.LastModified}, body.Close()
}

// readOptions passes the encryption on; minio-go sends only a customer's key.
func (s *Store) readOptions() minio.GetObjectOptions {
	return minio.GetObjectOptions{ServerSideEncryption: s.put.ServerSideEncryption}
}

// List implements [largemsg.Store].
func (s *Store) List(ctx context.Context, prefix largemsg.Location, visit func(largemsg.Object) error) error {
	for info := range s.client.ListObjectsIter(ctx, prefix.Bucket, minio.ListObjectsOptions{Prefix: prefix.Key, Recursive: true}) {
		if info.Err != nil {
			return info.Err
		}
		if err := visit(largemsg.Object{Key: info.Key, Size: info.Size, Modified: info.LastModified}); err != nil {
			return err
		}
	}
	return ctx.Err() // a cancelled listing can end early with no error of its own
}

// classify leaves a missing bucket and denied access unclassified: they are
// faults of the set-up, and the record will decode once that is mended.
func classify(err error) error {
	switch minio.ToErrorResponse(err).Code {
	case minio.NoSuchKey:
		return largemsg.ErrNotFound
	case "KeyTooLongError", minio.XMinioInvalidObjectName:
		return fmt.Errorf("%w: %w", largemsg.ErrNotAllowed, err)
	default:
		return err
	}
}

// WithKeptVersions makes DeletePrefix call report, and succeed, when a prefix's
// objects are gone but the credentials may not remove their old versions.
func WithKeptVersions(report func(prefix largemsg.Location)) Option {
	return func(s *Store) { s.kept = report }
}

// Delete implements [largemsg.Store]. In a versioned bucket the old versions
// stay until a lifecycle rule expires them.
func (s *Store) Delete(ctx context.Context, bucket string, keys []string) error {
	objects := make([]minio.ObjectInfo, len(keys))
	for i, key := range keys {
		objects[i].Key = key
	}
	_, err := s.remove(ctx, bucket, slices.Values(objects))
	return err
}

// DeletePrefix implements [largemsg.Store]. It removes delete markers too. Only
// a versioned bucket needs s3:ListBucketVersions and s3:DeleteObjectVersion.
func (s *Store) DeletePrefix(ctx context.Context, prefix largemsg.Location) error {
	listing := minio.ListObjectsOptions{Prefix: prefix.Key, Recursive: true}
	versioned, err := s.removeListed(ctx, prefix.Bucket, listing)
	if err != nil {
		return err
	}
	listing.WithVersions = true
	listed, err := s.removeListed(ctx, prefix.Bucket, listing)
	switch refusal, _ := errors.AsType[minio.ErrorResponse](err); {
	case refusal.Code == minio.NotImplemented:
		return nil // a server without versions has none to remove
	case refusal.Code != minio.AccessDenied:
		return err
	case !versioned && !listed:
		return nil // nothing shows that there are any
	case s.kept != nil:
		s.kept(prefix)
		return nil
	}
	return fmt.Errorf("removing old versions takes s3:ListBucketVersions and s3:DeleteObjectVersion: %w", err)
}

// removeListed also reports whether it met or left any version. It lists first:
// on some servers a page cannot start at a version that has just been removed.
func (s *Store) removeListed(ctx context.Context, bucket string, listing minio.ListObjectsOptions) (versioned bool, err error) {
	type version struct{ key, id string }
	var versions []version
	for info := range s.client.ListObjectsIter(ctx, bucket, listing) {
		if info.Err != nil {
			return false, info.Err
		}
		versions = append(versions, version{info.Key, info.VersionID})
	}
	marked, err := s.remove(ctx, bucket, func(yield func(minio.ObjectInfo) bool) {
		for _, v := range versions {
			if !yield(minio.ObjectInfo{Key: v.key, VersionID: v.id}) {
				return
			}
		}
	})
	return marked || listing.WithVersions && len(versions) > 0, err
}

// remove also reports whether the server hid an object behind a delete marker.
func (s *Store) remove(ctx context.Context, bucket string, objects iter.Seq[minio.ObjectInfo]) (marked bool, err error) {
	results, err := s.client.RemoveObjectsWithIter(ctx, bucket, objects, minio.RemoveObjectsOptions{})
	if err != nil {
		return false, err
	}
	for result := range results {
		if result.Err != nil && minio.ToErrorResponse(result.Err).Code != minio.NoSuchKey {
			return marked, fmt.Errorf("remove %q: %w", result.ObjectName, result.Err)
		}
		marked = marked || result.DeleteMarker
	}
	return marked, ctx.Err()
}
