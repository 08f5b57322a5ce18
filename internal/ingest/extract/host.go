package extract

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// host is the content.Host of one object's reader.
type host struct {
	*job
	obj  object
	lost faults
}

func (h *host) Check() error        { return h.check() }
func (h *host) Spend(n int64) error { return h.spend(n) }

func (h *host) Decode(data []byte, charset string) ([]byte, error) {
	if charset == "" {
		charset = declaredCharset(data)
	}
	return h.decode(data, charset)
}

func (h *host) Lose(part string, cause error) {
	failed, ok := errors.AsType[*Failed](explain(h.obj, cause))
	if !ok {
		failed = corrupt("part", cause)
	}
	h.lost.add(part, failed.Cause, failed.Fix)
}

func (h *host) Embed(name string, data []byte, charset string) (content.Content, error) {
	var out content.Builder
	inner := object{name: name, depth: h.obj.depth + 1, charset: charset, attached: true}.holding(data)
	err := h.readInside(h.obj, inner, func(doc Document) error {
		out.Append(doc.Content)
		return nil
	})
	if _, skipped := errors.AsType[*Skipped](err); skipped {
		err = nil
	}
	return out.Content(content.Properties{}), h.lost.blame("attachment "+quote(name), err)
}

// readInside reads a part of outer. A parser that crashes on it costs only that part.
func (j *job) readInside(outer, part object, emit emitFunc) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = crashed(p)
		}
	}()
	if err := j.screen(part); err != nil {
		return err
	}
	if err := j.enter(outer); err != nil {
		return err
	}
	return j.read(part, emit)
}

func crashed(cause any) *Failed {
	return &Failed{Cause: fmt.Sprintf("its parser crashed (%v)", cause), Fix: "check that the file opens elsewhere, and report it if so"}
}

// reader is a format's entry in the table.
type reader = func(*job, object, emitFunc) error

// oneDocument makes a reader of a function from a file to its content.
func oneDocument(read func([]byte, content.Host) (content.Content, error)) reader {
	return hosted(read, func(_ *job, _ object, found content.Content, emit emitFunc) error { return emitPage(found, emit) })
}

// spreadsheet makes a reader of a function from a file to its cells.
func spreadsheet(read func([]byte, content.Host) (content.Workbook, error)) reader {
	return hosted(read, (*job).readWorkbook)
}

// hosted emits what a function finds, and then reports the parts that it has lost.
func hosted[T any](read func([]byte, content.Host) (T, error), use func(*job, object, T, emitFunc) error) reader {
	return func(j *job, obj object, emit emitFunc) error {
		h := &host{job: j, obj: obj}
		found, err := read(obj.data, h)
		if err == nil {
			err = use(j, obj, found, emit)
		}
		if err == nil || errors.Is(err, content.ErrNoText) { // for which a lost part is the better reason
			return cmp.Or(h.lost.err(), err)
		}
		return err
	}
}
