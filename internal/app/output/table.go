package output

import (
	"io"
	"strings"

	"github.com/termflow/termflow/internal/platform/display"
)

const (
	// sampleRows are held back to size the columns. Later rows stream, and
	// widen a column from there on if they must.
	sampleRows = 1000
	// maxPadded keeps one huge cell from pushing every other row off the screen.
	maxPadded = 120
	columnGap = 2
)

// table prints nothing, not even its header, until it has a row.
type table struct {
	out     io.Writer
	columns []Column
	widths  []int
	held    [][]tableCell
	rows    int
}

type tableCell struct {
	text  string
	width int
}

func (t *table) write(cells []any) error {
	if t.rows == 0 {
		t.hold(func(i int) string { return strings.ToUpper(t.columns[i].Name) })
	}
	t.hold(func(i int) string { return readableCell(cells[i]) })
	t.rows++
	if t.rows < sampleRows {
		return nil
	}
	return t.flush()
}

func (t *table) hold(textOf func(column int) string) {
	row := make([]tableCell, len(t.columns))
	for i, column := range t.columns {
		text := display.Visible(textOf(i))
		if column.MaxWidth > 0 {
			text = display.Truncate(text, column.MaxWidth)
		}
		row[i] = tableCell{text, display.Width(text)}
		if row[i].width <= maxPadded {
			t.widths[i] = max(t.widths[i], row[i].width)
		}
	}
	t.held = append(t.held, row)
}

func (t *table) flush() error {
	for _, row := range t.held {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", max(0, t.widths[i]-cell.width))
			if t.columns[i].Right {
				line.WriteString(padding + cell.text)
			} else {
				line.WriteString(cell.text + padding)
			}
			line.WriteString(strings.Repeat(" ", columnGap))
		}
		if _, err := io.WriteString(t.out, strings.TrimRight(line.String(), " ")+"\n"); err != nil {
			return err
		}
	}
	t.held = t.held[:0]
	return nil
}
