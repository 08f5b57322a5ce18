package pdf

import (
	"cmp"
	"context"
	"errors"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/worktime"
)

// These errors are the file's fault. Any other is the engine's or the context's.
var (
	ErrEncrypted = errors.New("needs a password")
	ErrCorrupt   = errors.New("its structure cannot be read")
	ErrAborted   = errors.New("the engine gave up on it")
	ErrNoText    = errors.New("has no text")
	ErrTooLong   = errors.New("has too much text")
	ErrTooSlow   = errors.New("takes too long")
)

// File is what a PDF holds.
type File struct {
	content.Content

	// Attachments are left to the caller: one may be a PDF, and must not wait for a slot while this one holds it.
	Attachments []Attachment
}

// Read returns the text of all pages, of up to maxText bytes with the attachments. The
// timer does not run until the engine has started and has a slot for the file.
//
// ocr, if set, gets a PNG of each page that has images and no text, or only a stamp on a
// scan, and its errors are returned as they are. Without it, a file that has text but
// also scanned pages comes with a *ScansError. ErrNoText comes with the attachments.
func (e *Engine) Read(ctx context.Context, data []byte, timer *worktime.Timer, maxText int64, ocr func(image []byte) ([]byte, error)) (File, error) {
	var found File
	d := &document{ocr: ocr, room: maxText}
	err := e.withInstance(ctx, timer, func(instance pdfium.Pdfium) (err error) {
		d.engine = instance
		found, err = d.read(data)
		return err
	})
	return found, cmp.Or(d.ocrErr, err)
}

// withInstance kills the instance under work when the context or the timer ends.
func (e *Engine) withInstance(ctx context.Context, timer *worktime.Timer, work func(pdfium.Pdfium) error) (err error) {
	var instance pdfium.Pdfium
	err = timer.Exclude(func() error {
		instance, err = e.instance(ctx)
		return err
	})
	if err != nil {
		return err
	}
	timed, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(timer.Expired, cancel)()
	killed := make(chan struct{})
	stopKiller := context.AfterFunc(timed, func() {
		defer close(killed)
		_ = instance.Kill() // the interrupted call reports the outcome
	})
	defer func() {
		if stopKiller() {
			_ = instance.Close() // it is discarded even when closing its document fails
			return
		}
		<-killed
		err = cmp.Or(ctx.Err(), ErrTooSlow)
	}()
	return work(instance)
}

func classify(err error) error {
	switch {
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		return ErrEncrypted
	case errors.Is(err, pdfiumerrors.ErrFormat), errors.Is(err, pdfiumerrors.ErrFile),
		errors.Is(err, pdfiumerrors.ErrPage), errors.Is(err, pdfiumerrors.ErrUnknown):
		return ErrCorrupt
	}
	return ErrAborted // a trap, nearly always for lack of memory; its text is a stack trace
}
