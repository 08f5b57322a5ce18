package largemsg

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/google/uuid"

	"github.com/termflow/termflow/pkg/largemsg/internal/wire"
)

const (
	keysFolder   = "keys/"
	valuesFolder = "values/"

	// Upper bounds of Kafka's framing: a batch header with one record, and the
	// two lengths of a header.
	recordFraming = 61 + 36
	headerFraming = 10
)

// EncodeValue encodes a value for a place without headers. As in Java, that
// means the byte flag and no compression, whatever the settings, and only the
// threshold decides.
func (c *Codec) EncodeValue(ctx context.Context, topic string, value []byte) ([]byte, error) {
	env, err := c.wrap(ctx, topic, valuesFolder, value, c.reachesThreshold(value), NoCompression)
	if err != nil || env.null() {
		return nil, err
	}
	return env.appendFlagged(make([]byte, 0, env.flaggedLen())), nil
}

// Encode returns the record to produce, having uploaded what is too large.
// Large-message headers left from an earlier record are dropped. The values of
// the headers it adds are shared and must not be modified.
func (c *Codec) Encode(ctx context.Context, rec Record) (Record, error) {
	p, err := c.plan(rec)
	if err != nil {
		return Record{}, err
	}
	return c.encode(ctx, rec, p)
}

// encodePlan says which sides of a record go to the store.
type encodePlan struct{ key, value bool }

// plan decides before any upload, so that a refused record leaves no orphan.
func (c *Codec) plan(rec Record) (encodePlan, error) {
	// Only its own length decides for a key; else the same key could be inline
	// in one record and backed in the next, and change partition.
	p := encodePlan{
		key:   c.cfg.Keys == OffloadKeys && c.reachesThreshold(rec.Key),
		value: c.reachesThreshold(rec.Value),
	}
	if c.cfg.RecordLimit == 0 || c.recordSize(rec, p) <= c.cfg.RecordLimit {
		return p, nil
	}
	p.value = p.value || rec.Value != nil
	if size := c.recordSize(rec, p); size > c.cfg.RecordLimit {
		return p, errorf(ErrTooLarge, "a record for topic %q takes %d bytes even without its value, over the limit of %d; shorten its key or headers", rec.Topic, size, c.cfg.RecordLimit)
	}
	return p, nil
}

func (c *Codec) reachesThreshold(payload []byte) bool {
	return payload != nil && len(payload) >= c.cfg.Threshold
}

// recordSize is an upper bound of a batch that holds only the encoded record.
func (c *Codec) recordSize(rec Record, p encodePlan) int {
	size := recordFraming
	for _, h := range rec.Headers {
		if !isFormatHeader(h) {
			size += headerFraming + len(h.Key) + len(h.Value)
		}
	}
	flagLen := 1
	if c.cfg.Protocol == Headers {
		flagLen += headerFraming + len(wire.ValueFlag)
	}
	uriLen := len(c.cfg.BasePath) + len("/") + len(rec.Topic) + len("/"+valuesFolder) + c.cfg.IDs.idLength()
	keyLen, valueLen := len(rec.Key), len(rec.Value)
	if p.key {
		keyLen = uriLen
	}
	if p.value {
		valueLen = uriLen
		if c.cfg.Compression != NoCompression {
			size += headerFraming + len(wire.Compression) + 1
		}
	}
	if c.cfg.Keys != PlainKeys {
		size += flagLen
	}
	return size + keyLen + valueLen + flagLen
}

func (c *Codec) encode(ctx context.Context, rec Record, p encodePlan) (Record, error) {
	value, err := c.wrap(ctx, rec.Topic, valuesFolder, rec.Value, p.value, c.cfg.Compression)
	if err != nil {
		return Record{}, err
	}
	return c.encodeWithValue(ctx, rec, p, value)
}

func (c *Codec) encodeWithValue(ctx context.Context, rec Record, p encodePlan, value Envelope) (Record, error) {
	key, err := c.wrap(ctx, rec.Topic, keysFolder, rec.Key, p.key, NoCompression)
	if err != nil {
		return Record{}, fmt.Errorf("key: %w", err)
	}
	if c.cfg.Keys == PlainKeys {
		key = Envelope{} // like a null, it is left as it is
	}

	added := make([]Header, 0, 3)
	if c.cfg.Protocol == Headers {
		if !key.null() {
			rec.Key, added = key.bare(), append(added, byteHeader(wire.KeyFlag, key.flag()))
		}
		if !value.null() {
			rec.Value, added = value.bare(), append(added, byteHeader(wire.ValueFlag, value.flag()))
		}
	} else {
		// Every record passes here, so key and value share one allocation.
		buf := make([]byte, 0, key.flaggedLen()+value.flaggedLen())
		if !key.null() {
			buf = key.appendFlagged(buf)
			rec.Key, buf = buf[:len(buf):len(buf)], buf[len(buf):]
		}
		if !value.null() {
			rec.Value = value.appendFlagged(buf)
		}
	}
	if value.Compression != NoCompression {
		name := wire.Compression
		if c.cfg.OneDotCompressionHeader {
			name = wire.OneDotCompression
		}
		added = append(added, byteHeader(name, byte(value.Compression)))
	}
	rec.Headers = append(ownHeaders(rec.Headers, len(added)), added...)
	return rec, nil
}

func (e Envelope) null() bool { return !e.Backed() && e.Inline == nil }

func (e Envelope) flag() byte {
	if e.Backed() {
		return wire.Backed
	}
	return wire.Inline
}

func (e Envelope) bare() []byte {
	if e.Backed() {
		return []byte(e.URI)
	}
	return e.Inline
}

func (e Envelope) flaggedLen() int {
	if e.null() {
		return 0
	}
	return 1 + len(e.URI) + len(e.Inline)
}

func (e Envelope) appendFlagged(buf []byte) []byte {
	return append(append(append(buf, e.flag()), e.URI...), e.Inline...)
}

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
	if contentHash := c.cfg.IDs.newHash(); contentHash != nil {
		contentHash.Write(payload)
		at.Key += folder + hashID(contentHash)
	} else {
		at.Key += folder + uuid.NewString()
	}
	return c.put(ctx, at, bytes.NewReader(payload), int64(len(payload)), compression)
}

func (c *Codec) put(ctx context.Context, at Location, body io.Reader, size int64, compression Compression) (Envelope, error) {
	uri := c.uri(at)
	if err := c.cfg.Store.Put(ctx, at, body, size); err != nil {
		return Envelope{}, storeError("write", uri, err)
	}
	return Envelope{URI: uri, Compression: compression}, nil
}

func (c *Codec) payloadTooLarge(what string) error {
	return errorf(ErrTooLarge, "%s is over the limit of %d bytes; raise the maximum payload size", what, c.cfg.MaxPayloadSize)
}
