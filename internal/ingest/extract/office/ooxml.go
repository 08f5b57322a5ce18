package office

import (
	"cmp"
	"strconv"
	"strings"
)

// ooxml walks the parts of Office Open XML along their relationships.
type ooxml struct {
	*container
	*flow

	word       wordState
	inWorkbook bool
	threaded   map[string]bool // cells with a threaded comment
	frames     int             // charts, slicers and the like, so far
}

func newOOXML(c *container) *ooxml {
	return &ooxml{container: c, flow: &flow{}, threaded: map[string]bool{}}
}

// part reads one part. WordprocessingML, DrawingML and a sheet's comments all keep their text in <t>.
type part struct {
	*ooxml
	role   role
	links  map[string]relationship
	labels map[string]bool // of a chart, each of whose series repeats the categories
	chosen bool            // the last choice among alternatives had content
}

func (o *ooxml) newPart(links relationships, role role) *part {
	return &part{ooxml: o, role: role, links: links.byID(), labels: map[string]bool{}}
}

// read adds a part, and then all that it links to and has not placed.
func (o *ooxml) read(name string, links relationships, role role) {
	o.scan(name, o.newPart(links, role).visit)
	o.followAll(links, role)
}

func (o *ooxml) followAll(links relationships, from role) {
	for _, wanted := range textParts {
		for _, link := range links {
			if link.kind == wanted.kind {
				o.follow(link, from)
			}
		}
	}
}

func (o *ooxml) follow(link relationship, from role) {
	role, holdsText := roleOf(link.kind, from)
	if !holdsText {
		return
	}
	o.once(link.target, func() {
		defer o.beginFloat()()
		if role&asAside != 0 {
			defer o.beginAside()()
		}
		if role&inPlace != 0 {
			o.notePicture()
		}
		if role&asFile != 0 {
			o.append(o.embedded(link.target, o.fileName(link)))
		} else {
			o.read(link.target, o.relationships(link.target), role)
		}
	})
}

// notePicture passes over a logo in a header.
func (o *ooxml) notePicture() { o.pictures = o.pictures || o.asides == 0 }

// placed returns the part that an element puts in its place.
func (p *part) placed(n *node) (relationship, bool) {
	link, ok := p.links[cmp.Or(n.Attribute("*:id"), n.Attribute("*:dm"))]
	if !ok {
		return link, false
	}
	role, _ := roleOf(link.kind, p.role)
	return link, role&inPlace != 0
}

func (p *part) visit(n *node) {
	if n.isText() {
		p.visitText(n)
		return
	}
	if link, ok := p.placed(n); ok {
		p.follow(link, p.role)
	}
	switch n.Name {
	case "p":
		p.paragraph(n)
		n.atEnd(p.word.endFields)
	case "r":
		p.raised = false
	case "rPr":
		rise, _ := strconv.ParseFloat(strings.TrimSuffix(n.Attribute("baseline"), "%"), 64)
		p.raised = rise > 0
	case "br", "cr":
		p.out().Break()
		if n.Attribute("*:type") == "page" {
			p.breakPage(hardBreak)
		}
	case "tbl":
		p.table(n)
	case "tr":
		p.row(n)
	case "tc":
		p.cell(n)
	case "oMath", "e", "num", "den", "sub", "sup", "deg": // the terms of a formula
		p.apart = true
		n.atEnd(func() { p.apart = true })
	case "rt", "rPh": // a reading aid
		n.skip()
	case "AlternateContent":
		p.chosen = false
	case "Choice", "Fallback":
		p.alternative(n)
	case "comment", "threadedComment", "cm":
		p.comment(n)
	default:
		p.visitDrawing(n)
		p.visitWord(n)
		if p.role&asChart != 0 {
			p.visitChart(n)
		}
	}
}

func (p *part) visitText(n *node) {
	switch parent := n.parent(); {
	case parent != "t" && parent != "text", p.word.instructionAt > 0:
	case p.inWorkbook:
		p.write([]byte(unescapeCell(string(n.Text))))
	default:
		p.write(n.Text)
	}
}

// alternative reads the first of several copies that has content. After a
// frame, the fallback only says that old programs cannot show it.
func (p *part) alternative(n *node) {
	if p.chosen {
		n.skip()
		return
	}
	before := p.runs + p.frames
	n.atEnd(func() { p.chosen = p.runs+p.frames != before })
}

// comment passes over the copy of a threaded comment that Excel keeps for its old versions.
func (p *part) comment(n *node) {
	cell := n.Attribute("ref")
	switch {
	case n.Name == "threadedComment":
		p.threaded[cell] = true
	case n.Name == "comment" && !p.inWorkbook:
		p.note(n)
	case p.threaded[cell]:
		n.skip()
	}
	p.out().Paragraph()
}

func (p *part) visitDrawing(n *node) {
	switch n.Name {
	case "txbxContent":
		n.atEnd(p.beginFloat())
	case "textpath": // WordArt
		defer p.beginFloat()()
		p.writeBlock(n.Attribute("string"))
	case "graphicFrame":
		p.frames++
	case "blip", "imagedata":
		p.notePicture()
	case "docPr", "cNvPr", "shape":
		p.describe(n.Attribute("title"))
		p.describe(cmp.Or(n.Attribute("descr"), n.Attribute("alt")))
	case "ph":
		p.placeholder(n)
	case "fld": // a slide's number or date, unless it shows a cell
		if p.role&asChart != 0 {
			n.skip()
		} else if n.Attribute("type") != "TxLink" {
			n.atEnd(p.beginAside())
		}
	}
}

// placeholder applies the role that a shape has on its slide.
func (p *part) placeholder(n *node) {
	switch kind := n.Attribute("type"); {
	case p.role&asLayout != 0:
		n.skipRestOf("sp")
	case kind == "title", kind == "ctrTitle":
		n.atEndOf("sp", p.beginTitle())
	case kind == "hdr", kind == "ftr", kind == "dt", kind == "sldNum":
		n.atEndOf("sp", p.beginAside())
	}
}

// visitChart adds the names of series and categories. Titles are paragraphs like any other.
func (p *part) visitChart(n *node) {
	switch {
	case n.Name == "numRef", n.Name == "numLit", n.Name == "numDim", n.Name == "txPr":
		n.skip()
	case n.Name == "v", n.Name == "pt" && n.parent() == "lvl":
		n.gather(func(label string) {
			if !p.labels[label] {
				p.labels[label] = true
				p.writeBlock(label)
			}
		})
	}
}
