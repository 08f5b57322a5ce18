package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/platform/s3"
)

// etagFormat starts the fingerprints that come from an ETag.
const etagFormat = "e1:"

func (r *Reader) listBucket(ctx context.Context, s Source, filter *Filter, yield func(Object) error) error {
	client, err := r.client()
	if err != nil {
		return err
	}
	opts := minio.ListObjectsOptions{Recursive: true, FetchOwner: new(false)}
	if s.root.path != "" {
		opts.Prefix = s.root.path + "/"
	}
	if len(opts.Prefix) <= maxKeySize {
		for info := range client.ListObjectsIter(ctx, s.root.bucket, opts) {
			if info.Err != nil {
				return bucketError(s.root, info.Err)
			}
			if l := (location{s.root.bucket, info.Key}); isObjectKey(l.path) && filter.allows(s, l) {
				if err := yield(bucketObject(l, info)); err != nil {
					return err
				}
			}
		}
	}
	if s.root.path == "" {
		return nil
	}
	// The source may also name an object.
	object, found, err := lookUp(ctx, client, s.root)
	switch {
	case found:
		return yield(object)
	case err == nil, codeOf(err) == minio.AccessDenied: // policies often allow only "docs/*"
		return nil
	default:
		return bucketError(s.root, err)
	}
}

// lookUp asks a listing about one key. Unlike a path, a listing's prefix is not
// resolved on the way, and its errors tell bucket from key.
func lookUp(ctx context.Context, client *minio.Client, l location) (Object, bool, error) {
	if parent, _, doubled := strings.Cut(l.path, "//"); doubled {
		// SeaweedFS lists a/b as a//b when asked so. Real keys under a// are the
		// first to follow the last possible name that starts with a dot.
		next, err := firstKey(ctx, client, l.bucket, parent+"/", parent+"/."+string(utf8.MaxRune))
		if err != nil || !strings.HasPrefix(next.Key, parent+"//") {
			return Object{}, false, err
		}
	}
	info, err := firstKey(ctx, client, l.bucket, l.path, "") // a key sorts before all that it is a prefix of
	if err != nil || info.Key != l.path {
		return Object{}, false, err
	}
	return bucketObject(l, info), true, nil
}

// firstKey returns the first entry of a listing, whose Key is empty if there is none.
func firstKey(ctx context.Context, client *minio.Client, bucket, prefix, after string) (minio.ObjectInfo, error) {
	opts := minio.ListObjectsOptions{Prefix: prefix, StartAfter: after, MaxKeys: 1, FetchOwner: new(false)}
	for info := range client.ListObjectsIter(ctx, bucket, opts) {
		return info, info.Err
	}
	return minio.ObjectInfo{}, ctx.Err()
}

func (r *Reader) openObject(ctx context.Context, l location) (Object, io.ReadCloser, error) {
	client, err := r.client()
	if err != nil {
		return Object{}, nil, err
	}
	if len(l.path) > maxKeySize {
		return Object{}, nil, notFound(l, "is longer than any key can be")
	}
	if !utf8.ValidString(l.path) || strings.TrimSpace(l.path) == "" {
		return Object{}, nil, &UnreadableError{l.id(), "its key is blank or not UTF-8", "copy it to another key"}
	}
	if mayBeRewritten(l.path) {
		return openListed(ctx, client, l)
	}
	object, content, err := fetch(ctx, client, l)
	switch {
	case err == nil && object.Size == 0 && !strings.HasPrefix(object.Fingerprint, etagFormat):
		// This is how SeaweedFS serves a folder, which is no object.
		_ = content.Close()
	case err == nil:
		return object, content, nil
	case !concernsObject(err):
		return Object{}, nil, bucketError(l, err)
	}
	// A 404 may come from a proxy and a 403 from wrong keys. Before either
	// deletes or fails a document, a listing has to bear it out.
	return openListed(ctx, client, l)
}

// openListed reads an object only as a listing shows it.
func openListed(ctx context.Context, client *minio.Client, l location) (Object, io.ReadCloser, error) {
	listed, found, err := lookUp(ctx, client, l)
	switch {
	case err != nil:
		return Object{}, nil, bucketError(l, err)
	case !found:
		return Object{}, nil, notFound(l, "does not exist")
	}
	object, content, err := fetch(ctx, client, l)
	switch {
	case err == nil && object.Fingerprint == listed.Fingerprint:
		return object, content, nil
	case err == nil:
		_ = content.Close()
	case !concernsObject(err):
		return Object{}, nil, bucketError(l, err)
	}
	if again, _, err := lookUp(ctx, client, l); err != nil {
		return Object{}, nil, bucketError(l, err)
	} else if again.Fingerprint != listed.Fingerprint {
		return Object{}, nil, fmt.Errorf("%s %w", l.id(), ErrChanged)
	}
	return listed, nil, unreadableObject(l, err)
}

func fetch(ctx context.Context, client *minio.Client, l location) (Object, io.ReadCloser, error) {
	// Core makes the request at once; Client.GetObject waits for the first read.
	body, info, _, err := minio.Core{Client: client}.GetObject(ctx, l.bucket, l.path, minio.GetObjectOptions{})
	if err != nil {
		return Object{}, nil, err
	}
	return bucketObject(l, info), &objectBody{body, l}, nil
}

// mayBeRewritten reports whether a server or proxy that tidies paths would take
// the key for another one, perhaps outside the source. On S3 such keys are legal.
func mayBeRewritten(key string) bool {
	return slices.ContainsFunc(strings.Split(strings.ReplaceAll(key, `\`, "/"), "/"), func(element string) bool {
		return element == "" || element == "." || element == ".."
	})
}

// concernsObject reports whether a failed request may be about this one object,
// as opposed to the server's health or the moment.
func concernsObject(err error) bool {
	response, ok := errors.AsType[minio.ErrorResponse](err)
	return ok && response.StatusCode >= http.StatusMultipleChoices && response.StatusCode < 499 && !isServerWide(response)
}

// isServerWide reports whether an answer is about the server's load or our credentials.
func isServerWide(response minio.ErrorResponse) bool {
	statuses := []int{http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable}
	codes := []string{
		"RequestTimeout", "RequestTimeTooSkewed", "ExpiredToken", "InvalidToken", "InvalidAccessKeyId", "OperationAborted",
		"SlowDown", "Throttling", "ThrottlingException", "KMS.ThrottlingException", minio.NoSuchBucket,
	}
	return slices.Contains(statuses, response.StatusCode) || slices.Contains(codes, response.Code)
}

// IsOutage reports whether an unclassified error in reading an object is the
// whole server's, so that every other object would fare the same. That is taken
// to be so unless the server answers a listing. A folder has no outages: a
// failing disk may never come back, and other sources would wait behind it.
func (r *Reader) IsOutage(ctx context.Context, id string, err error) bool {
	l, _ := parseID(id)
	if l.bucket == "" || errors.Is(err, ErrChanged) {
		return false
	}
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok && isServerWide(response) {
		return true
	}
	client, err := r.client()
	if err == nil {
		_, _, err = lookUp(ctx, client, l)
	}
	return err != nil
}

// unreadableObject explains why a listed object could not be fetched. A nil err
// means that other content came.
func unreadableObject(l location, err error) *UnreadableError {
	switch code := codeOf(err); {
	case code == "InvalidObjectState":
		return &UnreadableError{l.id(), "it is archived", "restore it"}
	case code == minio.AccessDenied:
		return &UnreadableError{l.id(), "access to it is denied", "grant s3:GetObject on it (and kms:Decrypt on its key)"}
	case err == nil, code == minio.NoSuchKey:
		return &UnreadableError{l.id(), "the server lists it but does not serve it under that key", "copy it to a plainer key"}
	default:
		return &UnreadableError{l.id(), s3.Explain(err).Error(), "check its encryption and its key"}
	}
}

func bucketError(l location, err error) error {
	if codeOf(err) == minio.NoSuchBucket {
		return classify(ErrNoSource, "bucket %q does not exist: check its name and --s3-endpoint", l.bucket)
	}
	return fmt.Errorf("cannot read %s: %w", Source{l}, s3.Explain(err))
}

func codeOf(err error) string {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.Code
}

// bucketObject fingerprints by ETag alone where there is one. Times differ
// between a listing and a read, and so do sizes when a server decompresses.
func bucketObject(l location, info minio.ObjectInfo) Object {
	object := Object{ID: l.id(), Size: info.Size, ModTime: info.LastModified.UTC().Truncate(time.Second)}
	etag := strings.Trim(strings.TrimPrefix(info.ETag, "W/"), `"`)
	// Gateways over plain files report all zeros for what they did not write.
	if digest, _, _ := strings.Cut(etag, "-"); strings.Trim(digest, "0") != "" {
		object.Fingerprint = etagFormat + strings.ToValidUTF8(etag, "?")
	} else {
		object.Fingerprint = fmt.Sprintf("t1:%d:%d", object.Size, object.ModTime.Unix())
	}
	return object
}

// objectBody names the object in read errors.
type objectBody struct {
	io.ReadCloser
	at location
}

func (b *objectBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		// Not wrapped: decoders take that error for a short or damaged file.
		return n, fmt.Errorf("cannot read %s: the connection closed before the end of the object", b.at.id())
	default:
		return n, bucketError(b.at, err)
	}
}
