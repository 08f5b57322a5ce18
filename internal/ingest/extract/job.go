package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/worktime"
)

// object is a file, or something unpacked from one. Readers may overwrite its data.
type object struct {
	name      string
	data      []byte
	format    *format // see holding
	depth     int     // the layers around it
	charset   string  // as its container declares
	attached  bool    // it is part of a document, so it cannot be a collection
	member    bool    // it is in an archive, and its name is its path there
	converted bool    // a converter has printed it, so none gets it again
	original  bool    // its data are the input's own bytes
	// mark is set if the object may be one that is appended to.
	mark *bookmark
}

// holding returns the object with this data, and the format that it shows.
func (o object) holding(data []byte) object {
	o.data, o.original = data, false
	o.format = formatOf(o)
	return o
}

// job is the reading of one object, with what is left of its limits.
type job struct {
	*Extractor
	ctx         context.Context
	in          Input
	timer       *worktime.Timer
	held        int64  // memory for the object and all that has been unpacked from it
	working     int64  // the most memory that a decoder has needed, since they run one at a time
	unpacked    int64  // bytes that may still be unpacked
	guessed     string // see Document.GuessedEncoding
	memberCount int    // of all its archives
}

type emitFunc = func(Document) error

func (j *job) run(obj object, emit emitFunc) (err error) {
	var emitting, emitted bool
	defer func() {
		if emitting { // the caller's own panic goes on
			return
		}
		if p := recover(); p != nil {
			err = crashed(p)
		}
		if failed, ok := errors.AsType[*Failed](err); ok {
			failed.Partial = emitted
		}
	}()
	return j.read(obj, func(doc Document) error {
		emitting, emitted = true, true
		err := emit(doc)
		emitting = false
		if err != nil {
			return fmt.Errorf("emit %s: %w", obj.name, err)
		}
		return nil
	})
}

// read reads an object or a part of one. Its errors are outcomes, as in Extractor.Read.
func (j *job) read(obj object, emit emitFunc) error {
	obj, err := j.identify(obj)
	if converter, ok := j.converterFor(obj); ok {
		return j.readConverted(obj, converter, emit)
	}
	if err := cmp.Or(err, refusal(obj)); err != nil {
		return err
	}
	switch f := obj.format; {
	case f.decompress != nil:
		err = j.readCompressed(obj, f.decompress, emit)
	case f.list != nil:
		err = j.readArchive(obj, emit)
	case f.binary:
		err = f.read(j, obj, j.finishing(obj, emit))
	default:
		err = j.readText(obj, j.finishing(obj, emit))
	}
	return explain(obj, err)
}

func (j *job) finishing(obj object, emit emitFunc) emitFunc {
	return func(doc Document) error {
		if doc.Type == "" { // else it has come up from a layer below
			j.finish(obj, &doc)
		}
		return emit(doc)
	}
}

// identify lets the parts of a container decide its format, whatever its name has promised.
func (j *job) identify(obj object) (object, error) {
	if obj.format.identify == nil {
		return obj, nil
	}
	if err := j.enter(obj); err != nil {
		return obj, err
	}
	fileType, err := obj.format.identify(obj.data, &host{job: j, obj: obj})
	promised := formatOfName(obj.name)
	switch {
	case err != nil:
		return obj, explain(obj, err)
	case fileType != "":
		obj.format = formatOfType(fileType)
	case promised.binary && promised.list == nil:
		return obj, corrupt(promised.name, fmt.Errorf("it is a %s without a document in it", obj.format.name))
	default:
		obj.format = obj.format.otherwise
	}
	return obj, nil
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
		if obj.data, err = j.wholeLines(obj.data, f, false); err != nil {
			return err
		}
	}
	obj.mark = j.newBookmark(obj)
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
	if f == &plainText { // decoding has cleaned it
		return emit(Document{Content: content.Content{Text: text}})
	}
	page, err := f.parse(text, j.check)
	if err != nil {
		return err
	}
	return emitPage(page, emit)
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
		return &Failed{Cause: fmt.Sprintf("nested deeper than the limit of %d", j.opts.MaxNesting), Fix: "raise --max-nesting or exclude the object"}
	}
	return j.check()
}

func (j *job) tooLarge() error {
	return pastLimit("--max-expanded-size", "unpacks to more than the limit of %v", j.opts.MaxExpandedSize)
}

func (j *job) tooSlow() error {
	return fmt.Errorf("%w of %v; raise --max-extract-time or exclude the object", ErrTooSlow, j.opts.MaxExtractTime)
}

// warn notes what could not be read of an object that still counts.
func (j *job) warn(obj object, warning string) {
	if obj.member || obj.attached {
		warning = quote(obj.name) + ": " + warning
	}
	j.in.Notes.warn(warning)
}
