package s3store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/pkg/largemsg"
)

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
