package pdf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/pdf/layout"
)

// lineSize is the memory that a line takes besides its text, until all pages are read.
const lineSize = 48

// document is an open file.
type document struct {
	engine pdfium.Pdfium
	ref    references.FPDF_DOCUMENT
	form   references.FPDF_FORMHANDLE // empty until a field is met
	ocr    func(image []byte) ([]byte, error)

	room   int64 // for more text
	scans  []int // the numbers of the scanned pages that stay unread
	ocrErr error
}

func (d *document) read(data []byte) (File, error) {
	// Through a reader, images that make up most of a large file are never copied.
	opened, err := d.engine.OpenDocument(&requests.OpenDocument{FileReader: bytes.NewReader(data), FileReaderSize: int64(len(data))})
	if err != nil {
		return File{}, classify(err)
	}
	d.ref = opened.Document
	defer d.closeForm()
	counted, err := d.engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: d.ref})
	if err != nil {
		return File{}, classify(err)
	}
	var pages []layout.Page
	for i := range counted.PageCount {
		page, err := d.readPage(i)
		if errors.Is(err, ErrTooLong) {
			return File{}, err
		}
		if err != nil {
			return File{}, fmt.Errorf("page %d: %w", i+1, classify(err))
		}
		pages = append(pages, page)
	}
	found := File{layout.Assemble(pages, d.properties()), d.attachments()}
	if !bytes.ContainsFunc(found.Text, isLetterOrDigit) {
		return found, ErrNoText
	}
	if scans := withoutCovers(d.scans, len(pages)); len(scans) > 0 {
		return found, &ScansError{Pages: scans}
	}
	return found, nil
}

func (d *document) readPage(index int) (layout.Page, error) {
	p := &page{engine: d.engine, ref: requests.Page{ByIndex: &requests.PageByIndex{Document: d.ref, Index: index}}}
	found, err := p.text()
	if err != nil {
		return found, err
	}
	if countLetters(found) <= maxStamp {
		if found, err = d.readScan(p, found); err != nil {
			return found, err
		}
	}
	for _, line := range found.Lines {
		if err := d.spend(len(line.Text) + lineSize); err != nil {
			return found, err
		}
	}
	found.Notes, err = d.notes(p.ref)
	return found, err
}

func (d *document) spend(size int) error {
	d.room -= int64(size)
	if d.room < 0 {
		return ErrTooLong
	}
	return nil
}

// countLetters counts no further than the line that passes maxStamp.
func countLetters(page layout.Page) (n int) {
	for i := 0; i < len(page.Lines) && n <= maxStamp; i++ {
		for _, r := range page.Lines[i].Text {
			if isLetterOrDigit(r) {
				n++
			}
		}
	}
	return n
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// properties leaves out what cannot be read.
func (d *document) properties() content.Properties {
	get := func(tag string) string {
		got, err := d.engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: d.ref, Tag: tag})
		if err != nil {
			return ""
		}
		return got.Value
	}
	return content.Properties{Title: get("Title"), Author: get("Author"), Time: cmp.Or(parseDate(get("ModDate")), parseDate(get("CreationDate")))}
}

// parseDate reads a date such as D:20240131093000+01'00', which may end after
// any field. One without an offset is in UTC, and one that is no date is zero.
func parseDate(date string) time.Time {
	if t, err := time.Parse(time.RFC3339, date); err == nil {
		return t
	}
	const fields = "20060102150405"
	date = strings.NewReplacer("D:", "", "'", "", ":", "", " ", "").Replace(date)
	offset := strings.TrimLeft(date, "0123456789")
	digits := date[:len(date)-len(offset)]
	if len(digits) < len("2006") || len(digits) > len(fields) {
		return time.Time{}
	}
	if offset != "" && offset[0] != 'Z' && len(digits) < len("2006010215") {
		return time.Time{} // written in some other way, of which the digits are only a part
	}
	for _, zone := range []string{"-0700", "-07"} {
		if t, err := time.Parse(fields[:len(digits)]+zone, date); err == nil {
			return t
		}
	}
	t, _ := time.Parse(fields[:len(digits)], digits) // zero on an error
	return t
}
