// Package output prints results and progress, and keeps users' text from acting
// on a terminal or a spreadsheet.
package output

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/platform/display"
)

// The formats of a listing.
const (
	Table = "table"
	JSONL = "jsonl"
	CSV   = "csv"
)

// Options chooses the format. The zero value is a table.
type Options struct {
	Format string `flag:"format" default:"table" enum:"table,jsonl,csv" placeholder:"FORMAT" help:"How results are printed."`
}

// Column is a column of a table or CSV file.
type Column struct {
	Name     string // in lower case; tables show it in capitals
	Right    bool   // align right, for numbers
	MaxWidth int    // in a table, cut longer cells to this width
}

// Writer streams rows in one format. It is not safe for concurrent use.
type Writer struct {
	out     *bufio.Writer
	format  string
	columns []Column
	csv     *csv.Writer // uses out as its buffer
	table   table
	err     error // the first of Row
}

// New returns a writer of rows with these columns. Close it after the last row.
func New(w io.Writer, opts Options, columns ...Column) *Writer {
	out := bufio.NewWriterSize(w, 32<<10)
	writer := &Writer{
		out: out, format: opts.Format, columns: columns, csv: csv.NewWriter(out),
		table: table{out: out, columns: columns, widths: make([]int, len(columns))},
	}
	if opts.Format == CSV {
		_ = writer.writeCSV(func(i int) string { return columns[i].Name }) // out keeps an error for the next call
	}
	return writer
}

// Write adds a row: value in JSON Lines, and one cell a column in the others.
//
// Pass cells as they are, not formatted. A table rounds floats to three places
// and shows a Size for people, while CSV keeps every digit. A nil cell or zero
// time is empty, and a []string is joined with commas.
func (w *Writer) Write(value any, cells ...any) error {
	switch {
	case w.format == JSONL:
		line, err := JSONLine(value)
		if err != nil {
			return err
		}
		return w.WriteLine(line)
	case len(cells) != len(w.columns):
		return fmt.Errorf("output: a row has %d cells for %d columns", len(cells), len(w.columns))
	case w.format == CSV:
		return w.writeCSV(func(i int) string { return exactCell(cells[i]) })
	default:
		return w.table.write(cells)
	}
}

// Row is Write for a table or a CSV file, and leaves any error for Close to report.
func (w *Writer) Row(cells ...any) { w.err = cmp.Or(w.err, w.Write(nil, cells...)) }

func (w *Writer) writeCSV(textOf func(column int) string) error {
	record := make([]string, len(w.columns))
	for i := range record {
		record[i] = defuse(textOf(i))
	}
	return w.csv.Write(record)
}

// WriteLine adds a row of JSON Lines that JSONLine has already encoded.
func (w *Writer) WriteLine(line []byte) error {
	_, err := w.out.Write(line)
	return err
}

// Close prints what is left. It does not close the underlying writer.
func (w *Writer) Close() error { return cmp.Or(w.err, w.table.flush(), w.out.Flush()) }

// JSONLine returns a value as it is printed in JSON Lines.
func JSONLine(value any) ([]byte, error) {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return []byte(display.VisibleJSON(line.String())), err
}

// Size is a cell that counts bytes: "1.5 MB" in a table and 1500000 in CSV.
type Size int64

func readableCell(cell any) string {
	switch value := cell.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', 3, 64)
	case Size:
		return display.Bytes(value)
	case time.Time:
		return exactCell(value.Truncate(time.Second))
	default:
		return exactCell(cell)
	}
}

func exactCell(cell any) string {
	switch value := cell.(type) {
	case nil:
		return ""
	case string:
		return value
	case []string:
		return strings.Join(value, ", ")
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return value.UTC().Format(time.RFC3339Nano)
	default:
		return fmt.Sprint(cell)
	}
}

var signedNumber = regexp.MustCompile(`^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// defuse makes a CSV cell inert: an apostrophe goes before whatever a
// spreadsheet would run as a formula. Tabs and line feeds stay.
func defuse(cell string) string {
	cell = display.VisibleLines(strings.ReplaceAll(cell, "\r\n", "\n"))
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, unicode.IsSpace))
	if strings.ContainsRune("=+-@＝＋－＠", first) && !signedNumber.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
