package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

const (
	maxUnusedFields = 50
	// JSON has no header, so its first rows stand in for one.
	surveyedRows = 100
)

// columns compares the names in the flags with those in the file.
type columns struct {
	Found  []string        // for messages
	Sought []string        // the flags' names, in JSON
	Seen   map[string]bool // the flags' names that the file has
	Unused []string
}

func noColumn(cause, flag string) *Failed {
	return &Failed{Cause: cause, Fix: "set " + flag + " to one of its columns, or exclude the file"}
}

// checkHeaders fails the whole file for a name that no header has. Rows may
// lack a title or a time, so only a header can show that such a name is misspelt.
func (c *collection) checkHeaders(tables []rows.Table) error {
	c.Columns.Seen = map[string]bool{}
	if len(tables) == 0 || tables[0].Header == nil {
		return nil
	}
	for _, table := range tables {
		c.Names = c.Names.Rejoin(table.Header)
	}
	names := c.Names.All()
	for _, table := range tables {
		for _, name := range names {
			c.Columns.Seen[name] = c.Columns.Seen[name] || table.Has(name)
		}
		for _, column := range table.Header {
			c.Columns.Found = addName(c.Columns.Found, column)
			if !slices.ContainsFunc(names, func(name string) bool { return table.Means(name, column) }) {
				c.Columns.Unused = addName(c.Columns.Unused, column)
			}
		}
	}
	for _, flag := range []struct {
		name   string
		fields []string
	}{{"--text-field", c.Names.Text}, {"--id-field", []string{c.Names.ID}}, {"--title-field", []string{c.Names.Title}}, {"--time-field", []string{c.Names.Time}}} {
		if unseen := c.Columns.unseen(flag.fields...); len(unseen) > 0 {
			cause := rows.NoColumn(unseen[0], c.Columns.Found).Error()
			if first := tables[0]; first.Line > 0 {
				cause = first.Where(first.Line) + ": " + cause
			}
			return noColumn(cause, flag.name)
		}
	}
	return nil
}

// survey learns from a JSON row what a header would have told.
func (c *collection) survey(row rows.Row) {
	if c.Count <= surveyedRows {
		c.Names = c.Names.Rejoin(row.Names())
		c.Columns.Sought = c.Names.All()
		for _, field := range row.Fields {
			c.Columns.Found = addName(c.Columns.Found, field.Name)
		}
		for _, field := range rows.Others(row.Fields, c.Columns.Sought) {
			c.Columns.Unused = addName(c.Columns.Unused, field.Name)
		}
	}
	for _, name := range c.Columns.Sought {
		if !c.Columns.Seen[name] {
			_, c.Columns.Seen[name] = row.Get(name)
		}
	}
}

// reportColumns names the fields that the flags ask for in vain, and those that they pass over.
func (c *collection) reportColumns() {
	if c.out.count == 0 { // no row was good, and the faults say why
		return
	}
	lacks := func(name string) string {
		return fmt.Sprintf("no row has the field %s (found %s)", quote(name), rows.QuoteAll(c.Columns.Found))
	}
	for _, name := range c.Columns.unseen(c.Names.Text...) {
		c.Bad.add("--text-field", lacks(name), "check its spelling, or leave it out")
	}
	for _, name := range c.Columns.unseen(c.Names.Metadata...) {
		c.Bad.add("--metadata-field", lacks(name), "check its spelling, or use '*' for whatever fields a file has")
	}
	for _, name := range c.Columns.unseen(c.Names.Time) {
		c.Dateless = 0
		c.Undated.add("--time-field", lacks(name), "check its spelling")
	}
	if !slices.Contains(c.Names.Metadata, rows.AllOthers) {
		for _, name := range c.Columns.Unused {
			c.in.Notes.UnusedFields = addName(c.in.Notes.UnusedFields, name)
		}
	}
}

func (c *columns) unseen(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || name == rows.AllOthers || c.Seen[name] })
}

// addName keeps a list short, free of repeats, and apart from the file's memory.
func addName(names []string, name string) []string {
	const longest = 100
	name = shorten(strings.TrimSpace(name), longest)
	if name == "" || len(names) >= maxUnusedFields || slices.Contains(names, name) {
		return names
	}
	return append(names, strings.Clone(name))
}
