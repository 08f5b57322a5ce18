package largemsg

import (
	"bytes"
	"context"
	"fmt"
	"hash"
	"io"

	"github.com/google/uuid"
)

// wrap keeps a payload that is in memory inline, or offloads it. The compression
// is the codec's own or none, in which case the payload is not copied.
func (c *Codec) wrap(ctx context.Context, topic, folder string, payload []byte, offload bool, compression Compression) (Envelope, error) {
	if !offload {
		return Envelope{Inline: payload}, nil
	}
	at, err := c.TopicPrefix(topic)
	if err != nil {
		return Envelope{}, err
	}
	if int64(len(payload)) > c.cfg.MaxPayloadSize {
		return Envelope{}, c.payloadTooLarge(fmt.Sprintf("a payload of %d bytes for topic %q", len(payload), topic))
	}
	if compression != NoCompression {
		var compressed bytes.Buffer
		if err := c.compress(&compressed, bytes.NewReader(payload)); err != nil {
			return Envelope{}, err
		}
		payload = compressed.Bytes()
	}
	contentHash := c.cfg.IDs.newHash()
	if contentHash != nil {
		contentHash.Write(payload)
	}
	at.Key += folder + newID(contentHash)
	return c.put(ctx, at, bytes.NewReader(payload), int64(len(payload)), compression)
}

func (c *Codec) put(ctx context.Context, at Location, body io.Reader, size int64, compression Compression) (Envelope, error) {
	uri := c.uri(at)
	if err := c.cfg.Store.Put(ctx, at, body, size); err != nil {
		return Envelope{}, storeError("write", uri, err)
	}
	return Envelope{URI: uri, Compression: compression}, nil
}

func newID(contentHash hash.Hash) string {
	if contentHash == nil {
		return uuid.NewString()
	}
	return hashID(contentHash)
}

func (c *Codec) payloadTooLarge(what string) error {
	return errorf(ErrTooLarge, "%s is over the limit of %d bytes; raise the maximum payload size", what, c.cfg.MaxPayloadSize)
}
