package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
	"github.com/termflow/termflow/internal/ingest/extract/pdf"
	"github.com/termflow/termflow/internal/ingest/extract/worktime"
	"github.com/termflow/termflow/internal/platform/config"
)

// object is a file, or something unpacked from one. Readers may overwrite its data.
type object struct {
	name     string
	data     []byte
	format   *format // see holding
	depth    int     // the layers around it
	charset  string  // as its container declares
	attached bool    // it is part of a document, so it cannot be a collection
}

// holding returns the object with this data, and the format that it shows.
func (o object) holding(data []byte) object {
	o.data = data
	o.format = formatOf(o)
	return o
}

// job is the reading of one object, with what is left of its limits.
type job struct {
	*Extractor
	ctx      context.Context
	in       Input
	timer    *worktime.Timer
	held     int64  // memory for the object and all that has been unpacked from it
	working  int64  // the most memory that a decoder has needed, since they run one at a time
	unpacked int64  // bytes that may still be unpacked
	guessed  string // see Document.GuessedEncoding
}

type emitFunc = func(Document) error

func (j *job) run(obj object, emit emitFunc) (err error) {
	var emitting, emitted bool
	defer func() {
		if emitting { // the caller's own panic goes on
			return
		}
		if p := recover(); p != nil {
			err = &Failed{Cause: fmt.Sprintf("its parser crashed (%v)", p), Fix: "check that the file opens elsewhere, and report it if so"}
		}
		if failed, ok := errors.AsType[*Failed](err); ok {
			failed.Partial = emitted
		}
	}()
	return j.read(obj, func(doc Document) error {
		doc.Title, doc.GuessedEncoding = cleanTitle(doc.Title), j.guessed
		emitting, emitted = true, true
		err := emit(doc)
		emitting = false
		if err != nil {
			return fmt.Errorf("emit %s: %w", obj.name, err)
		}
		return nil
	})
}

func (j *job) read(obj object, emit emitFunc) error {
	if err := refusal(obj); err != nil {
		return err
	}
	switch f := obj.format; {
	case f.decompress != nil:
		return j.readCompressed(obj, f.decompress, emit)
	case f.unzip != nil:
		return j.readZip(obj, emit)
	case f.binary:
		return f.read(j, obj, emit)
	}
	return j.readText(obj, emit)
}

func (j *job) readText(obj object, emit emitFunc) (err error) {
	f := obj.format
	if charset.IsWide(obj.data) {
		if obj.data, err = j.decode(obj.data, ""); err != nil {
			return err
		}
		return j.read(obj.holding(obj.data), emit) // decoded, it may show another format
	}
	if obj.depth == 0 {
		if obj.data, err = j.wholeLines(obj.data, f); err != nil {
			return err
		}
	}
	if f.read != nil {
		return f.read(j, obj, emit)
	}
	if obj.charset == "" && f.declares {
		obj.charset = declaredCharset(obj.data)
	}
	text, err := j.decode(obj.data, obj.charset)
	if err != nil {
		return err
	}
	if j.isCollection(obj, text) {
		return j.readCollection(obj, text, emit)
	}
	page, err := f.parse(text, j.check)
	if err != nil {
		return explainXML(err)
	}
	return emitPage(page, emit)
}

// explainXML turns the fixed limits on XML into failures, and passes other errors on.
func explainXML(err error) error {
	switch {
	case errors.Is(err, markup.ErrEntityBomb):
		return &Failed{
			Cause: fmt.Sprintf("its XML entities refer to themselves or expand to more than %v", config.Bytes(markup.MaxEntityText)),
			Fix:   "save it with its entities resolved, or exclude the object",
			limit: true,
		}
	case errors.Is(err, markup.ErrLongTag):
		return &Failed{
			Cause: fmt.Sprintf("an XML tag in it is longer than %v", config.Bytes(markup.MaxTagSize)),
			Fix:   "save it without the data in its attributes, or exclude the object",
			limit: true,
		}
	}
	return err
}

// decode turns bytes into text, and remembers a guess.
func (j *job) decode(data []byte, declared string) ([]byte, error) {
	text, guessed, err := charset.Decode(data, declared, j.opts.Encoding)
	if err != nil {
		return nil, undecodable(err)
	}
	j.guessed = cmp.Or(j.guessed, guessed)
	return text, nil
}

// emitPage cleans the text again, since entities and escapes can spell a CR or a NUL.
func emitPage(page content.Content, emit emitFunc) error {
	page.Edit(charset.Clean)
	return emit(Document{Content: page})
}

func (j *job) readPDF(obj object, emit emitFunc) error {
	if err := j.holdWorking(j.pdf.Memory(obj.data)); err != nil {
		return err
	}
	page, err := j.pdf.Read(j.ctx, obj.data, j.timer, j.unpacked)
	switch {
	case errors.Is(err, pdf.ErrEncrypted):
		return encrypted("PDF")
	case errors.Is(err, pdf.ErrCorrupt):
		return corrupt("PDF", err)
	case errors.Is(err, pdf.ErrNoText):
		return &Failed{Cause: "the PDF has no text, perhaps only scanned images", Fix: "add a text layer with OCR, or exclude the object"}
	case errors.Is(err, pdf.ErrAborted):
		return pastLimit("--max-expanded-size", "the PDF is damaged or unpacks to more memory than the limit of %v allows (%v)", j.opts.MaxExpandedSize, err)
	case errors.Is(err, pdf.ErrTooLong):
		return j.tooLarge()
	case errors.Is(err, pdf.ErrTooSlow):
		return j.tooSlow()
	case err != nil:
		return fmt.Errorf("read PDF: %w", err)
	}
	if err := j.spend(int64(len(page.Text))); err != nil {
		return err
	}
	return emitPage(page, emit)
}

// check ends work that was cancelled or has run out of time.
func (j *job) check() error {
	if err := j.ctx.Err(); err != nil {
		return fmt.Errorf("extract: %w", err)
	}
	if j.timer.Expired.Err() != nil {
		return j.tooSlow()
	}
	return nil
}

// spend accounts for n unpacked bytes, and waits for room for them.
func (j *job) spend(n int64) error {
	if n > j.unpacked {
		return j.tooLarge()
	}
	j.unpacked -= n
	return j.hold(n)
}

// hold waits for room for n more bytes of data, before they are allocated.
func (j *job) hold(n int64) error {
	j.held += n
	if j.in.Reserve == nil {
		return nil
	}
	return j.timer.Exclude(func() error { return j.in.Reserve(j.held + j.working) })
}

// holdWorking waits for room for a decoder that needs n bytes.
func (j *job) holdWorking(n int64) error {
	if n <= j.working {
		return nil
	}
	j.working = n
	return j.hold(0)
}

// enter allows one more layer below obj.
func (j *job) enter(obj object) error {
	if obj.depth >= j.opts.MaxNesting {
		return pastLimit("--max-nesting", "nested deeper than the limit of %d", j.opts.MaxNesting)
	}
	return j.check()
}

func (j *job) tooLarge() error {
	return pastLimit("--max-expanded-size", "unpacks to more than the limit of %v", j.opts.MaxExpandedSize)
}

func (j *job) tooSlow() error {
	return fmt.Errorf("%w of %v; raise --max-extract-time or exclude the object", ErrTooSlow, j.opts.MaxExtractTime)
}

// maxTitleLen, in bytes, stops an unclosed tag from making a page its own title.
const maxTitleLen = 1024

func cleanTitle(title string) string {
	words := strings.FieldsFunc(shorten(strings.TrimSpace(title), maxTitleLen), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF'
	})
	// The copy frees the title from the buffer of a large collection.
	return strings.Clone(strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD"))
}

func shorten(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}
