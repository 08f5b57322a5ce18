package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// converterFor returns the converter that takes an object instead of our own
// reader. One for PDFs does not: it gets only those that turn out to be scans.
func (j *job) converterFor(obj object) (convert.Converter, bool) {
	if len(j.in.Converters) == 0 || obj.converted || obj.format.fileType == "pdf" {
		return convert.Converter{}, false
	}
	return j.in.Converters.For(obj.ext(), obj.fileType())
}

// readConverted reads what a converter prints like any file, so that may be a PDF
// or a tar as well as a text.
func (j *job) readConverted(obj object, c convert.Converter, emit emitFunc) error {
	printed, err := j.convert(c, obj.data)
	if err == nil {
		err = j.spend(int64(len(printed)))
	}
	if err != nil {
		return err
	}
	fileType := c.Type
	if fileType == convert.Image {
		fileType = obj.fileType()
	}
	if len(bytes.TrimSpace(printed)) == 0 {
		return &Skipped{Reason: reasonNoText, Type: fileType}
	}
	inner := obj
	inner.name, inner.charset, inner.converted = convertedName(obj.name), "", true
	inner.depth++
	inner = inner.holding(printed)
	if inner.format.isSkipped() {
		return &Failed{Cause: fmt.Sprintf("%v printed no text, but %s", c, inner.format.name), Fix: "make it print the text on its standard output"}
	}
	return j.read(inner, func(doc Document) error {
		if doc.Row == "" {
			doc.Type = fileType
		}
		if inner.format == &plainText && bytes.IndexByte(doc.Text, '\f') >= 0 {
			doc.Content = paginate(doc.Text)
		}
		return emit(doc)
	})
}

// convertedName keeps the name only of what a converter has merely unpacked.
func convertedName(name string) string {
	if unpacked := withoutCompression(name); unpacked != name {
		return unpacked
	}
	return name + ".txt"
}

// paginate cuts a text at its form feeds, which is how Tesseract and pdftotext end a page.
func paginate(text []byte) content.Content {
	var out content.Builder
	for page := range bytes.SplitSeq(bytes.TrimSuffix(bytes.TrimRight(text, " \n"), []byte("\f")), []byte("\f")) {
		out.NewPage()
		out.WriteVerbatim(bytes.TrimSpace(page))
	}
	return out.Content(content.Properties{})
}

// convert runs a converter within the object's limits of time and size. It must not wait
// for memory: those who hold that may be waiting for its place in the queue.
func (j *job) convert(c convert.Converter, file []byte) ([]byte, error) {
	var release func()
	err := j.timer.Exclude(func() (err error) {
		release, err = convert.Queue(j.ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, cancel := context.WithCancel(j.ctx)
	defer cancel()
	defer context.AfterFunc(j.timer.Expired, cancel)()
	out := printout{left: min(int64(j.opts.MaxObjectSize), j.unpacked)}
	err = c.Run(ctx, file, &out)
	if refusal, ok := errors.AsType[*convert.ExitError](err); ok {
		return nil, &Failed{Cause: refusal.Error(), Fix: "try the command by hand, with the file on its standard input"}
	}
	switch {
	case errors.Is(err, errTooMuchOutput):
		return nil, pastLimit("--max-object-size and --max-expanded-size", "%v prints more than the limits allow", c)
	case err != nil && j.ctx.Err() == nil && ctx.Err() != nil:
		return nil, fmt.Errorf("%v was stopped: it %w", c, j.tooSlow())
	case err != nil:
		return nil, err
	}
	return slices.Concat(out.pieces...), nil
}

var errTooMuchOutput = errors.New("too much output")

// printout collects output in pieces, since a growing buffer would take twice the limit.
type printout struct {
	pieces     [][]byte
	size, left int64
}

func (p *printout) Write(piece []byte) (int, error) {
	p.size += int64(len(piece))
	if p.size > p.left {
		return 0, errTooMuchOutput
	}
	p.pieces = append(p.pieces, slices.Clone(piece))
	return len(piece), nil
}
