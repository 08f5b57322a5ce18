package extract

import (
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// readWorkbook reads a spreadsheet as one document, or as the rows of all sheets that have a text field.
func (j *job) readWorkbook(obj object, book content.Workbook, emit emitFunc) error {
	if !j.readsRows(obj) {
		page, err := book.Content(j.spend)
		if err != nil {
			return err
		}
		return emitPage(page, emit)
	}
	var (
		c      = j.newCollection(obj, emit)
		tables []rows.Table
		others faults
	)
	for _, sheet := range book.Sheets {
		table, err := rows.FromSheet(sheet, c.Names.Wanted(), j.spend)
		switch {
		case err != nil:
			return err
		case table.Rows != nil:
			tables = append(tables, table)
		case table.Header != nil:
			others.add("sheet "+quote(sheet.Name), rows.NoColumn(strings.Join(c.Names.Text, ","), table.Header).Error(), "")
		}
	}
	if tables == nil && others.Count > 0 {
		return noColumn(others.list(), "--text-field")
	}
	c.note(&j.in.Notes.LeftOut, others.list())
	return c.read(c.withoutLegends(tables)...)
}

// withoutLegends drops the sheets that explain another's columns, one in each row.
// There the text column's name stands under full rows, and beside no other column's.
func (c *collection) withoutLegends(tables []rows.Table) []rows.Table {
	data := slices.IndexFunc(tables, func(t rows.Table) bool { return t.Above == nil })
	if data < 0 {
		return tables
	}
	columns := map[string]bool{}
	for _, name := range tables[data].Header {
		columns[strings.ToLower(name)] = name != ""
	}
	return slices.DeleteFunc(tables, func(t rows.Table) bool {
		shared := slices.DeleteFunc(slices.Clone(t.Header), func(name string) bool { return !columns[strings.ToLower(name)] })
		isLegend := t.Above != nil && len(shared) == 1 && len(t.Header) > 1
		if isLegend {
			c.LeftOut.add("sheet "+quote(t.Sheet), quote(shared[0])+" is a value in its "+t.Position(t.Line)+", and no heading", "")
		}
		return isLegend
	})
}
