package office

import (
	"cmp"
	"path"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

const (
	odfContent  = "content.xml"
	odfManifest = "META-INF/manifest.xml"
)

// ODF reads an OpenDocument text, presentation or drawing.
func ODF(archive *unzip.Archive, host content.Host) (content.Content, error) {
	o := openODF(archive, host)
	o.scan(odfContent, o.visit)
	if !o.pages.hasSlides {
		for _, name := range o.masterOrder {
			o.placeMaster(name)
		}
	}
	return o.document(o.content(o.properties("meta.xml")))
}

// odf reads OpenDocument's text, which is written alike in all its kinds.
type odf struct {
	*container
	*flow

	styles      map[string]odfStyle
	masters     map[string]content.Content // the text of master pages and of slides' footers, until it is placed
	masterOrder []string

	folder      string // of the embedded object that is being read
	inParagraph bool
	inChart     bool
	inMaster    bool
}

func newODF(c *container, f *flow) *odf {
	return &odf{container: c, flow: f, styles: map[string]odfStyle{}, masters: map[string]content.Content{}}
}

func openODF(archive *unzip.Archive, host content.Host) *odf {
	o := newODF(newContainer(archive, host), &flow{})
	o.scanOptional(odfManifest, func(n *node) {
		if n.Name == "encryption-data" {
			o.fail(content.ErrEncrypted)
		}
	})
	o.fail(o.Expect(odfContent))
	o.claim(odfContent)
	o.scanOptional("styles.xml", o.visitStyles)
	return o
}

// set changes a state for as long as an element is open.
func set[T any](n *node, state *T, value T) {
	outer := *state
	*state = value
	n.atEnd(func() { *state = outer })
}

func (o *odf) visit(n *node) {
	if n.isText() {
		if o.inParagraph {
			o.write(n.Text)
		}
		return
	}
	switch n.Name {
	case "automatic-styles":
		n.with(o.visitStyles)
	case "p", "h":
		o.paragraph(n)
		set(n, &o.inParagraph, true)
		o.applyStyle(n)
	case "span":
		set(n, &o.raised, o.raised || o.styles[n.Attribute("*:style-name")].raised)
	case "s", "number":
		n.atEnd(o.out().Space)
	case "tab", "tab-stop":
		o.out().Tab()
	case "line-break":
		o.out().Break()
	case "soft-page-break":
		o.breakPage(softBreak)
	case "table":
		o.table(n)
		o.pages.blocks++
		o.applyStyle(n)
	case "table-row":
		o.row(n)
	case "table-cell", "covered-table-cell":
		o.cell(n)
		if o.inChart && n.Attribute("*:value-type") == "float" {
			n.skip()
		}
	case "note", "footnote", "endnote":
		o.apart = true
		o.float(n)
	case "annotation":
		o.float(n)
	case "tracked-changes", "note-citation", "footnote-citation", "endnote-citation", "ruby-text", "binary-data", "script",
		"placeholder", "page-number", "sheet-name", "math", "label-separator":
		n.skip()
	case "content-control":
		if isTrue(n.Attribute("*:showing-place-holder")) {
			n.skip()
		}
	case "forms":
		n.with(o.visitForm)
	default:
		o.visitDrawing(n)
	}
}

func (o *odf) float(n *node) {
	n.atEnd(o.beginFloat())
	set(n, &o.inParagraph, false)
}

// visitForm adds what controls hold, which is in their attributes.
func (o *odf) visitForm(n *node) {
	switch n.Name {
	case "", "password", "hidden", "item": // an item is an entry that a combo box offers
	case "option":
		if isTrue(n.Attribute("*:current-selected")) {
			o.writeBlock(n.Attribute("*:label"))
		}
	default:
		o.writeBlock(cmp.Or(n.Attribute("*:current-value"), n.Attribute("*:label")))
	}
}

func (o *odf) visitDrawing(n *node) {
	switch n.Name {
	case "page":
		o.out().Paragraph()
		o.breakPage(slideStart)
		for _, use := range []string{"*:master-page-name", "*:use-date-time-name", "*:use-footer-name", "*:use-header-name"} {
			name := n.Attribute(use)
			n.atEnd(func() { o.placeMaster(name) })
		}
	case "header-decl", "footer-decl", "date-time-decl":
		name := n.Attribute("*:name")
		o.afford(1, contentSize)
		n.gather(func(text string) { o.masters[name] = content.Content{Text: []byte(strings.TrimSpace(text))} })
	case "frame", "custom-shape", "g", "rect", "ellipse", "circle", "line", "connector", "polygon", "path", "caption":
		o.shape(n)
	case "title", "desc":
		if !o.inParagraph && !o.inChart { // there they are a field, and the chart's title
			n.gather(o.describe)
		} else if n.Name == "desc" {
			n.skip()
		}
	case "chart":
		set(n, &o.inChart, true)
	case "image":
		o.pictures = o.pictures || !o.inMaster
	case "object", "object-ole":
		o.object(n.Attribute("*:href"))
	}
}

func (o *odf) shape(n *node) {
	class := n.Attribute("*:class")
	isMargin := class == "header" || class == "footer" || class == "date-time" || class == "page-number"
	if isTrue(n.Attribute("*:placeholder")) || o.inMaster && class != "" && !isMargin { // it holds a prompt
		n.skip()
		return
	}
	o.float(n)
	if class == "title" {
		n.atEnd(o.beginTitle())
	} else if isMargin {
		n.atEnd(o.beginAside())
	}
}

// object reads an embedded file, or a document whose parts are in a folder, such as a chart.
func (o *odf) object(link string) {
	name := resolve(o.Archive, path.Join(o.folder, odfContent), strings.TrimPrefix(link, "#"))
	if o.Has(name) {
		o.once(name, func() { o.append(o.embedded(name, path.Base(name))) })
	} else if part := path.Join(name, odfContent); o.Has(part) {
		o.once(part, func() {
			defer o.beginFloat()()
			inner := newODF(o.container, o.flow)
			inner.folder = name
			o.scan(part, inner.visit)
		})
	}
}
