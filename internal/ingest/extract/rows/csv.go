package rows

import (
	"bufio"
	"encoding/csv"
	"errors"
	"strings"
	"unicode"
)

// FromCSV picks the separator that gives the most regular table under a header
// that has a wanted column, if any is wanted. Text without rows has no header.
func FromCSV(text string, wanted Wanted) (Table, error) {
	layout := layoutOf(text, 1)
	reader, separators := layout.csvReader(text, 1), ",\t;|"
	if first, rest, _ := strings.Cut(text, "\n"); len(first) == len("sep=;") && strings.EqualFold(first[:4], "sep=") {
		reader.rest, reader.line, separators = rest, 2, first[4:] // Excel's hint
	}
	var best Table
	for _, separator := range separators {
		reader.separator = separator
		t := tableOf(reader.records, wanted, 2)
		if t.regular > best.regular || t.regular == best.regular && len(t.Header) > len(best.Header) {
			best, layout.Separator = t, separator
		}
	}
	// A list with commas in its text is one column under a header without any.
	reader.separator = noSeparator
	if list := tableOf(reader.records, wanted, 1); best.Header == nil || list.Header != nil && list.Line < best.Line && best.regular < 2 {
		best, layout.Separator = list, noSeparator
	}
	if first, hasRows := reader.next(); best.Header == nil && hasRows {
		if len(wanted.Any) > 0 {
			if guessed, err := FromCSV(text, Wanted{}); err == nil {
				first.cells = guessed.Header
			}
		}
		return Table{}, NoColumn(strings.Join(wanted.Any, ","), first.cells)
	}
	best.Layout, layout.Header = layout, best.Header
	return best, nil
}

// LooksLikeCSV reports whether text starts with a regular table that has a wanted column.
func LooksLikeCSV(text string, wanted Wanted) bool {
	t, _ := FromCSV(text[:min(len(text), sampleBytes)], wanted)
	return len(t.Header) > 1 && t.Line == 1 && t.regular > 1 && t.irregular*10 <= t.regular
}

// csvReader splits delimited text into records. A copy keeps its own place.
type csvReader struct {
	rest      string
	line      int // that rest starts on
	separator rune
	buffer    *bufio.Reader // spares each record one of its own
	layout    *Layout       // is told of whatever depends on where the text ends
}

func (l *Layout) csvReader(text string, line int) csvReader {
	return csvReader{rest: text, line: line, separator: l.Separator, buffer: bufio.NewReader(nil), layout: l}
}

// noSeparator reads each line as one cell, since clean text has no byte-order mark.
const noSeparator = '\uFEFF'

// record is a line of delimited text, or a sheet's row.
type record struct {
	line      int
	size      int // in bytes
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

// records may be ranged over more than once.
func (r csvReader) records(yield func(record) bool) {
	for rec, ok := r.next(); ok; rec, ok = r.next() {
		if !yield(rec) {
			return
		}
	}
	if r.layout.Header == nil { // the sample that is to find it has come up short
		r.layout.unsettled = true
	}
}

// next returns the next record that has a value. Its cells are trimmed.
func (r *csvReader) next() (record, bool) {
	for r.rest != "" {
		rec, size := r.read()
		r.line += strings.Count(r.rest[:size], "\n")
		r.rest, rec.size = r.rest[size:], size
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
	if !strings.Contains(line, `"`) { // most need no parser
		return record{line: r.line, cells: strings.Split(line, string(r.separator))}, len(line)
	}
	cells, size, err := r.parse(r.rest, false)
	if err != nil && size == len(r.rest) { // a later line may close the quote
		r.layout.unsettled = true
	}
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

// isCodeFence spots the lines around data that was copied from a chat or a README.
func isCodeFence(line string) bool {
	return strings.HasPrefix(line, "```") && len(line) < 16 && !strings.ContainsAny(line, ",;\t|")
}
