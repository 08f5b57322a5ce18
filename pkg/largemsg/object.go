package largemsg

import (
	"context"
	"errors"
	"hash"
	"io"
	"strings"
)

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
