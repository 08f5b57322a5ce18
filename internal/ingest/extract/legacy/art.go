package legacy

import (
	"bytes"
	"iter"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// The records and the properties of drawings ([MS-ODRAW]).
const (
	artDrawing       = 0xF002
	artGroup         = 0xF003
	artShape         = 0xF004
	artOptions       = 0xF00B
	artClientTextbox = 0xF00D
	artChildAnchor   = 0xF00F
	artClientData    = 0xF011
	artMoreOptions   = 0xF122

	optionWordArt = 0x00C0
	optionPicture = 0x0104
	optionTable   = 0x039F
)

const (
	nodeHeaderSize = 8
	// maxGroupDepth is how deep groups of shapes may lie inside each other.
	maxGroupDepth = 100
)

// node is a record of a drawing or of a presentation. Its body holds fields, or more nodes.
type node struct {
	block

	kind, instance int
}

func nodeAt(b block, offset int) node {
	header := b.from(offset)
	return node{block: header.cut(nodeHeaderSize, header.u32(4)), kind: header.u16(2), instance: header.u16(0) >> 4}
}

func (n node) size() int { return nodeHeaderSize + len(n.block) }

func (n node) children() iter.Seq[node] {
	return func(yield func(node) bool) {
		for rest := n.block; len(rest) >= nodeHeaderSize; {
			child := nodeAt(rest, 0)
			if !yield(child) {
				return
			}
			rest = rest.from(child.size())
		}
	}
}

// all yields the children of a kind.
func (n node) all(kind int) iter.Seq[node] {
	return func(yield func(node) bool) {
		for child := range n.children() {
			if child.kind == kind && !yield(child) {
				return
			}
		}
	}
}

// child returns the first child of a kind, or an empty node of kind 0.
func (n node) child(kind int) node {
	for child := range n.all(kind) {
		return child
	}
	return node{}
}

// option looks up a shape's property in a table of them. The data of long ones follows the table.
func (n node) option(id int) (value int, data block) {
	const entrySize, idBits, isLong = 6, 0x3FFF, 0x8000
	table, rest := n.cut(0, n.instance*entrySize), n.from(n.instance*entrySize)
	for ; len(table) >= entrySize; table = table[entrySize:] {
		value, data = table.u32(2), nil
		if table.u16(0)&isLong != 0 {
			data, rest = rest.cut(0, value), rest.from(value)
		}
		if table.u16(0)&idBits == id {
			return value, data
		}
	}
	return 0, nil
}

// wordArt returns the text that a shape is made of, if any.
func (n node) wordArt() []byte {
	_, text := n.child(artOptions).option(optionWordArt)
	return bytes.TrimRight(text.utf16(), "\x00")
}

// eachShape visits the shapes of a drawing or a group in order. The cells of a table come together.
func eachShape(group node, depth int, visit func(shapes ...node) error) error {
	if depth > maxGroupDepth {
		return content.Damaged("its shapes are grouped more than %d deep", maxGroupDepth)
	}
	// A group's first shape is the group itself.
	table, _ := group.child(artShape).child(artMoreOptions).option(optionTable)
	var cells []node
	for child := range group.children() {
		var err error
		switch {
		case child.kind == artGroup:
			err = eachShape(child, depth+1, visit)
		case child.kind == artShape && table&1 != 0:
			cells = append(cells, child)
		case child.kind == artShape:
			err = visit(child)
		}
		if err != nil {
			return err
		}
	}
	return visit(cells...)
}

// writeParagraphs adds a shape's text, which is set off from all other.
func writeParagraphs(out *content.Builder, text []byte, aside bool) {
	if len(text) == 0 {
		return
	}
	out.Paragraph()
	if aside {
		out.BeginAside()
		defer out.EndAside()
	}
	writeText(out, text)
	out.Paragraph()
}

// writeText adds text in which CR ends a paragraph, and VT or LF a line.
func writeText(out *content.Builder, text []byte) {
	for {
		at := bytes.IndexAny(text, "\r\v\n\t")
		if at < 0 {
			out.Write(text)
			return
		}
		out.Write(text[:at])
		switch text[at] {
		case '\r':
			out.Paragraph()
		case '\t':
			out.Tab()
		default:
			out.Break()
		}
		text = text[at+1:]
	}
}
