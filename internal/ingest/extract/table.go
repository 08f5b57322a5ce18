package extract

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
)

const (
	// The header and the separator are looked for among the first records.
	sampleRecords = 50
	sampleBytes   = 1 << 20
)

// table is delimited text whose dialect and header are known.
type table struct {
	header []string
	body   csvReader // just after the header
	// regular counts the sampled records, from the header on, that are as wide
	// as it; irregular counts the others.
	regular, irregular int
	line               int // of the header
	// rowsAbove lists the lines above the header that are as full as rows, unlike a title.
	rowsAbove []int
}

// findTable picks the separator that gives the most regular table under a
// header that has the wanted column, if one is wanted.
func findTable(text, wanted string) (table, error) {
	start, separators := csvReader{rest: text, line: 1, buffer: bufio.NewReader(nil)}, ",\t;|"
	if first, rest, _ := strings.Cut(text, "\n"); len(first) == len("sep=;") && strings.EqualFold(first[:4], "sep=") {
		start.rest, start.line, separators = rest, 2, first[4:] // Excel's hint
	}
	var best table
	for _, separator := range separators {
		start.separator = separator
		t := tableFrom(start, wanted, 2)
		if t.regular > best.regular || t.regular == best.regular && len(t.header) > len(best.header) {
			best = t
		}
	}
	// A list with commas in its text is one column under a header without any.
	start.separator = noSeparator
	if list := tableFrom(start, wanted, 1); best.header == nil || list.header != nil && list.line < best.line && best.regular < 2 {
		best = list
	}
	if first, hasRows := start.next(); best.header == nil && hasRows {
		if wanted != "" {
			if guessed, err := findTable(text, ""); err == nil {
				first.cells = guessed.header
			}
		}
		return table{}, noColumn(wanted, first.cells)
	}
	return best, nil
}

// tableFrom returns a table without a header if r has none of that many columns.
func tableFrom(r csvReader, wanted string, minColumns int) table {
	var (
		sample []record
		after  []csvReader
		widths = map[int]int{}
		usual  int
	)
	for size := len(r.rest); len(sample) < sampleRecords && (len(sample) < 2 || size-len(r.rest) < sampleBytes); {
		rec, ok := r.next()
		if !ok {
			break
		}
		sample, after = append(sample, rec), append(after, r)
		width := len(rec.cells)
		widths[width]++
		if widths[width] >= widths[usual] {
			usual = width
		}
	}
	at := slices.IndexFunc(sample, func(rec record) bool {
		if wanted != "" {
			return len(rec.cells) >= minColumns && hasColumn(rec.cells, wanted)
		}
		return usual >= minColumns && looksLikeHeader(rec, usual)
	})
	if at < 0 {
		return table{}
	}
	t := table{header: sample[at].cells, body: after[at], line: sample[at].line}
	for _, rec := range sample[:at] {
		if len(rec.cells) == len(t.header) && !slices.Contains(rec.cells, "") {
			t.rowsAbove = append(t.rowsAbove, rec.line)
		}
	}
	for _, rec := range sample[at:] {
		if len(rec.cells) == len(t.header) {
			t.regular++
		} else {
			t.irregular++
		}
	}
	return t
}

func hasColumn(header []string, name string) bool {
	return slices.ContainsFunc(header, func(column string) bool { return strings.EqualFold(column, name) })
}

func noColumn(name string, header []string) error {
	return fmt.Errorf("no column is named %s (found %s)", quote(name), quoteAll(header))
}

// looksLikeHeader passes over titles, comments and rows of group names, which
// are narrow or mostly empty.
func looksLikeHeader(rec record, usualWidth int) bool {
	named := 0
	for _, cell := range rec.cells {
		if cell != "" {
			named++
		}
	}
	return len(rec.cells) >= usualWidth && 2*named > rec.filled() && named >= min(2, usualWidth) && !strings.HasPrefix(rec.cells[0], "# ")
}

// rows may be ranged over more than once.
func (t table) rows(yield func(Row) bool) {
	for rec, ok := t.body.next(); ok; rec, ok = t.body.next() {
		// Files that were joined with cat repeat their header.
		isHeader := len(t.header) > 1 && slices.Equal(rec.cells, t.header)
		if !isHeader && !yield(t.row(rec)) {
			return
		}
	}
}

func (t table) row(rec record) Row {
	row := Row{Line: rec.line, open: rec.open}
	switch {
	case rec.misquoted:
		row.fault, row.fix = "a quote is never closed, or not at the end of its value", "close it there, and double the quotes inside a value"
	case rec.filled() > len(t.header):
		row.fault = fmt.Sprintf("%d values under %d columns", rec.filled(), len(t.header))
		row.fix = "put quotes around values that hold the separator"
	default:
		row.Fields = make([]Field, 0, min(len(rec.cells), len(t.header)))
		for i, cell := range rec.cells[:cap(row.Fields)] {
			if t.header[i] != "" {
				row.Fields = append(row.Fields, Field{Name: t.header[i], Value: cell})
			}
		}
	}
	return row
}

func quoteAll(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
