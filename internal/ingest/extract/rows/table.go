package rows

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

const (
	// The header and the separator are looked for among the first records.
	sampleRecords = 50
	sampleBytes   = 1 << 20
)

// Table is a file's rows, or a sheet's.
type Table struct {
	// Rows may be ranged over more than once. It is nil if there are none.
	Rows iter.Seq[Row]
	// Header names the columns, nested ones by their dotted paths. JSON has none.
	Header []string
	// Line is that of the header, if it stands on one.
	Line int
	// Above lists the lines above the header that are as full as rows, unlike a title.
	Above []int
	// Sheet is the name of the sheet that holds the table, if one does.
	Sheet string
	// HasRowNumbers is set where a person would look for a row, as there are no lines.
	HasRowNumbers bool
	// Typed means that a program wrote the values with their types. They may
	// nest, and no row of units or totals stands among them.
	Typed bool
	// Layout is set for a text with a row on each line.
	Layout *Layout

	// regular counts the sampled records, from the header on, that are as wide
	// as it; irregular counts the others.
	regular, irregular int
}

// All yields the rows, if there are any.
func (t Table) All(yield func(Row) bool) {
	if t.Rows != nil {
		t.Rows(yield)
	}
}

// Position names a line within the table.
func (t Table) Position(line int) string {
	if t.HasRowNumbers {
		return fmt.Sprintf("row %d", line)
	}
	return fmt.Sprintf("line %d", line)
}

// Where names a line within the file.
func (t Table) Where(line int) string {
	if t.Sheet != "" {
		return "sheet " + quote(t.Sheet) + ", " + t.Position(line)
	}
	return t.Position(line)
}

// Has reports whether a name stands for any of the header's columns.
func (t Table) Has(name string) bool {
	return slices.ContainsFunc(t.Header, func(column string) bool { return t.Means(name, column) })
}

// Means reports whether a name stands for a column, for a group that holds it, or for a part of it.
func (t Table) Means(name, column string) bool {
	_, holds := below(name, column)
	_, isPart := below(column, name)
	return name != "" && (sameName(column, name) || t.Typed && (holds || isPart))
}

// Wanted tells a header from the titles above it. Without it, the header is guessed from its shape.
type Wanted struct {
	// Any lists columns of which the header must have one.
	Any []string
	// Others lists more that it is likely to have.
	Others []string
}

// score says how well a record does as the header, or returns 0. A title may
// be the name of a column, but stands alone.
func (w Wanted) score(rec record) int {
	header := Table{Header: rec.cells}
	if !slices.ContainsFunc(Rejoin(w.Any, rec.cells), header.Has) {
		return 0
	}
	score := min(rec.filled(), 2)
	for _, name := range slices.Concat(w.Any, w.Others) {
		if header.Has(name) {
			score += 2
		}
	}
	return score
}

// tableOf returns a table without a header if the records have none of that many columns.
func tableOf(records iter.Seq[record], wanted Wanted, minColumns int) Table {
	sample, usualWidth := sampleOf(records)
	at, best := -1, 0
	for i, rec := range sample {
		score := wanted.score(rec)
		if len(wanted.Any) == 0 && usualWidth >= minColumns && looksLikeHeader(rec, usualWidth) {
			score = 1
		}
		if score > best && len(rec.cells) >= minColumns {
			at, best = i, score
		}
	}
	if at < 0 {
		return Table{}
	}
	t := Table{Header: sample[at].cells, Line: sample[at].line, Rows: rowsUnder(sample[at], records)}
	for _, rec := range sample[:at] {
		if len(rec.cells) == len(t.Header) && !slices.Contains(rec.cells, "") {
			t.Above = append(t.Above, rec.line)
		}
	}
	for _, rec := range sample[at:] {
		if len(rec.cells) == len(t.Header) {
			t.regular++
		} else {
			t.irregular++
		}
	}
	return t
}

func sampleOf(records iter.Seq[record]) (sample []record, usualWidth int) {
	widths, size := map[int]int{}, 0
	for rec := range records {
		sample, size = append(sample, rec), size+rec.size
		width := len(rec.cells)
		widths[width]++
		if widths[width] >= widths[usualWidth] {
			usualWidth = width
		}
		if len(sample) == sampleRecords || len(sample) >= 2 && size >= sampleBytes {
			break
		}
	}
	return sample, usualWidth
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

func rowsUnder(header record, records iter.Seq[record]) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for rec := range records {
			// Files that were joined with cat repeat their header.
			isHeader := len(header.cells) > 1 && slices.Equal(rec.cells, header.cells)
			if rec.line > header.line && !isHeader && !yield(rec.under(header.cells)) {
				return
			}
		}
	}
}

func (r record) under(header []string) Row {
	row := Row{Line: r.line, Open: r.open}
	switch {
	case r.misquoted:
		row.Fault, row.Fix = "a quote is never closed, or not at the end of its value", "close it there, and double the quotes inside a value"
	case r.filled() > len(header):
		row.Fault = fmt.Sprintf("%d values under %d columns", r.filled(), len(header))
		row.Fix = "put quotes around values that hold the separator"
	default:
		row.Fields = make([]Field, 0, min(len(r.cells), len(header)))
		for i, cell := range r.cells[:cap(row.Fields)] {
			if header[i] != "" {
				row.Fields = append(row.Fields, Field{Name: header[i], Value: cell})
			}
		}
	}
	return row
}

// NoColumn reports a name that a header lacks.
func NoColumn(name string, header []string) error {
	return fmt.Errorf("no column is named %s (found %s)", quote(name), QuoteAll(header))
}

// QuoteAll shows the first names of a header.
func QuoteAll(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names {
		if len(quoted) == most {
			quoted = append(quoted, "…")
			break
		}
		if name != "" {
			quoted = append(quoted, quote(name))
		}
	}
	if quoted == nil {
		return "none"
	}
	return strings.Join(quoted, ", ")
}

// quote shows a value from the user's file, short and safe for a terminal.
func quote(value string) string { return fmt.Sprintf("%.60q", value) }
