package extract

import (
	"bufio"
	"encoding/csv"
	"errors"
	"strings"
	"unicode"
)

// csvReader splits delimited text into records. A copy keeps its own place.
type csvReader struct {
	rest      string
	line      int // that rest starts on
	separator rune
	buffer    *bufio.Reader // spares each record one of its own
}

// noSeparator reads each line as one cell, since clean text has no byte-order mark.
const noSeparator = '\uFEFF'

type record struct {
	line      int
	cells     []string
	misquoted bool // a quote opens a cell, and none closes it before a separator
	open      bool // the file ends inside that cell
}

// filled is the number of cells up to the last that has a value.
func (r record) filled() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// next returns the next record that has a value. Its cells are trimmed.
func (r *csvReader) next() (record, bool) {
	for r.rest != "" {
		rec, size := r.read()
		r.line += strings.Count(r.rest[:size], "\n")
		r.rest = r.rest[size:]
		for i, cell := range rec.cells {
			rec.cells[i] = strings.TrimSpace(cell)
		}
		if n := rec.filled(); n > 1 || n == 1 && !isCodeFence(rec.cells[0]) && rec.cells[0] != "\x1a" {
			return rec, true
		}
	}
	return record{}, false
}

// read takes a record that breaks the rules of quoting to be one line, since
// LazyQuotes on the whole text would let it swallow the rows after it in silence.
func (r *csvReader) read() (rec record, size int) {
	line, _, _ := strings.Cut(r.rest, "\n")
	if line == "" {
		return record{}, 1
	}
	cells, size, err := r.parse(r.rest, false)
	switch {
	case err == nil:
		return record{line: r.line, cells: cells}, size
	case r.separator == '\t': // where a quote is most often just a character
		return record{line: r.line, cells: strings.Split(line, "\t")}, len(line)
	}
	rec = r.readMisquoted(line)
	// Far from the end, a stray quote is likelier than a cell in the making.
	rec.open = rec.misquoted && size == len(r.rest) && size < sampleBytes
	return rec, len(line)
}

// readMisquoted allows a quote that is escaped with a backslash, as some
// databases do, or followed by a space, or inside a cell that starts without one.
func (r *csvReader) readMisquoted(line string) record {
	separator := string(r.separator)
	line = strings.ReplaceAll(strings.TrimRight(line, " "), `\"`, `""`)
	line = strings.ReplaceAll(line, `" `+separator, `"`+separator) + "\n"
	cells, _, err := r.parse(line, false)
	if errors.Is(err, csv.ErrBareQuote) {
		cells, _, err = r.parse(line, true)
	}
	if err != nil || strings.HasSuffix(cells[len(cells)-1], "\n") { // an open cell takes the line's end
		return record{line: r.line, cells: strings.Split(line, separator), misquoted: true}
	}
	return record{line: r.line, cells: cells}
}

func (r *csvReader) parse(text string, lazyQuotes bool) (cells []string, size int, err error) {
	r.buffer.Reset(strings.NewReader(text))
	parser := csv.NewReader(r.buffer)
	parser.Comma = r.separator
	parser.LazyQuotes = lazyQuotes
	parser.TrimLeadingSpace = !unicode.IsSpace(r.separator)
	cells, err = parser.Read()
	return cells, int(parser.InputOffset()), err
}
