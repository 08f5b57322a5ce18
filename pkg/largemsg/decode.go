package largemsg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
)

// DecodeValue decodes byte-flag data. An inline result aliases data.
func (c *Codec) DecodeValue(ctx context.Context, data []byte) ([]byte, error) {
	env, err := InspectValue(data)
	if err != nil {
		return nil, err
	}
	return c.Fetch(ctx, env)
}

// Decode returns a consumed record with its payloads fetched and without the
// large-message headers. Inline payloads alias the input.
func (c *Codec) Decode(ctx context.Context, rec Record) (Record, error) {
	key, value, err := c.Inspect(rec)
	if err != nil {
		return Record{}, err
	}
	if rec.Key, err = c.Fetch(ctx, key); err != nil {
		return Record{}, err
	}
	if rec.Value, err = c.Fetch(ctx, value); err != nil {
		return Record{}, err
	}
	rec.Headers = ownHeaders(rec.Headers, 0)
	return rec, nil
}

// Size returns the bytes that [Codec.Fetch] would read, without reading them,
// so that a caller can reserve memory first. A backed payload costs one
// request. For a compressed one it is the stored size; the format does not
// record the size after decompression.
func (c *Codec) Size(ctx context.Context, env Envelope) (int64, error) {
	if !env.Backed() {
		return int64(len(env.Inline)), nil
	}
	at, err := c.locate(env.URI)
	if err != nil {
		return 0, err
	}
	object, err := c.cfg.Store.Stat(ctx, at)
	if err != nil {
		return 0, storeError("read", env.URI, err)
	}
	if err := c.checkStoredSize(env, object.Size); err != nil {
		return 0, err
	}
	return object.Size, nil
}

// Fetch returns the payload. An uncompressed object is read straight into one
// buffer of its size.
func (c *Codec) Fetch(ctx context.Context, env Envelope) ([]byte, error) {
	if !env.Backed() {
		return env.Inline, nil
	}
	object, err := c.openObject(ctx, env)
	if err != nil {
		return nil, err
	}
	if env.Compression == NoCompression {
		return object.readAll()
	}
	return c.decompressAll(env, object)
}

// Open streams the payload in constant memory; a null reads as empty. A hash
// or checksum can only fail at the end, so trust what was read only once Read
// has returned [io.EOF].
func (c *Codec) Open(ctx context.Context, env Envelope) (io.ReadCloser, error) {
	if !env.Backed() {
		return io.NopCloser(bytes.NewReader(env.Inline)), nil
	}
	object, err := c.openObject(ctx, env)
	if err != nil {
		return nil, err
	}
	if env.Compression == NoCompression {
		return object, nil
	}
	return c.decompress(env, object), nil
}

func (c *Codec) checkStoredSize(env Envelope, size int64) error {
	switch {
	case size < 0:
		return errorf(ErrUnavailable, "the store gave no size for %q", env.URI)
	case env.Compression == NoCompression && size > c.cfg.MaxPayloadSize:
		return c.payloadTooLarge(fmt.Sprintf("%q, at %d bytes,", env.URI, size))
	case size > c.cfg.MaxStoredSize:
		return errorf(ErrTooLarge, "%q, at %d bytes, is over the limit of %d bytes; raise the maximum stored size", env.URI, size, c.cfg.MaxStoredSize)
	default:
		return nil
	}
}

// objectReader reads exactly the announced size of a stored object, and checks
// its hash before it reports the end. All its errors are typed, and final.
type objectReader struct {
	uri  string
	key  string
	body io.ReadCloser
	left int64
	hash hash.Hash // nil unless the object is named by its content
	err  error
}

func (c *Codec) openObject(ctx context.Context, env Envelope) (*objectReader, error) {
	at, err := c.locate(env.URI)
	if err != nil {
		return nil, err
	}
	body, size, err := c.cfg.Store.Open(ctx, at)
	if err != nil {
		return nil, storeError("read", env.URI, err)
	}
	r := &objectReader{uri: env.URI, key: at.Key, body: body, left: size}
	if err := c.checkStoredSize(env, size); err != nil {
		r.Close()
		return nil, err
	}
	if !c.cfg.SkipHashCheck {
		r.hash = generatorOf(at.Key).newHash()
	}
	return r, nil
}

func (r *objectReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if r.left == 0 {
		r.err = r.finish()
		return 0, r.err
	}
	n, err := r.body.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	if r.hash != nil {
		r.hash.Write(p[:n])
	}
	if err != nil && r.left != 0 {
		r.err = storeError("read", r.uri, noEOF(err))
	}
	return n, r.err
}

func (r *objectReader) finish() error {
	if r.hash != nil && !strings.HasSuffix(r.key, hashID(r.hash)) {
		return errorf(ErrCorrupt, "%q does not match the hash it is named by; produce the record again", r.uri)
	}
	return io.EOF
}

// readAll reads the object into one buffer of its size, and closes it.
func (r *objectReader) readAll() ([]byte, error) {
	defer r.Close()
	data := make([]byte, r.left)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	if err := r.finish(); !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data, nil
}

// Close has no error to report: whatever was read has been checked.
func (r *objectReader) Close() error {
	_ = r.body.Close()
	return nil
}
