package rows

import (
	"maps"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// FromSheet reads a sheet as if it were saved as CSV, and has spend account for
// the size of that. If the sheet lacks the wanted columns, the table has no
// Rows, and its Header is a guess. An empty sheet has none.
func FromSheet(sheet content.Sheet, wanted Wanted, spend func(n int64) error) (Table, error) {
	places, size := map[int]int{}, int64(0) // of the columns that have values
	for _, row := range sheet.Rows {
		for _, cell := range row.Cells {
			places[cell.Column] = 0
			size += int64(len(cell.Text))
		}
	}
	for place, column := range slices.Sorted(maps.Keys(places)) {
		places[column] = place
	}
	records := func(yield func(record) bool) {
		for _, row := range sheet.Rows {
			rec := record{line: row.Number, cells: make([]string, len(places))}
			for _, cell := range row.Cells {
				rec.cells[places[cell.Column]] = strings.TrimSpace(cell.Text)
				rec.size += len(cell.Text)
			}
			if rec.filled() > 0 && !yield(rec) {
				return
			}
		}
	}
	if err := spend(size + int64(len(places))*int64(len(sheet.Rows))); err != nil {
		return Table{}, err
	}
	t := tableOf(records, wanted, 1)
	if t.Header == nil {
		t.Header = tableOf(records, Wanted{}, 1).Header
	}
	if sample, _ := sampleOf(records); t.Header == nil && len(sample) > 0 {
		t.Header = sample[0].cells
	}
	t.Sheet, t.HasRowNumbers = sheet.Name, true
	return t, nil
}
