package legacy

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

type sheet struct {
	name  string
	cells []cell
	rest  content.Builder
	// formula is the last cell with a formula. If its result is a string, that follows in a record of its own.
	formula block
}

type cell struct {
	row, column uint16
	text        string
}

func (w *workbook) readInSheet(r record) {
	if w.sheet == nil {
		return
	}
	switch w.open[len(w.open)-1] {
	case substreamChart:
		if r.id == recLabel { // a copy of a cell, which may be in another workbook
			writeParagraphs(&w.sheet.rest, w.text(r, 6, 2), true)
		}
	case substreamGraph:
		w.readGraphCell(r)
	default:
		w.readCell(r)
	}
	w.readRest(r)
}

// readCell takes the records that begin with a cell's row, column and style.
func (w *workbook) readCell(r record) {
	const isString, isBoolean, noNumber = 0, 1, 0xFFFF
	row, column, style, s := r.u16(0), r.u16(2), r.u16(4), w.sheet
	switch r.id {
	case recLabelSST:
		if i := r.u32(6); i >= 0 && i < len(w.strings) {
			s.add(row, column, w.strings[i])
		}
	case recLabel, recRString:
		s.add(row, column, cellText(w.text(r, 6, 2)))
	case recNumber:
		s.add(row, column, w.numberText(math.Float64frombits(r.number(6, 8)), style))
	case recRK, recMulRK:
		for rest := r.from(4); len(rest) >= 6; rest, column = rest[6:], column+1 {
			s.add(row, column, w.numberText(rkNumber(uint32(rest.u32(2))), rest.u16(0)))
		}
	case recBoolErr:
		if r.u8(7) == 0 { // an error such as #N/A is no text
			s.add(row, column, booleanText(r.u8(6)))
		}
	case recFormula, recFormula3, recFormula4:
		switch {
		case r.u16(12) != noNumber:
			s.add(row, column, w.numberText(math.Float64frombits(r.number(6, 8)), style))
		case r.u8(6) == isBoolean:
			s.add(row, column, booleanText(r.u8(8)))
		case r.u8(6) == isString:
			s.formula = r.block
		}
	case recString:
		if s.formula != nil {
			s.add(s.formula.u16(0), s.formula.u16(2), cellText(w.text(r, 0, 2)))
			s.formula = nil
		}
	}
}

// readGraphCell reads the data sheet of Microsoft Graph, which draws the charts in Word and PowerPoint ([MS-OGRAPH]).
func (w *workbook) readGraphCell(r record) {
	const recGraphNumber, recGraphLabel = 3, 4
	switch r.id {
	case recGraphLabel:
		w.sheet.add(r.u16(0), r.u16(2), cellText(w.text(r, 7, 1)))
	case recGraphNumber:
		w.sheet.add(r.u16(0), r.u16(2), w.numberFormat(r.u16(5)).Format(math.Float64frombits(r.number(7, 8)), w.from1904))
	}
}

func (w *workbook) numberText(value float64, style int) string {
	var format content.NumberFormat
	if style < len(w.styles) {
		format = w.numberFormat(w.styles[style])
	}
	return format.Format(value, w.from1904)
}

func (w *workbook) numberFormat(id int) content.NumberFormat {
	if _, known := w.formats[id]; !known {
		w.addFormat(id, nil)
	}
	return w.formats[id]
}

// rkNumber unpacks 30 bits that are an integer or the top of a float, and may count hundredths.
func rkNumber(rk uint32) float64 {
	const inHundredths, isInteger = 1, 2
	value := math.Float64frombits(uint64(rk&^3) << 32)
	if rk&isInteger != 0 {
		value = float64(int32(rk) >> 2)
	}
	if rk&inHundredths != 0 {
		return value / 100
	}
	return value
}

func booleanText(value int) string {
	if value == 0 {
		return "FALSE"
	}
	return "TRUE"
}

func cellText(text []byte) string { return string(bytes.TrimSpace(bytes.TrimRight(text, "\x00"))) }

func (s *sheet) add(row, column int, text string) {
	if text != "" {
		s.cells = append(s.cells, cell{uint16(row), uint16(column), text})
	}
}

// rows puts the cells in order. Of two in one place, the later counts.
func (s *sheet) rows() []content.Row {
	byPlace := func(a, b cell) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) }
	slices.SortStableFunc(s.cells, byPlace)
	var rows []content.Row
	cells, rowStart := make([]content.Cell, 0, len(s.cells)), 0
	for i, c := range s.cells {
		isLast := i+1 == len(s.cells)
		if !isLast && byPlace(c, s.cells[i+1]) == 0 {
			continue
		}
		cells = append(cells, content.Cell{Column: int(c.column), Text: c.text})
		if isLast || s.cells[i+1].row != c.row {
			rows = append(rows, content.Row{Number: int(c.row) + 1, Cells: slices.Clip(cells[rowStart:])})
			rowStart = len(cells)
		}
	}
	return rows
}

// readRest takes the records with text outside the cells.
func (w *workbook) readRest(r record) {
	out := &w.sheet.rest
	switch r.id {
	case recTxO: // a text box or a comment, whose text begins in the next part
		if length := r.u16(10); length > 0 {
			r.block = nil
			writeParagraphs(out, r.unicodeString(length), false)
		}
	case recNote:
		if !w.biff8 {
			writeParagraphs(out, w.text(r, 4, 2), false)
		}
	case recSeriesText:
		writeParagraphs(out, w.text(r, 2, 1), false)
	case recHeader, recFooter:
		writeParagraphs(out, headerText(w.text(r, 0, w.lengthSize())), true)
	case recHeaderFooter: // those of even pages, and of the first
		for r.skip(38); r.advance(); {
			writeParagraphs(out, headerText(r.unicodeString(r.next(2))), true)
		}
	case recObj:
		w.readObj(r.block)
	}
}

// readObj notes the storage of a drawn object, which is named after the formula in one of its parts.
func (w *workbook) readObj(parts block) {
	const ftPictFmla, picture = 9, 8
	w.hasPictures = w.hasPictures || parts.u16(4) == picture
	for ; w.biff8 && len(parts) > 0; parts = parts.from(4 + parts.u16(2)) {
		if parts.u16(0) == ftPictFmla {
			w.objects[fmt.Sprintf("MBD%08X", parts.u32(6+parts.u16(4)))] = w.sheet
		}
	}
}

// headerCode matches a font, a size, a colour, or one letter for a style, a section or a field.
var headerCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&(?:"[^"]*"|\d+|K[[:xdigit:]]{2}[[:xdigit:]+-][[:xdigit:]]{3}|[A-Za-z&])`)
})

// headerText takes the codes out of a print header or footer.
func headerText(text []byte) []byte {
	return headerCode().ReplaceAllFunc(text, func(code []byte) []byte {
		switch code[1] {
		case '&':
			return code[1:]
		case 'L', 'C', 'R':
			return []byte{'\t'}
		case 'P', 'N', 'D', 'T', 'A', 'F', 'Z', 'G':
			return []byte{' '}
		}
		return nil
	})
}
