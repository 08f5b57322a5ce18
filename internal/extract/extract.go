// Package extract turns the bytes of an object into documents: it recognises
// the format, unpacks it, decodes its text and enforces the limits.
package extract

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"
)

// Document is one text found in an object.
type Document struct {
	// Row is the key of a row in a collection, unique within the object. It is
	// empty when the object is one document.
	Row string
	// Title is the document's own title, on one line, or empty.
	Title string
	// Text is valid UTF-8 with LF line ends and no byte-order mark. It belongs
	// to the receiver.
	Text []byte
	// Time is zero unless the document states one.
	Time time.Time
}

// Extractor reads objects. It is safe for concurrent use.
type Extractor struct {
	opts Options
}

// New checks the options. It starts nothing.
func New(opts Options) (*Extractor, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	return &Extractor{opts: opts.withDefaults()}, nil
}

// Close releases what the Extractor started.
func (e *Extractor) Close() error { return nil }

// Extract reads one object from r and calls emit for each of its documents.
func (e *Extractor) Extract(ctx context.Context, name string, r io.Reader, size int64, emit func(Document) error) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("extract %s: %w", name, err)
	}
	var buf bytes.Buffer
	if _, err := buf.ReadFrom(io.LimitReader(r, 8192)); err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	if bytes.IndexByte(buf.Bytes(), 0) >= 0 {
		return &Skipped{Reason: "binary data"}
	}
	limit := int64(e.opts.MaxObjectSize)
	if size <= limit {
		buf.Grow(int(max(size, 0)))
		if _, err := buf.ReadFrom(io.LimitReader(r, limit+1)); err != nil {
			return fmt.Errorf("read %s: %w", name, err)
		}
	}
	if max(size, int64(buf.Len())) > limit {
		return pastLimit("--max-object-size", "the object is larger than %v", e.opts.MaxObjectSize)
	}
	text := bytes.ToValidUTF8(bytes.TrimPrefix(buf.Bytes(), []byte("\uFEFF")), []byte("\uFFFD"))
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if err := emit(Document{Text: text}); err != nil {
		return fmt.Errorf("emit %s: %w", name, err)
	}
	return nil
}
