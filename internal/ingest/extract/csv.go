package extract

import "strings"

// csvReader splits delimited text into records. encoding/csv either refuses
// the stray quotes of ordinary exports or, with LazyQuotes, lets one swallow
// the rows after it without a word.
type csvReader struct {
	rest      string
	line      int // that rest starts on
	separator byte
}

// noSeparator reads each line as one cell.
const noSeparator = '\n'

type record struct {
	line     int
	cells    []string
	unclosed bool // a quote opened a cell and never closed it
	open     bool // nor is there any quote after it, so the rest of the file may be that cell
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
		rec := record{line: r.line}
		for more := true; more; {
			var cell string
			cell, more = r.cell(&rec)
			rec.cells = append(rec.cells, strings.TrimSpace(cell))
		}
		if n := rec.filled(); n > 1 || n == 1 && !isCodeFence(rec.cells[0]) && rec.cells[0] != "\x1a" {
			return rec, true
		}
	}
	return record{}, false
}

// cell consumes one cell and its delimiter, and reports whether the record goes on.
func (r *csvReader) cell(rec *record) (value string, more bool) {
	text, end := strings.TrimLeft(r.rest, " "), -1
	if strings.HasPrefix(text, `"`) {
		if value, end = r.quoted(text, false); end < 0 {
			doubled := end
			value, end = r.quoted(text, true)
			// In TSV, or far from the end, a stray quote is likelier than a cell in the making.
			if end < 0 && min(doubled, end) == ranOut && r.separator != '\t' && len(text) < sampleBytes {
				rec.open = true
			}
		}
	}
	if end < 0 {
		end = 0
		for end < len(text) && text[end] != r.separator && text[end] != '\n' {
			end++
		}
		value = text[:end]
		// In TSV a quote is most often just a character.
		if r.separator != '\t' && strings.HasPrefix(value, `"`) && strings.Count(value, `"`) == 1 {
			rec.unclosed = true
		}
	}
	more = end < len(text) && text[end] != '\n'
	end = min(end+1, len(text))
	r.line += strings.Count(text[:end], "\n")
	r.rest = text[end:]
	return value, more
}

// The ways in which a quoted cell can fail to end.
const (
	malformed = -1
	ranOut    = -2
)

// quoted reads a well-formed quoted cell and returns where its delimiter
// stands, or else malformed or ranOut. Some databases escape quotes with a backslash.
func (r *csvReader) quoted(text string, backslash bool) (value string, end int) {
	for i := 1; ; i++ {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return "", ranOut
		}
		i += n
		switch {
		case backslash && text[i-1] == '\\':
			continue
		case !backslash && strings.HasPrefix(text[i:], `""`):
			i++
			continue
		}
		end = len(text) - len(strings.TrimLeft(text[i+1:], " "))
		if end < len(text) && text[end] != r.separator && text[end] != '\n' {
			return "", malformed
		}
		if backslash {
			return strings.ReplaceAll(text[1:i], `\"`, `"`), end
		}
		return strings.ReplaceAll(text[1:i], `""`, `"`), end
	}
}
