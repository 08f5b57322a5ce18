package extract

import (
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// Spreadsheets put rows around their data that have no text: units under the
// header, and totals at the foot. A real row without text can look just like
// them, so one with an id of its own gets the benefit of the doubt, and every
// row that is left out is reported.

const digits = "0123456789"

var totalsLabels = []string{"total", "totals", "grand total", "sum", "summe"}

// decorationOf names what a row seems to be, or returns "" for data.
func (c *collection) decorationOf(row rows.Row) string {
	if c.table.Typed || !c.isBlank(row) {
		return ""
	}
	var values []string
	for _, field := range row.Fields {
		if field.Value != "" {
			values = append(values, strings.ToLower(field.Value))
		}
	}
	id, first := c.idOf(row), c.Count == c.before
	hasFigures := slices.ContainsFunc(values, func(value string) bool { return strings.ContainsAny(value, digits) })
	if len(values) > 0 && slices.Contains(totalsLabels, strings.TrimSuffix(values[0], ":")) {
		// In the id column the label must stand out: beside figures, under ids that are no words.
		if id == "" || strings.EqualFold(id, values[0]) && hasFigures && !first && !c.WordIDs {
			return "totals"
		}
		return ""
	}
	const longestUnit = 12
	title, _ := row.Get(c.Names.Title)
	if first && row.Fields[0].Value == "" && title.Value == "" && !hasFigures && strings.Trim(id, "-") == "" &&
		!slices.ContainsFunc(values, func(value string) bool { return len(value) > longestUnit }) {
		return "units"
	}
	return ""
}

// isBlank reports whether a row has cells for its text, and nothing in them.
func (c *collection) isBlank(row rows.Row) bool {
	if first, _ := row.Get(c.Names.Text[0]); first.Value != "" {
		return false
	}
	found := false
	for _, name := range c.Names.Text {
		for _, field := range row.GetAll(name) {
			if field.Value != "" {
				return false
			}
			found = true
		}
	}
	return found
}

// idOf returns a row's id as it is written, or "".
func (c *collection) idOf(row rows.Row) string {
	id, _ := row.Get(c.Names.ID)
	return id.Value
}
