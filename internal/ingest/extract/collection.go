package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// readsRows reports whether an object that has rows is a collection of them.
func (j *job) readsRows(obj object) bool { return len(j.opts.TextFields) > 0 && !obj.attached }

// isCollection trusts the names of row formats. Under any other name the
// content must show rows that have a text field.
func (j *job) isCollection(obj object, text []byte) bool {
	if kind := obj.format.rows; !j.readsRows(obj) || kind != maybeRows {
		return j.readsRows(obj) && kind != noRows
	}
	if rows.StartsLikeJSON(asString(text)) {
		for first := range rows.FromJSON(asString(text)).All {
			return slices.ContainsFunc(rows.Rejoin(j.opts.TextFields, first.Names()), func(name string) bool { return first.GetAll(name) != nil })
		}
	}
	return rows.LooksLikeCSV(asString(text), j.opts.names().Wanted())
}

// readCollection reads CSV, TSV or JSON, whichever the text shows.
func (j *job) readCollection(obj object, text []byte, emit emitFunc) error {
	table := rows.FromJSON(asString(text))
	if !rows.StartsLikeJSON(asString(text)) {
		delimited, err := rows.FromCSV(asString(text), j.opts.names().Wanted())
		switch {
		case obj.format.rows == lineRows && len(delimited.Header) < 2: // JSON Lines whose first line is bad
			table.Layout = nil // since more lines might make it a table
		case err != nil:
			return noColumn(err.Error(), "--text-field")
		default:
			table = delimited
		}
	}
	return j.newCollection(obj, emit).read(table)
}

// collection turns the rows of a file's tables into documents.
type collection struct {
	*job
	obj object
	out siblings

	keys map[string]place // where each was first seen
	tally
	tableState
}

// tally is what the rows so far have added up to. A bookmark stores it.
type tally struct {
	Names   rows.Names
	Count   int // of the rows that are data
	Columns columns

	Bad, LeftOut, Undated, Trimmed faults
	HasText                        bool // some row has
	WordIDs                        bool // some id in the table has no digit
	Dateless                       int  // rows that say nothing of a date
}

// tableState is what holds for one table only.
type tableState struct {
	table  *rows.Table
	dates  *dates.Column
	before int // the count of rows when it began
	// foot holds totals that have their label for an id. They are data after all
	// if data follows.
	foot []rows.Row
}

func (j *job) newCollection(obj object, emit emitFunc) *collection {
	return &collection{job: j, obj: obj, tally: tally{Names: j.opts.names()}, out: siblings{emit: emit}, keys: map[string]place{}}
}

// read emits as it goes. It takes time in proportion to the file, most of it
// in emit, so the time limit does not apply.
func (c *collection) read(tables ...rows.Table) error {
	if err := c.checkHeaders(tables); err != nil {
		return err
	}
	for _, table := range tables {
		if err := c.readTable(&table); err != nil {
			return err
		}
	}
	return c.end()
}

func (c *collection) end() error {
	c.setBookmark()
	if err := c.out.flush(); err != nil {
		return err
	}
	c.report()
	return c.Bad.err()
}

func (c *collection) readTable(table *rows.Table) error {
	if id := c.Names.ID; id != "" && table.Header != nil && !table.Has(id) { // another sheet has it
		c.Bad.add(table.Where(table.Line), rows.NoColumn(id, table.Header).Error(), "add it to the sheet, or leave out --id-field to number the rows")
		return nil
	}
	c.begin(table)
	c.before, c.WordIDs = c.Count, false
	for _, line := range table.Above {
		c.LeftOut.add(table.Where(line), "above the header on "+table.Position(table.Line), "")
	}
	return c.readRows(table)
}

func (c *collection) begin(table *rows.Table) {
	c.tableState = tableState{table: table, dates: dates.NewColumn(func(yield func(string) bool) {
		for row := range table.All {
			if field, _ := row.Get(c.Names.Time); !yield(field.Value) {
				return
			}
		}
	})}
}

func (c *collection) readRows(table *rows.Table) error {
	for row := range table.All {
		if err := c.ctx.Err(); err != nil {
			return fmt.Errorf("extract: %w", err)
		}
		if row.Open { // its writer may be yet to close it
			growing, err := c.growing(true)
			if err != nil {
				return err
			}
			if growing {
				break
			}
		}
		if err := c.take(row); err != nil {
			return err
		}
	}
	for _, row := range c.foot {
		c.LeftOut.add(table.Where(row.Line), "totals", "")
	}
	return nil
}

func (c *collection) take(row rows.Row) error {
	switch decoration := c.decorationOf(row); {
	case decoration == "totals" && c.idOf(row) != "":
		c.foot = append(c.foot, row)
		return nil
	case decoration != "":
		c.LeftOut.add(c.table.Where(row.Line), decoration, "")
		return nil
	}
	for _, above := range c.foot {
		if err := c.add(above); err != nil {
			return err
		}
	}
	c.foot = nil
	return c.add(row)
}

func (c *collection) add(row rows.Row) error {
	c.Count++
	if c.table.Header == nil {
		c.survey(row)
	}
	doc, failed := c.document(row)
	if failed != nil {
		c.Bad.add(c.table.Where(row.Line), failed.Cause, failed.Fix)
		return nil //nolint:nilerr // a bad row is named at the end, and the others count
	}
	c.WordIDs = c.WordIDs || !strings.ContainsAny(c.idOf(row), digits)
	c.HasText = c.HasText || len(doc.Text) > 0
	if c.obj.member { // an archive holds its documents to the end, and each repeats the names of its fields
		if err := c.spend(int64(len(doc.Metadata))); err != nil {
			return err
		}
	}
	return c.out.add(doc)
}

// rowsMark is a bookmark's part for rows.
type rowsMark struct {
	Tally     tally
	Layout    rows.Layout
	Dates     dates.Proof
	Documents int
	Siblings  []byte
}

// setBookmark sets none while more rows could change what those so far have given.
func (c *collection) setBookmark() {
	if c.obj.mark == nil || !c.out.full || len(c.foot) > 0 || !c.table.Layout.Settled() {
		return
	}
	c.obj.mark.Rows = &rowsMark{Tally: c.tally, Layout: *c.table.Layout, Dates: c.dates.Proof(), Documents: c.out.count, Siblings: c.out.sample}
	c.keep(c.obj.mark)
}

// resumeRows reads the rows that follow a bookmark.
func (j *job) resumeRows(obj object, emit emitFunc) error {
	mark := obj.mark.Rows
	text, decoded := charset.DecodeMore(obj.data, obj.mark.Encoding)
	table, continues := mark.Layout.Continue(asString(text))
	if !decoded || !continues {
		return ErrNotAppended
	}
	c := j.newCollection(obj, emit)
	c.tally, c.out.count, c.out.sample, c.out.full = mark.Tally, mark.Documents, mark.Siblings, true
	c.begin(&table)
	if !c.dates.Continue(mark.Dates) {
		return ErrNotAppended
	}
	if err := c.readRows(&table); err != nil {
		return err
	}
	if len(c.dates.Proof()) > len(mark.Dates) { // an ambiguous date needs the earlier ones
		return ErrNotAppended
	}
	return c.end()
}

// report adds to the notes, which the collections of an archive share.
func (c *collection) report() {
	c.reportColumns()
	if c.out.count > 0 && !c.HasText {
		c.warn(c.obj, "no row has any text; check that --text-field names the right column")
	}
	c.note(&c.in.Notes.LeftOut, c.LeftOut.list())
	if err := c.Trimmed.err(); err != nil {
		c.warn(c.obj, err.Error())
	}
	if err := c.Undated.err(); err != nil {
		c.note(&c.in.Notes.Undated, err.Error())
	}
	switch {
	case c.Dateless == 1:
		c.note(&c.in.Notes.Undated, "1 row gives no date")
	case c.Dateless > 1:
		c.note(&c.in.Notes.Undated, fmt.Sprintf("%d rows give no date", c.Dateless))
	}
}

func (c *collection) note(notes *string, text string) {
	const longest = 2000
	if text == "" || len(*notes) > longest {
		return
	}
	if c.obj.member {
		text = quote(c.obj.name) + ": " + text
	}
	*notes = strings.TrimPrefix(*notes+"; "+text, "; ")
}
