package pdf

import (
	"cmp"
	"math"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/termflow/termflow/internal/ingest/extract/pdf/layout"
)

// page is one page of an open document.
type page struct {
	engine        pdfium.Pdfium
	ref           requests.Page
	width, height float64 // in points, as the page is shown
}

// text returns the lines that are drawn on the page.
func (p *page) text() (layout.Page, error) {
	t, chars, err := p.loadText()
	if err != nil {
		return layout.Page{}, err
	}
	if t.turns != 0 {
		if t, chars, err = p.reloadUpright(t); err != nil {
			return layout.Page{}, err
		}
	}
	bounds, err := p.engine.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: p.ref})
	if err != nil {
		return layout.Page{}, err
	}
	found := layout.Page{Box: t.upright(bounds.Rect), Lines: layout.Lines(chars, t)}
	return found, t.close()
}

func (p *page) loadText() (*textPage, []rune, error) {
	loaded, err := p.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.ref})
	if err != nil {
		return nil, nil, err
	}
	t := &textPage{engine: p.engine, ref: loaded.TextPage}
	chars, err := t.chars()
	if err != nil {
		return nil, nil, err
	}
	return t, chars, t.findDirection(chars)
}

// reloadUpright turns the page for a moment, since PDFium takes lines
// that are shown sideways for parts of one row, and may reverse them.
func (p *page) reloadUpright(sideways *textPage) (*textPage, []rune, error) {
	shown, err := p.engine.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: p.ref})
	if err = cmp.Or(err, sideways.close()); err != nil {
		return nil, nil, err
	}
	if _, err := p.engine.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{Page: p.ref, Rotate: enums.FPDF_PAGE_ROTATION(-sideways.turns & 3)}); err != nil {
		return nil, nil, err
	}
	t, chars, err := p.loadText()
	if err != nil {
		return nil, nil, err
	}
	_, err = p.engine.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{Page: p.ref, Rotate: shown.PageRotation})
	return t, chars, err
}

// textPage is PDFium's list of a page's characters. It implements layout.Geometry.
type textPage struct {
	engine pdfium.Pdfium
	ref    references.FPDF_TEXTPAGE
	turns  int   // clockwise quarters, by which most of the text is rotated
	err    error // the first that layout could not be told
}

func (t *textPage) close() error {
	_, err := t.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: t.ref})
	return cmp.Or(t.err, err)
}

// chars returns a character for each index, or 0 where there is none.
func (t *textPage) chars() ([]rune, error) {
	counted, err := t.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.ref})
	if err != nil || counted.Count <= 0 {
		return nil, err
	}
	got, err := t.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: t.ref, Count: counted.Count})
	if err != nil {
		return nil, err
	}
	if chars := []rune(got.Text); len(chars) == counted.Count {
		return chars, nil
	}
	// The text leaves out some characters, and so does not tell the indexes of the others.
	chars := make([]rune, counted.Count)
	for i := range chars {
		if chars[i], err = t.char(i); err != nil {
			return nil, err
		}
		if i > 0 && utf16.IsSurrogate(chars[i-1]) && utf16.IsSurrogate(chars[i]) {
			chars[i-1], chars[i] = utf16.DecodeRune(chars[i-1], chars[i]), 0
		}
	}
	return chars, nil
}

func (t *textPage) char(index int) (rune, error) {
	got, err := t.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.ref, Index: index})
	if err != nil {
		return 0, err
	}
	const perhapsHyphen = 2
	if got.Unicode != perhapsHyphen {
		return rune(got.Unicode), nil
	}
	hyphen, err := t.engine.FPDFText_IsHyphen(&requests.FPDFText_IsHyphen{TextPage: t.ref, Index: index})
	if err != nil || !hyphen.IsHyphen {
		return 0, err
	}
	return layout.LineEndHyphen, nil
}

// findDirection lets a few letters vote, since a stamp or an axis label may run another way.
func (t *textPage) findDirection(chars []rune) error {
	const voters = 7
	var votes [4]int
	for i := 0; i < len(chars); i++ {
		if !unicode.IsLetter(chars[i]) {
			continue
		}
		got, err := t.engine.FPDFText_GetCharAngle(&requests.FPDFText_GetCharAngle{TextPage: t.ref, Index: i})
		if err != nil {
			return err
		}
		turns := int(math.Round(float64(got.CharAngle)/(math.Pi/2))) & 3
		if votes[turns]++; votes[turns] > votes[t.turns] {
			t.turns = turns
		}
		i += len(chars) / voters
	}
	return nil
}

// upright turns a rectangle so that the text runs from left to right.
func (t *textPage) upright(r structs.FPDF_FS_RECTF) layout.Box {
	box := layout.Box{Left: float64(r.Left), Bottom: float64(r.Bottom), Right: float64(r.Right), Top: float64(r.Top)}
	for range t.turns {
		box = layout.Box{Left: -box.Top, Bottom: box.Left, Right: -box.Bottom, Top: box.Right}
	}
	return box
}

func (t *textPage) Box(index int) layout.Box {
	if t.err != nil {
		return layout.Box{}
	}
	got, err := t.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.ref, Index: index})
	t.err = err
	if err != nil {
		return layout.Box{}
	}
	return t.upright(got.Rect)
}

func (t *textPage) Baseline(index int) float64 {
	if t.err != nil {
		return 0
	}
	got, err := t.engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: t.ref, Index: index})
	t.err = err
	if err != nil {
		return 0
	}
	x, y := float32(got.X), float32(got.Y)
	return t.upright(structs.FPDF_FS_RECTF{Left: x, Right: x, Bottom: y, Top: y}).Bottom
}

func (t *textPage) OneRun(first, last int) bool {
	if t.err != nil {
		return true
	}
	got, err := t.engine.FPDFText_CountRects(&requests.FPDFText_CountRects{TextPage: t.ref, StartIndex: first, Count: last - first + 1})
	t.err = err
	return err != nil || got.Count == 1
}
