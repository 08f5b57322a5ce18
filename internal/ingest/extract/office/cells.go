package office

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// cellReader reads the cells of an XLSX sheet. It believes neither the sheet's
// stated dimensions nor that cells have references.
type cellReader struct {
	*xlsx
	rows         []content.Row
	lacksStrings bool

	row         int
	cells       []content.Cell // of this row so far
	column      int
	kind, style string
	text        cellText

	visitCell visitor // bound once, as a sheet has millions of cells
	endCell   func()
}

func newCellReader(x *xlsx) *cellReader {
	r := &cellReader{xlsx: x}
	r.visitCell, r.endCell = r.text.visit, r.addCell
	return r
}

func (r *cellReader) visit(n *node) {
	switch n.Name {
	case "row":
		r.row++
		if number, err := strconv.ParseInt(n.Attribute("r"), 10, 32); err == nil && number > 0 {
			r.row = int(number)
		}
		r.column = -1
		n.atEnd(r.addRow)
	case "c":
		r.column++
		if column, row, ok := parseReference(n.Attribute("r")); ok {
			r.column = column
			if len(r.cells) == 0 {
				r.row = cmp.Or(row, r.row)
			}
		}
		r.kind, r.style = n.Attribute("t"), n.Attribute("s")
		n.with(r.visitCell)
		n.atEnd(r.endCell)
	}
}

func (r *cellReader) addRow() {
	if len(r.cells) > 0 {
		r.rows = append(r.rows, content.Row{Number: r.row, Cells: slices.Clone(r.cells)})
		r.cells = r.cells[:0]
	}
}

func (r *cellReader) addCell() {
	if text := r.value(r.text.take()); strings.TrimSpace(text) != "" {
		r.cells = append(r.cells, content.Cell{Column: r.column, Text: text})
	}
}

func (r *cellReader) value(stored string) string {
	trimmed := strings.TrimSpace(stored)
	if trimmed == "" {
		return ""
	}
	switch r.kind {
	case "s":
		if i, err := strconv.Atoi(trimmed); err == nil && i >= 0 && i < len(r.strings) {
			return r.strings[i]
		}
		r.lacksStrings = true
		return ""
	case "b":
		return formatBoolean(trimmed)
	case "d":
		return formatDate(trimmed)
	case "e": // #REF! and its kind say that there is no value
		return ""
	case "", "n":
		var format content.NumberFormat
		if i, _ := strconv.Atoi(r.style); i >= 0 && i < len(r.formats) {
			format = r.formats[i]
		}
		if number, ok := format.FormatStored(trimmed, r.from1904); ok {
			return number
		}
	}
	return stored
}

// parseReference reads one such as "AB12". The row is 0 if it is left out.
func parseReference(reference string) (column, row int, ok bool) {
	const maxLetters = 3
	letters := strings.TrimRight(reference, "0123456789")
	if letters == "" || len(letters) > maxLetters {
		return 0, 0, false
	}
	for _, letter := range strings.ToUpper(letters) {
		if letter < 'A' || letter > 'Z' {
			return 0, 0, false
		}
		column = column*26 + int(letter-'A') + 1
	}
	number, _ := strconv.ParseInt(reference[len(letters):], 10, 32)
	return column - 1, int(number), true
}

// inOrder mends a sheet whose writer has stored its cells as they were filled.
func inOrder(rows []content.Row) []content.Row {
	slices.SortStableFunc(rows, func(a, b content.Row) int { return a.Number - b.Number })
	merged := rows[:0]
	for _, row := range rows {
		if last := len(merged) - 1; last >= 0 && merged[last].Number == row.Number {
			merged[last].Cells = append(merged[last].Cells, row.Cells...)
		} else {
			merged = append(merged, row)
		}
	}
	for _, row := range merged {
		slices.SortStableFunc(row.Cells, func(a, b content.Cell) int { return a.Column - b.Column })
	}
	return merged
}

// cellText gathers a value, or the runs of a string without their phonetic guides.
type cellText struct{ text []byte }

func (c *cellText) visit(n *node) {
	switch {
	case n.Name == "rPh":
		n.skip()
	case n.Name == "is": // some writers store the value too
		c.text = c.text[:0]
	case n.isText() && (n.parent() == "t" || n.parent() == "v"):
		c.text = append(c.text, n.Text...)
	}
}

func (c *cellText) take() string {
	text := unescapeCell(string(c.text))
	c.text = c.text[:0]
	return text
}

var cellEscapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:_x[[:xdigit:]]{4}_)+`) })

// unescapeCell decodes the _xHHHH_ in which Excel writes what XML cannot hold.
func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return cellEscapes().ReplaceAllStringFunc(text, func(escapes string) string {
		var units []uint16
		for ; escapes != ""; escapes = escapes[len("_xHHHH_"):] {
			unit, _ := strconv.ParseUint(escapes[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func formatBoolean(value string) string {
	if isTrue(strings.ToLower(value)) {
		return "TRUE"
	}
	return "FALSE"
}

// formatDate writes an ISO 8601 date as content.FormatNumber does a serial one.
func formatDate(value string) string {
	t, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(value, "Z"))
	if err != nil {
		return value
	}
	return strings.TrimSuffix(t.Round(time.Second).Format(time.DateTime), " 00:00:00")
}
