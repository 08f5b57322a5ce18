package office

import (
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

type odfStyle struct {
	style
	master string // the master page that it begins
}

// visitStyles reads styles.xml, and the styles at the start of content.xml.
func (o *odf) visitStyles(n *node) {
	switch n.Name {
	case "style":
		o.readStyle(n)
	case "master-page":
		o.readMaster(n)
	}
}

func (o *odf) readStyle(n *node) {
	name := n.Attribute("*:name")
	current := o.styles[n.Attribute("*:parent-style-name")]
	current.title = name == "Title" || current.title && n.parent() == "automatic-styles"
	current.master = n.Attribute("*:master-page-name")
	n.with(func(n *node) {
		if before := n.Attribute("*:break-before"); before != "" {
			current.breakBefore = before == "page"
		}
		if after := n.Attribute("*:break-after"); after != "" {
			current.breakAfter = after == "page"
		}
		if position := n.Attribute("*:text-position"); position != "" { // such as "super 58%" or "33% 58%"
			percent, _, _ := strings.Cut(position, "%")
			rise, _ := strconv.ParseFloat(percent, 64)
			current.raised = rise > 0 || strings.HasPrefix(position, "super")
		}
	})
	n.atEnd(func() { o.styles[name] = current })
}

// applyStyle takes a paragraph or a table.
func (o *odf) applyStyle(n *node) {
	name := n.Attribute("*:style-name")
	applied := o.styles[name]
	if applied.breakBefore || applied.master != "" {
		o.breakPage(breakBefore)
	}
	if applied.breakAfter {
		n.atEnd(func() { o.breakPage(hardBreak) })
	}
	if applied.title || name == "Title" {
		n.atEnd(o.beginTitle())
	}
}

// readMaster keeps the text of a master page: headers, footers, and what is behind every slide.
func (o *odf) readMaster(n *node) {
	name := n.Attribute("*:name")
	o.afford(1, contentSize)
	master := newODF(o.container, &flow{})
	master.inMaster = true
	n.with(func(n *node) {
		if n.Attribute("*:display") == "false" || n.Name == "notes" {
			n.skip()
		} else {
			master.visit(n)
		}
	})
	n.atEnd(func() {
		o.masters[name] = master.content(content.Properties{})
		o.masterOrder = append(o.masterOrder, name)
	})
}

// placeMaster adds a master page's text as an aside, where it is first used.
func (o *odf) placeMaster(name string) {
	defer o.beginAside()()
	o.append(o.masters[name])
	delete(o.masters, name)
}
