package largemsg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/google/uuid"
)

// EncodeStream is [Codec.Encode] for a value of unknown length, which it reads
// from value instead of rec.Value. It holds at most the threshold in memory,
// besides the store's own buffer. With hash ids the object is spooled to a
// temporary file first, since its name is known only at the end. An error from
// value is returned wrapped, and nothing is stored.
func (c *Codec) EncodeStream(ctx context.Context, rec Record, value io.Reader) (Record, error) {
	inlineLimit := c.cfg.Threshold
	if c.cfg.RecordLimit > 0 {
		inlineLimit = min(inlineLimit, c.cfg.RecordLimit)
	}
	head, err := io.ReadAll(io.LimitReader(value, int64(inlineLimit)))
	if err != nil {
		return Record{}, fmt.Errorf("read the value: %w", err)
	}
	rec.Value = head
	if len(head) < inlineLimit {
		return c.Encode(ctx, rec)
	}
	p, err := c.plan(rec)
	if err != nil {
		return Record{}, err
	}
	payload := &errorTrap{r: c.capped(io.MultiReader(bytes.NewReader(head), value), "the payload")}
	env, err := c.uploadStream(ctx, rec.Topic, payload)
	if payload.err != nil {
		return Record{}, fmt.Errorf("read the value: %w", payload.err)
	}
	if err != nil {
		return Record{}, err
	}
	return c.encodeWithValue(ctx, rec, p, env)
}

// DecodeStream is [Codec.Decode] with the value as a stream, which the caller
// closes; see [Codec.Open]. The returned record's Value is nil, and so is the
// stream if the value is null.
func (c *Codec) DecodeStream(ctx context.Context, rec Record) (Record, io.ReadCloser, error) {
	key, value, err := c.Inspect(rec)
	if err != nil {
		return Record{}, nil, err
	}
	if rec.Key, err = c.Fetch(ctx, key); err != nil {
		return Record{}, nil, err
	}
	rec.Value, rec.Headers = nil, ownHeaders(rec.Headers, 0)
	if value.null() {
		return rec, nil, nil
	}
	stream, err := c.Open(ctx, value)
	if err != nil {
		return Record{}, nil, err
	}
	return rec, stream, nil
}

// capped fails, naming what, once payload has passed the maximum size.
func (c *Codec) capped(payload io.Reader, what string) io.Reader {
	var size int64
	return readerFunc(func(p []byte) (int, error) {
		n, err := payload.Read(p)
		size += int64(n)
		if size > c.cfg.MaxPayloadSize {
			return 0, c.payloadTooLarge(what)
		}
		return n, err
	})
}

func (c *Codec) uploadStream(ctx context.Context, topic string, payload io.Reader) (Envelope, error) {
	at, err := c.TopicPrefix(topic)
	if err != nil {
		return Envelope{}, err
	}
	at.Key += valuesFolder
	if c.cfg.IDs != RandomUUID {
		return c.uploadSpooled(ctx, at, payload)
	}
	at.Key += uuid.NewString()
	if c.cfg.Compression == NoCompression {
		return c.put(ctx, at, payload, -1, NoCompression)
	}

	compressed, sink := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		sink.CloseWithError(c.compress(sink, payload))
	}()
	env, err := c.put(ctx, at, compressed, -1, c.cfg.Compression)
	compressed.CloseWithError(err)
	<-done
	return env, err
}

func (c *Codec) uploadSpooled(ctx context.Context, folder Location, payload io.Reader) (Envelope, error) {
	spool, err := os.CreateTemp("", "largemsg-*")
	if err != nil {
		return Envelope{}, errorf(ErrUnavailable, "spool a payload to name it by its hash: %w", err)
	}
	defer func() { _ = errors.Join(spool.Close(), os.Remove(spool.Name())) }()

	contentHash := c.cfg.IDs.newHash()
	var size int64
	err = c.compress(io.MultiWriter(spool, contentHash), payload)
	if err == nil {
		size, err = spool.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		return Envelope{}, errorf(ErrUnavailable, "spool a payload to name it by its hash: %w", err)
	}
	folder.Key += hashID(contentHash)
	return c.put(ctx, folder, io.NewSectionReader(spool, 0, size), size, c.cfg.Compression)
}
