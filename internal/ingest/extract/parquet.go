package extract

import (
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/parquet"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// readParquet reads a Parquet file as a collection, or as one document of its strings.
func (j *job) readParquet(obj object, emit emitFunc) error {
	file, err := parquet.Open(obj.data, parquet.Limits{Check: j.check, Spend: j.spend})
	if err != nil {
		return err
	}
	if !j.readsRows(obj) {
		return j.readParquetStrings(file, emit)
	}
	// A misspelt name is found before any page is read.
	c, schema := j.newCollection(obj, emit), rows.Table{Header: file.Header(), Typed: true}
	if err := c.checkHeaders([]rows.Table{schema}); err != nil {
		return err
	}
	names, all := c.Names.All(), slices.Contains(c.Names.Metadata, rows.AllOthers)
	table, err := file.Table(func(column parquet.Column) bool {
		return all || slices.ContainsFunc(names, func(name string) bool { return schema.Means(name, column.Path) })
	})
	if err != nil {
		return err
	}
	return c.read(table)
}

func (j *job) readParquetStrings(file *parquet.File, emit emitFunc) error {
	table, err := file.Table(func(column parquet.Column) bool { return column.IsText })
	if err != nil {
		return err
	}
	var out content.Builder
	for row := range table.All {
		if row.Fault != "" {
			return content.Damaged("its columns differ in length")
		}
		if err := j.check(); err != nil {
			return err
		}
		for _, field := range row.Fields {
			text := content.Content{Text: []byte(field.Value)}
			if strings.HasPrefix(field.JSON, "{") || strings.HasPrefix(field.JSON, "[") {
				text, _ = jsonStrings(text.Text, j.check)
			}
			out.WriteLine(text.Text)
		}
	}
	return emitPage(out.Content(content.Properties{}), emit)
}
