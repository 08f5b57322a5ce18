package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// maxColumns is four times what a sheet can have.
const maxColumns = 1 << 16

// ods reads the cells of a spreadsheet, and leaves shapes and comments to odf.
type ods struct {
	*odf
	sheets []content.Sheet

	rows        []content.Row
	cells       []content.Cell
	row, column int // how many have been passed
	text        []byte
}

// ODS reads an OpenDocument spreadsheet.
func ODS(archive *unzip.Archive, host content.Host) (content.Workbook, error) {
	s := &ods{odf: openODF(archive, host)}
	s.scan(odfContent, func(n *node) {
		switch n.Name {
		case "automatic-styles":
			n.with(s.visitStyles)
		case "tracked-changes", "dde-links":
			n.skip()
		case "table":
			s.sheet(n)
		}
	})
	return s.workbook(content.Workbook{Properties: s.properties("meta.xml"), Sheets: s.sheets})
}

func (s *ods) sheet(n *node) {
	name, master := n.Attribute("*:name"), s.styles[n.Attribute("*:style-name")].master
	s.flow, s.rows, s.row = &flow{}, nil, 0
	n.with(s.visitSheet)
	n.atEnd(func() {
		s.placeMaster(master)
		s.afford(1, contentSize)
		s.sheets = append(s.sheets, content.Sheet{Name: name, Rows: s.rows, Rest: s.content(content.Properties{})})
	})
}

func (s *ods) visitSheet(n *node) {
	switch n.Name {
	case "table-row":
		repeats := count(n.Attribute("*:number-rows-repeated"))
		s.cells, s.column = s.cells[:0], 0
		n.atEnd(func() { s.addRows(repeats) })
	case "table-cell", "covered-table-cell":
		s.readCell(n)
	case "shapes", "forms":
		s.leave(n)
	}
}

// leave hands an element to odf, whose text is the rest of the sheet.
func (s *ods) leave(n *node) {
	n.with(s.visit)
	n.atEnd(s.beginFloat())
	s.visit(n)
}

func (s *ods) readCell(n *node) {
	repeats := count(n.Attribute("*:number-columns-repeated"))
	value, stated, isFormula := typedValue(n), n.Attribute("*:string-value"), n.Attribute("*:formula") != ""
	s.text = s.text[:0]
	n.with(s.visitCell)
	n.atEnd(func() {
		shown := strings.TrimPrefix(string(s.text), "\n")
		if isFormula && stated == "" && (strings.HasPrefix(shown, "#") || strings.HasPrefix(shown, "Err:")) {
			value, shown = "", "" // #REF! and its kind say that there is no value
		}
		s.addCells(cmp.Or(withShownZeros(value, shown), shown, stated), repeats)
	})
}

// withShownZeros gives a number the zeros that its cell pads it with, as in 007 and 1,50.
func withShownZeros(value, shown string) string {
	padded := strings.Replace(shown, ",", ".", 1)
	if value != "" && len(padded) > len(value) && withoutZeros(padded) == withoutZeros(value) {
		return padded
	}
	return value
}

func withoutZeros(number string) string {
	unsigned := strings.TrimPrefix(number, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	return number[:len(number)-len(unsigned)] + strings.TrimLeft(whole, "0") + "." + strings.TrimRight(fraction, "0")
}

// visitCell keeps the lines and spaces of a cell's paragraphs.
func (s *ods) visitCell(n *node) {
	inParagraph := n.parent() != "table-cell" && n.parent() != "covered-table-cell"
	switch {
	case n.Name == "p", n.Name == "h", n.Name == "line-break":
		s.text = append(s.text, '\n')
	case n.isText():
		if inParagraph {
			s.text = append(s.text, n.Text...)
		}
	case !inParagraph, n.Name == "annotation", n.Name == "frame":
		s.leave(n)
	case n.Name == "s":
		if spaces := count(n.Attribute("*:c")); s.afford(spaces-1, 1) {
			s.text = append(s.text, strings.Repeat(" ", spaces)...)
		}
	case n.Name == "tab":
		s.text = append(s.text, '\t')
	case n.Name == "ruby-text":
		n.skip()
	}
}

func (s *ods) addCells(text string, repeats int) {
	switch {
	case strings.TrimSpace(text) == "":
	case s.column+repeats > maxColumns:
		s.fail(content.Damaged("row %d has more than %d columns", s.row+1, maxColumns))
	case s.afford(repeats-1, cellSize+len(text)):
		for i := range repeats {
			s.cells = append(s.cells, content.Cell{Column: s.column + i, Text: text})
		}
	}
	s.column += repeats
}

func (s *ods) addRows(repeats int) {
	size := rowSize
	for _, cell := range s.cells {
		size += cellSize + len(cell.Text)
	}
	if len(s.cells) > 0 && s.afford(repeats-1, size) {
		cells := slices.Clip(slices.Clone(s.cells))
		s.rows = slices.Grow(s.rows, repeats)
		for i := range repeats {
			s.rows = append(s.rows, content.Row{Number: s.row + i + 1, Cells: cells})
		}
	}
	s.cells = s.cells[:0]
	s.row += repeats
}

// count reads how often something is repeated. No sheet has more rows than fit 26 bits.
func count(value string) int {
	if value == "" {
		return 1
	}
	n, _ := strconv.ParseUint(value, 10, 26)
	return max(int(n), 1)
}

// typedValue is empty for a cell of text. What any other shows is in its author's locale.
func typedValue(n *node) string {
	switch n.Attribute("*:value-type") {
	case "float", "currency":
		number, _ := content.NumberFormat{}.FormatStored(n.Attribute("*:value"), false)
		return number
	case "percentage":
		if number, err := strconv.ParseFloat(n.Attribute("*:value"), 64); err == nil {
			return content.FormatNumber(number, content.Percent, false)
		}
	case "date":
		return formatDate(n.Attribute("*:date-value"))
	case "time": // such as PT09H30M00S
		d, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(n.Attribute("*:time-value"), "PT")))
		if days := d.Hours() / 24; err == nil && days >= 0 && days < 1 {
			return content.FormatNumber(days, content.Date, false)
		}
	case "boolean":
		return formatBoolean(n.Attribute("*:boolean-value"))
	}
	return ""
}
