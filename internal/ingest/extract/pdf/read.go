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

// ocrError carries an error of the caller's OCR past classify.
type ocrError struct{ error }

// Read returns the text of all pages. The timer does not run until the engine has
// started and has a slot for the file. If the file has text but also scanned pages,
// the content comes with a *ScansError.
func (e *Engine) Read(ctx context.Context, data []byte, timer *worktime.Timer, maxText int64) (content.Content, error) {
	return e.ReadScanned(ctx, data, timer, maxText, nil)
}

// ReadScanned is Read, but gives ocr a PNG of each page that has images and no text, or
// only a stamp on a scan. It returns ocr's errors as they are. The timer runs during ocr.
func (e *Engine) ReadScanned(ctx context.Context, data []byte, timer *worktime.Timer, maxText int64, ocr func(image []byte) ([]byte, error)) (content.Content, error) {
	var found content.Content
	var ocrErr error
	err := e.withInstance(ctx, timer, func(instance pdfium.Pdfium) (err error) {
		found, err = readDocument(instance, data, maxText, ocr)
		if failed, ok := errors.AsType[ocrError](err); ok {
			ocrErr = failed.error
		}
		return err
	})
	return found, cmp.Or(ocrErr, err)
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

func readDocument(instance pdfium.Pdfium, data []byte, maxText int64, ocr func([]byte) ([]byte, error)) (content.Content, error) {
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
	var scans []int
	for i := range pages.PageCount {
		p := page{engine: instance, ref: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}}
		text, unread, err := p.read(ocr)
		if _, ok := errors.AsType[ocrError](err); ok {
			return content.Content{}, err
		}
		if err != nil {
			return content.Content{}, fmt.Errorf("page %d: %w", i+1, classify(err))
		}
		if unread {
			scans = append(scans, i+1)
		}
		found.Pages = append(found.Pages, len(found.Text))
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
	if scans = withoutCovers(scans, pages.PageCount); len(scans) > 0 {
		return found, &ScansError{Pages: scans}
	}
	return found, nil
}

type page struct {
	engine        pdfium.Pdfium
	ref           requests.Page
	width, height float64 // in points, as the page is shown
}

// read returns the page's text, and whether it is a scan that stays unread.
func (p *page) read(ocr func([]byte) ([]byte, error)) (text string, unread bool, err error) {
	if text, err = pageText(p.engine, p.ref); err != nil {
		return "", false, err
	}
	letters := countLetters(text)
	if letters > maxStamp {
		return text, false, nil
	}
	size, err := p.engine.GetPageSize(&requests.GetPageSize{Page: p.ref})
	if err != nil {
		return "", false, err
	}
	p.width, p.height = size.Width, size.Height
	cover, err := p.imageCover()
	if err != nil || cover == 0 || letters > 0 && cover < scanCover {
		return text, false, err
	}
	if ocr == nil {
		isSlide := letters > 0 && p.width > p.height
		return text, cover >= scanCover && !isSlide, nil
	}
	image, err := p.render()
	if err != nil {
		return "", false, err
	}
	recognised, err := ocr(image)
	if err != nil {
		return "", false, ocrError{err}
	}
	if countLetters(string(recognised)) > letters {
		text = string(recognised)
	}
	return text, false, nil
}

func countLetters(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			n++
		}
	}
	return n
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
