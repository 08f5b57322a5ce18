package parquet

import (
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// Parquet stores each leaf of its schema apart. A value's definition level says
// how far down its path is present, and its repetition level which list it continues.

// shape is what a node of the schema looks like in JSON.
type shape uint8

const (
	scalar  shape = iota
	object        // a struct
	wrapper       // a list's or a map's outer levels, which have nothing of their own
	entry         // a map's key and value
)

// node is a part of the schema that holds wanted columns.
type node struct {
	column   *pq.Column
	shape    shape
	children []*node
	from, to int // its leaves, as places in the selection
	// names is the size of the JSON names that come with each of a leaf's values.
	names int
}

// selection is the schema without the columns that are not wanted.
type selection struct {
	wanted         func(Column) bool
	fields, leaves []*node
}

func (f *File) selection(wanted func(Column) bool) *selection {
	s := &selection{wanted: wanted}
	for _, column := range f.file.Root().Columns() {
		if n := s.add(column, nil, position{path: column.Name()}); n != nil {
			s.fields = append(s.fields, n)
		}
	}
	return s
}

// position is what a node inherits from those above it.
type position struct {
	path  string
	names int
	inMap bool // so the path goes no further
	isKey bool // of a map whose values are wanted
}

// add returns nil for a part that has no wanted column.
func (s *selection) add(column, parent *pq.Column, at position) *node {
	n := &node{column: column, shape: shapeOf(column, parent), from: len(s.leaves), names: at.names}
	switch children := column.Columns(); n.shape {
	case scalar:
		if at.isKey || s.wanted(Column{Path: at.path, IsText: isText(column)}) {
			s.leaves = append(s.leaves, n)
		}
	case entry:
		at.inMap = true
		if value := s.add(children[1], column, at); value != nil {
			at.isKey = true
			n.children = []*node{s.add(children[0], column, at), value}
		}
	default:
		for _, child := range children {
			inner := at
			if n.shape == object {
				inner.names += len(child.Name()) + len(`{"":}`)
			}
			if n.shape == object && !at.inMap {
				inner.path += "." + child.Name()
			}
			if kept := s.add(child, column, inner); kept != nil {
				n.children = append(n.children, kept)
			}
		}
	}
	n.to = len(s.leaves)
	if n.to == n.from {
		return nil
	}
	return n
}

func shapeOf(column, parent *pq.Column) shape {
	children, name := column.Columns(), column.Name()
	switch {
	case column.Leaf():
		return scalar
	case len(children) == 1 && children[0].Repeated() && (is[*format.ListType](column) || is[*format.MapType](column)):
		return wrapper
	case parent == nil || !column.Repeated():
		return object
	case len(children) == 2 && children[0].Leaf() && !children[0].Repeated() && is[*format.MapType](parent):
		return entry
	case len(children) == 1 && is[*format.ListType](parent) && name != "array" && !strings.HasSuffix(name, "_tuple"): // older writers repeat the item itself
		return wrapper
	}
	return object
}

// assembler puts rows together from the columns' values. It stops at its first error.
type assembler struct {
	cursors []cursor
	err     error
}

func (a *assembler) fields(nodes []*node) []rows.Field {
	fields := make([]rows.Field, len(nodes))
	for i, n := range nodes {
		name := n.column.Name()
		if n.shape == scalar && !n.column.Repeated() && isText(n.column) && !is[*format.JsonType](n.column) { // a text is spared the way through JSON
			fields[i] = rows.Field{Name: name, Value: strings.TrimSpace(textOf(n.column, a.take(n.from)))}
		} else {
			fields[i] = rows.JSONField(name, a.appendNode(nil, n))
		}
	}
	return fields
}

func (a *assembler) appendNode(out []byte, n *node) []byte {
	brackets := "[]"
	if n.shape == entry {
		brackets = "{}"
	}
	if a.peek(n.from).DefinitionLevel() < n.column.MaxDefinitionLevel() {
		for leaf := n.from; leaf < n.to; leaf++ {
			a.take(leaf)
		}
		if n.column.Repeated() {
			return append(out, brackets...)
		}
		return append(out, "null"...)
	}
	if !n.column.Repeated() {
		return a.appendItem(out, n)
	}
	out = a.appendItem(append(out, brackets[0]), n)
	for a.continues(n) {
		out = a.appendItem(append(out, ','), n)
	}
	return append(out, brackets[1])
}

func (a *assembler) continues(list *node) bool {
	next, err := a.cursors[list.from].peek()
	return a.err == nil && err == nil && next.RepetitionLevel() == list.column.MaxRepetitionLevel()
}

func (a *assembler) appendItem(out []byte, n *node) []byte {
	switch n.shape {
	case scalar:
		return appendScalar(out, n.column, a.take(n.from))
	case wrapper:
		return a.appendNode(out, n.children[0])
	case entry:
		key := rows.Unquote(string(a.appendNode(nil, n.children[0])))
		return a.appendNode(append(rows.AppendString(out, key), ':'), n.children[1])
	default:
		separator := byte('{')
		for _, child := range n.children {
			out = append(rows.AppendString(append(out, separator), child.column.Name()), ':')
			out, separator = a.appendNode(out, child), ','
		}
		return append(out, '}')
	}
}

func (a *assembler) peek(leaf int) pq.Value {
	value, err := a.cursors[leaf].peek()
	if err != nil {
		a.err = err
	}
	return value
}

func (a *assembler) take(leaf int) pq.Value {
	value := a.peek(leaf)
	if c := &a.cursors[leaf]; len(c.unread) > 0 {
		c.unread = c.unread[1:]
	}
	return value
}
