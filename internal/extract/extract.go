// Package extract turns the bytes of an object into documents: it recognises
// the format, unpacks it, decodes its text and enforces the limits.
package extract

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"golang.org/x/text/encoding"

	"github.com/termflow/termflow/internal/extract/charset"
	"github.com/termflow/termflow/internal/extract/pdf"
)

// Document is one text found in an object.
type Document struct {
	// Row is the key of a row in a collection: unique within the object, at
	// most 512 bytes and free of control characters. It is empty when the
	// object is one document.
	Row string
	// Title is the document's own title, on one line, or empty.
	Title string
	// Text is valid UTF-8 with LF line ends and no byte-order mark. It belongs
	// to the receiver.
	Text []byte
	// Time is in UTC, and zero unless the document states one.
	Time time.Time
}

// Extractor reads objects. It is safe for concurrent use.
type Extractor struct {
	opts     Options
	encoding encoding.Encoding
	pdf      *pdf.Engine
}

// New checks the options. It starts nothing.
func New(opts Options) (*Extractor, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	enc, err := fallbackEncoding(opts.Encoding)
	if err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	// A PDF's allowance is split between the engine's memory and the text.
	return &Extractor{opts: opts, encoding: enc, pdf: pdf.NewEngine(int64(opts.MaxExpandedSize) / 2)}, nil
}

// Close releases the PDF engine, if a PDF started it. No Extract may be running.
func (e *Extractor) Close() error { return e.pdf.Close() }

// Extract reads one object from r and calls emit for each of its documents.
// Of name only the extension matters; size saves copies, and is -1 if unknown.
//
// When the error is nil, a *Skipped or a *Failed, the documents emitted are
// exactly the object's documents: a collection's good rows count even though
// its bad rows make it fail (see Failed.Partial). Any other error came from r,
// emit, ctx or the PDF engine's start. It says nothing about the object, which
// should be tried again.
func (e *Extractor) Extract(ctx context.Context, name string, r io.Reader, size int64, emit func(Document) error) error {
	data, err := e.load(ctx, name, r, size)
	if err != nil {
		return err
	}
	j := job{
		Extractor: e,
		ctx:       ctx,
		deadline:  time.Now().Add(e.opts.MaxExtractTime),
		unpacked:  int64(e.opts.MaxExpandedSize),
	}
	return j.run(object{name: name, data: data}, emit)
}

// zstdBlockSize is how much of a zstd stream may come before its first output.
const zstdBlockSize = 128 << 10

// load reads the whole object before any parser sees it, so that an outage can
// never be taken for a truncated file.
func (e *Extractor) load(ctx context.Context, name string, r io.Reader, size int64) ([]byte, error) {
	const smallObject = 16 * charset.HeadSize
	capacity := int64(charset.HeadSize)
	if size >= 0 && size <= smallObject {
		capacity = size + 1 // the spare byte lets a read report the end
	}
	in := input{ctx: ctx, r: r, data: make([]byte, 0, capacity)}
	in.fill(charset.HeadSize)
	if compressionOf(in.data) != nil {
		in.fill(2 * zstdBlockSize)
	}
	limit := int64(e.opts.MaxObjectSize)
	if in.err == nil {
		if err := screen(object{name: name, data: in.data}, e.opts.MaxNesting); err != nil {
			return nil, err
		}
		if size <= limit && !in.ended {
			if int(size) >= cap(in.data) {
				in.data = append(make([]byte, 0, size+1), in.data...)
			}
			in.fill(min(limit, math.MaxInt64-1) + 1)
		}
	}
	if in.err != nil {
		return nil, fmt.Errorf("read %s: %w", name, in.err)
	}
	if max(size, int64(len(in.data))) > limit {
		return nil, pastLimit("--max-object-size", "larger than the limit of %v", e.opts.MaxObjectSize)
	}
	return in.data, nil
}

// input gathers a reader's bytes.
type input struct {
	ctx   context.Context
	r     io.Reader
	data  []byte
	ended bool
	err   error
}

// fill reads until there are n bytes, the reader ends or it fails.
func (in *input) fill(n int64) {
	const readSize = 4 << 20 // between looks at the context
	for int64(len(in.data)) < n && !in.ended && in.err == nil {
		if in.err = in.ctx.Err(); in.err != nil {
			return
		}
		in.data = slices.Grow(in.data, 1)
		have := len(in.data)
		got, err := in.r.Read(in.data[have:min(int64(cap(in.data)), int64(have+readSize), n)])
		in.data = in.data[:have+got]
		if in.ended = err == io.EOF; !in.ended { // a wrapped EOF is a broken connection
			in.err = err
		}
	}
}
