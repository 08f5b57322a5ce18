// Package parquet reads the rows of a Parquet file, and of them only the columns that are wanted.
package parquet

import (
	"bytes"
	"errors"
	"io"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// Column is a column that holds values.
type Column struct {
	// Path names it and the structs around it, with dots. A map counts as one column.
	Path string
	// IsText is set for strings, and for bytes of no stated kind.
	IsText bool
}

// File is an open file. It reads from its data for as long as it is used.
type File struct {
	data   []byte
	file   *pq.File
	limits Limits
}

// Limits is the part of content.Host that a table needs.
type Limits struct {
	Check content.Check
	Spend func(n int64) error
}

// Open reads the schema.
func Open(data []byte, limits Limits) (f *File, err error) {
	defer blameTheFile(&err)
	if bytes.HasSuffix(data, []byte("PARE")) {
		return nil, content.ErrEncrypted
	}
	file, err := pq.OpenFile(bytes.NewReader(data), int64(len(data)), pq.SkipPageIndex(true), pq.SkipBloomFilters(true), pq.FileCompressionCodecs(boundedCodecs()...))
	switch {
	case err != nil && strings.Contains(err.Error(), "DecryptionConfig"): // only its columns are encrypted
		return nil, content.ErrEncrypted
	case err != nil:
		return nil, content.Damaged("%w", err)
	}
	return &File{data: data, file: file, limits: limits}, nil
}

// blameTheFile is deferred where the library, which trusts much of what it reads, first meets a part of the file.
func blameTheFile(err *error) {
	if cause := recover(); cause != nil {
		*err = content.Damaged("%v", cause)
	}
}

// Header lists the paths of all columns.
func (f *File) Header() []string {
	header := []string{}
	f.selection(func(column Column) bool {
		if len(header) == 0 || header[len(header)-1] != column.Path {
			header = append(header, column.Path)
		}
		return false
	})
	return header
}

// Table returns rows with the wanted columns. Before that it accounts for all
// that they unpack to, so a bomb or a damaged page fails with no row given out.
func (f *File) Table(wanted func(Column) bool) (rows.Table, error) {
	s := f.selection(wanted)
	if err := f.measure(s.leaves); err != nil {
		return rows.Table{}, err
	}
	return rows.Table{Header: f.Header(), Typed: true, HasRowNumbers: true, Rows: func(yield func(rows.Row) bool) {
		a := assembler{cursors: make([]cursor, len(s.leaves))}
		for i, leaf := range s.leaves {
			a.cursors[i] = f.cursor(leaf.column)
			defer a.cursors[i].close()
		}
		for number := 1; len(a.cursors) > 0; number++ {
			if _, err := a.cursors[0].peek(); errors.Is(err, io.EOF) {
				return
			}
			row := rows.Row{Line: number, Fields: a.fields(s.fields)}
			if a.err != nil {
				yield(rows.Row{Line: number, Fault: "its columns differ in length, so nothing after it was read", Fix: "replace the file with an intact copy"})
				return
			}
			if !yield(row) {
				return
			}
		}
	}}, nil
}

// cursor reads one column's values in order, a page at a time.
type cursor struct {
	chunks []pq.ColumnChunk // that are yet to be opened
	pages  pq.Pages
	page   pq.Page
	values pq.ValueReader
	buffer []pq.Value
	unread []pq.Value
}

func (f *File) cursor(column *pq.Column) cursor {
	const batch = 64
	c := cursor{buffer: make([]pq.Value, batch)}
	for _, group := range f.file.RowGroups() {
		c.chunks = append(c.chunks, group.ColumnChunks()[column.Index()])
	}
	return c
}

// peek returns the next value, whose bytes last until the one after it is asked for.
func (c *cursor) peek() (pq.Value, error) {
	for len(c.unread) == 0 {
		if err := c.advance(); err != nil {
			return pq.Value{}, err
		}
	}
	return c.unread[0], nil
}

// advance takes one step: to more values, the next page or the next row group.
func (c *cursor) advance() (err error) {
	switch {
	case c.values != nil:
		var n int
		n, err = c.values.ReadValues(c.buffer)
		c.unread = c.buffer[:n]
		if n == 0 {
			pq.Release(c.page)
			c.page, c.values = nil, nil
		}
	case c.pages != nil:
		if c.page, err = c.pages.ReadPage(); err == nil {
			c.values = c.page.Values()
		} else {
			c.close()
		}
	case len(c.chunks) > 0:
		c.pages, c.chunks = c.chunks[0].Pages(), c.chunks[1:]
	default:
		return io.EOF
	}
	if err == io.EOF { //nolint:errorlint // a wrapped one means that a page is cut off
		return nil
	}
	return err
}

func (c *cursor) close() {
	pq.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close() // it only gives buffers back
	}
	c.pages, c.page, c.values = nil, nil, nil
}
