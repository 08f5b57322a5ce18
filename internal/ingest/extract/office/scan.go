package office

import (
	"errors"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

// maxElementDepth is far beyond tables in text boxes in tables.
const maxElementDepth = 1000

// visitor is called for the start of each element, and for each run of text, which has no Name.
type visitor func(*node)

// node is the place that a scan has reached. It is valid only during its visit.
type node struct {
	markup.Token
	open []openElement // the first stands for the part itself
}

type openElement struct {
	name    string
	visit   visitor // of what it holds
	closers []func()
}

// scan visits the XML of a part. One that is cut short keeps what it has.
func (c *container) scan(part string, visit visitor) {
	n := &node{open: []openElement{{visit: visit}}}
	isXML := false
	source := c.text(part)
	c.fail(markup.ScanXML(source, c.check, func(t markup.Token) {
		switch {
		case t.Kind == markup.End:
			n.closeDownTo(n.depthOf(t.Name))
		case len(n.open) > maxElementDepth:
			c.fail(damagedPart(part, "its elements are nested too deeply"))
		default:
			isXML = isXML || t.Kind == markup.Start
			n.visit(t)
		}
	}))
	if !isXML && len(source) > 0 {
		c.fail(damagedPart(part, "it is not XML"))
	}
	if len(n.open) > 1 && c.err == nil {
		c.lose(part, errors.New("its end is missing"))
	}
	n.closeDownTo(1)
}

func (n *node) visit(t markup.Token) {
	n.Token = t
	visit := n.open[len(n.open)-1].visit
	if t.Kind == markup.Start {
		// Reusing the slot's list saves an allocation for each cell of a sheet.
		n.open = slices.Grow(n.open, 1)[:len(n.open)+1]
		slot := &n.open[len(n.open)-1]
		*slot = openElement{t.Name, visit, slot.closers[:0]}
	}
	visit(n)
}

// depthOf finds the nearest open element of a name. If there is none, it is past them all.
func (n *node) depthOf(name string) int {
	const reach = 16 // so that a stray end tag costs little
	for depth := len(n.open) - 1; depth > max(len(n.open)-reach, 0); depth-- {
		if n.open[depth].name == name {
			return depth
		}
	}
	return len(n.open)
}

// closeDownTo ends an element, and those in it whose end tags were left out.
func (n *node) closeDownTo(depth int) {
	for last := len(n.open) - 1; last >= depth; last-- {
		for _, closer := range slices.Backward(n.open[last].closers) {
			closer()
		}
		n.open = n.open[:last]
	}
}

func (n *node) isText() bool { return n.Kind == markup.Text }

// parent names the element that holds this element or text.
func (n *node) parent() string {
	if n.isText() {
		return n.open[len(n.open)-1].name
	}
	return n.open[len(n.open)-2].name
}

// with hands all that the element holds to another visitor.
func (n *node) with(visit visitor) { n.open[len(n.open)-1].visit = visit }

// skip passes over all that the element holds.
func (n *node) skip() { n.with(func(*node) {}) }

// atEnd calls closer when the element ends. Like deferred calls, the last one runs first.
func (n *node) atEnd(closer func()) { n.atEndOf(n.Name, closer) }

// atEndOf is atEnd for the nearest open element of that name, or else for this one.
func (n *node) atEndOf(name string, closer func()) {
	element := n.nearest(name)
	element.closers = append(element.closers, closer)
}

// skipRestOf passes over the children still to come in the nearest open element of that name.
func (n *node) skipRestOf(name string) { n.nearest(name).visit = func(*node) {} }

func (n *node) nearest(name string) *openElement { return &n.open[min(n.depthOf(name), len(n.open)-1)] }

// gather calls done with all the text that the element holds.
func (n *node) gather(done func(string)) {
	var text []byte
	n.with(func(n *node) { text = append(text, n.Text...) })
	n.atEnd(func() { done(string(text)) })
}

// isTrue reads an XML Schema boolean, to which Word adds "on".
func isTrue(value string) bool { return value == "1" || value == "true" || value == "on" }
