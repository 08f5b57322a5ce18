// Package extract turns the bytes of an object into documents: it recognises
// the format, unpacks it, decodes its text and enforces the limits.
package extract

import (
	"cmp"
	"context"
	"io"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/pdf"
	"github.com/termflow/termflow/internal/ingest/extract/worktime"
)

// Document is one text found in an object.
type Document struct {
	// Row is the key of a row in a collection: unique within the object, at
	// most 512 bytes and free of control characters. It is empty when the
	// object is one document.
	Row string
	// Member is the path, within an archive, of the file that it is from.
	Member string
	// Type is its format, by the usual extension, such as "pdf".
	Type string
	// Its title is on one line, its time is in UTC, and its text has LF line ends and
	// no byte-order mark. All of it belongs to the receiver.
	content.Content
	// Metadata holds its properties, or the fields of a row that Options names, as a
	// JSON object. It is empty if there are none.
	Metadata string
	// Siblings is a sample of the texts of a collection's rows, the same for all of them.
	// It tells the language of a row that is too short to. Do not modify it.
	Siblings []byte
	// GuessedEncoding names the encoding in which the object, or a part of it,
	// was read on a guess. It is empty if all was Unicode, declared or named by
	// Options.Encoding.
	GuessedEncoding string
}

// Extractor reads objects. It is safe for concurrent use.
type Extractor struct {
	opts Options
	pdf  *pdf.Engine
}

// New checks the options. It starts nothing.
func New(opts Options) (*Extractor, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	// A PDF's allowance is split between the engine's memory and the text.
	return &Extractor{opts: opts, pdf: pdf.NewEngine(int64(opts.MaxExpandedSize) / 2)}, nil
}

// WithEncoding returns an extractor that differs only in Options.Encoding, which has passed CheckEncoding. It needs no Close.
func (e *Extractor) WithEncoding(name string) *Extractor {
	other := *e
	other.opts.Encoding = name
	return &other
}

// Close releases the PDF engine, if a PDF started it. No Read may be running.
func (e *Extractor) Close() error { return e.pdf.Close() }

// Input is an object to read. Its functions may be nil.
type Input struct {
	// Of Name only the extension matters.
	Name    string
	Content io.Reader
	// Size saves copies, and is -1 if unknown.
	Size int64
	// Reserve waits until the reading may take this many bytes in all. It is
	// called again whenever the object turns out to need more.
	Reserve func(total int64) error
	// Growing reports, once Content has ended, whether more has been added to the
	// object since. If the content looks cut, it is worth a short wait to find
	// out. A growing object is read up to its last whole line or row.
	Growing func(looksCut bool) (bool, error)
	// Converters take the types that they are for.
	Converters convert.Set
	// Excludes reports whether a path in an archive is to be left out.
	Excludes func(member string) bool
	// Notes, if set, is filled in as the reading goes.
	Notes *Notes
}

// Read reads one object and calls emit for each of its documents.
//
// When the error is nil, a *Skipped or a *Failed, the documents emitted are
// exactly the object's documents: a collection's good rows count even though
// its bad rows make it fail (see Failed.Partial). Any other error is ErrTooSlow,
// ErrUnfinished or a *convert.UnavailableError, or came from in, emit, ctx or the PDF engine's start. It says
// nothing about the content, and the object should be tried again.
func (e *Extractor) Read(ctx context.Context, in Input, emit func(Document) error) error {
	j := e.startJob(ctx, in)
	defer j.timer.Stop()
	obj, err := j.load()
	if err == nil {
		err = j.run(obj, emit)
	}
	return j.unlessUnfinished(err)
}

func (e *Extractor) startJob(ctx context.Context, in Input) *job {
	in.Notes = cmp.Or(in.Notes, &Notes{})
	return &job{Extractor: e, ctx: ctx, in: in, timer: worktime.Start(e.opts.MaxExtractTime), unpacked: int64(e.opts.MaxExpandedSize)}
}
