package pdf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"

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

// Read returns the text of all pages, with a blank line after each. The timer
// does not run until the engine has started and has a slot for the file.
func (e *Engine) Read(ctx context.Context, data []byte, timer *worktime.Timer, maxText int64) (_ content.Content, err error) {
	var instance pdfium.Pdfium
	err = timer.Exclude(func() error {
		instance, err = e.instance(ctx)
		return err
	})
	if err != nil {
		return content.Content{}, err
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
	return readDocument(instance, data, maxText)
}

func readDocument(instance pdfium.Pdfium, data []byte, maxText int64) (content.Content, error) {
	// Through a reader, images that make up most of a large file are never copied.
	opened, err := instance.OpenDocument(&requests.OpenDocument{FileReader: bytes.NewReader(data), FileReaderSize: int64(len(data))})
	if err != nil {
		return content.Content{}, classify(err)
	}
	pages, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return content.Content{}, classify(err)
	}
	var found content.Content
	for i := range pages.PageCount {
		text, err := pageText(instance, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}})
		if err != nil {
			return content.Content{}, fmt.Errorf("page %d: %w", i+1, classify(err))
		}
		found.Text = append(found.Text, strings.Map(visible, text)+"\n\n"...)
		if int64(len(found.Text)) > maxText {
			return content.Content{}, ErrTooLong
		}
	}
	if !bytes.ContainsFunc(found.Text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return content.Content{}, ErrNoText
	}
	// A file without readable metadata simply has no title.
	title, err := instance.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: "Title"})
	if err == nil && !strings.EqualFold(title.Value, "untitled") {
		found.Title = title.Value
	}
	return found, nil
}

// pageText takes a page at once. The library's GetPageText calls into the module for every character.
func pageText(instance pdfium.Pdfium, page requests.Page) (string, error) {
	loaded, err := instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	chars, err := instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	var text string
	if chars.Count > 0 {
		got, err := instance.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
		if err != nil {
			return "", err
		}
		text = got.Text
	}
	_, err = instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return text, err
}

// visible is for strings.Map.
func visible(r rune) rune {
	switch {
	case r == '\r', r == '\x02', r == '\uFFFE': // PDFium puts the last two for a hyphen that broke a word over two lines
		return -1
	case r < ' ' && r != '\n':
		return ' '
	}
	return r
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
