package markup

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// maxOpen bounds the stack of open elements, as browsers do. Text below that
// depth is still read.
const maxOpen = 512

// HTML reads a page or a fragment, without its scripts, styles and template syntax.
// Its furniture, such as navigation and banners, and a mail's quotes are asides.
// It works on tokens, since html.Parse cannot be interrupted, and its tree takes
// eight times the page in memory.
func HTML(source []byte, check content.Check) (content.Content, error) {
	p := htmlPage{out: content.BuilderFor(source)}
	front, source := cutFrontMatter(source)
	p.properties = front.Properties
	p.out.WriteLine(bytes.TrimSpace(front.prose))
	p.layout.begin = p.offset()
	source, err := withoutTemplates(source, htmlTemplates, nil, check)
	if err != nil {
		return content.Content{}, err
	}
	z := html.NewTokenizer(bytes.NewReader(source))
	z.AllowCDATA(true)
	for {
		if err := check(); err != nil {
			return content.Content{}, err
		}
		switch kind := z.Next(); kind {
		case html.ErrorToken: // reading from memory, that is the end
			return p.finish(), nil
		case html.TextToken:
			p.text(z)
		case html.StartTagToken, html.SelfClosingTagToken:
			p.start(z, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := z.TagName()
			p.end(name)
		case html.CommentToken, html.DoctypeToken:
		}
	}
}

type htmlPage struct {
	out        content.Builder
	open       []element
	layout     layout
	seam       seam
	hiddenBy   styleSheet
	properties content.Properties
	meta       metaElements
}

// element is an open element.
type element struct {
	name      string
	tag       atom.Atom
	own       traits
	inherited traits // its own and those of the elements around it
	since     counts // of the page when it opened
	start     int    // in the text
}

func (p *htmlPage) offset() int { return len(p.out.Bytes()) }

// current returns the innermost open element.
func (p *htmlPage) current() *element {
	if len(p.open) == 0 {
		return &noElement
	}
	return &p.open[len(p.open)-1]
}

var noElement element

func (p *htmlPage) text(z *html.Tokenizer) {
	in := p.current()
	if in.tag == atom.Style {
		p.hiddenBy.read(z.Raw())
	}
	if in.inherited.has(noText) || in.inherited.has(menu) && !in.inherited.has(selected) {
		return
	}
	text := z.Text()
	if p.seam.cross(p.out.Bytes(), text) && !in.inherited.has(code) {
		p.out.Space()
	}
	p.write(text, in.inherited)
}

func (p *htmlPage) write(text []byte, in traits) {
	start := p.offset()
	if in.has(preformatted) {
		p.out.WriteVerbatim(text)
	} else {
		p.out.Write(text)
	}
	p.layout.count(p.out.Bytes()[start:], in)
}

func (p *htmlPage) start(z *html.Tokenizer, selfClosing bool) {
	name, hasAttributes := z.TagName()
	e := element{tag: atom.Lookup(name)}
	p.closeImplied(e.tag)
	parent := p.current()
	var a attributes
	// Reading attributes is much of the work, and those of pictures and scripts say nothing.
	isSilent := tagTraits(e.tag).has(void|noText) || parent.inherited.has(noText)
	if hasAttributes && (!isSilent || e.tag == atom.Meta || e.tag == atom.Input) {
		a.read(z)
	}
	e.own = traitsOf(e.tag, &a, parent)
	if p.hiddenBy.hides(&a) && !e.own.has(holdsPage) {
		e.own |= unseen
	}
	e.inherited = parent.inherited | e.own
	if !parent.inherited.has(noText) {
		p.edge(&e)
		if p.seam.open(&e, a.href) {
			p.out.Space()
		}
		p.layout.newLink = p.layout.newLink || e.own.has(link|control)
		p.readValue(&e, &a)
	}
	// XHTML's <script/> and <title/> hold nothing, and we run no scripts and show no frames.
	if selfClosing || e.tag == atom.Noscript || e.tag == atom.Noframes {
		z.NextIsNotRawText()
	}
	// Code must stay hidden even when the stack is full; it cannot nest.
	if selfClosing || e.own.has(void) || len(p.open) >= maxOpen && e.tag != atom.Script && e.tag != atom.Style {
		return
	}
	e.name, e.start, e.since = e.tag.String(), p.offset(), p.layout.counts
	if e.tag == 0 {
		e.name = string(name)
	}
	p.open = append(p.open, e)
}

// readValue reads the elements that say something in their attributes.
func (p *htmlPage) readValue(e *element, a *attributes) {
	switch {
	case e.tag == atom.Meta:
		p.meta.read(a)
	case e.tag == atom.Input && a.showsValue():
		e.start, e.since = p.offset(), p.layout.counts
		p.write(a.value, e.inherited)
		p.edge(e)
		p.layout.close(e, p.offset())
	}
	if a.isFurnitureField(e.tag) {
		if i := slices.IndexFunc(p.open, func(e element) bool { return e.tag == atom.Form }); i >= 0 {
			p.open[i].own |= named
		}
	}
}

// closeImplied supplies the end tags that HTML lets authors leave out.
func (p *htmlPage) closeImplied(next atom.Atom) {
	for {
		var implied bool
		switch p.current().tag {
		case atom.P:
			implied = next != 0 && !tagTraits(next).has(inline|void|noText|control|menu|unseen)
		case atom.A:
			implied = next == atom.A
		case atom.Li:
			implied = next == atom.Li
		case atom.Dt, atom.Dd:
			implied = next == atom.Dt || next == atom.Dd
		case atom.Td, atom.Th:
			implied = next == atom.Td || next == atom.Th || next == atom.Tr
		case atom.Tr:
			implied = next == atom.Tr
		case atom.Option:
			implied = next == atom.Option || next == atom.Optgroup
		case atom.Rt, atom.Rp:
			implied = next == atom.Rt || next == atom.Rp || next == atom.Rb
		case atom.Select, atom.Svg: // left open, they would take the rest of the page
			implied = next == atom.P || next == atom.Div || next == atom.Main
		default:
		}
		if !implied {
			return
		}
		p.closeTo(len(p.open) - 1)
	}
}

func (p *htmlPage) end(name []byte) {
	for i, e := range slices.Backward(p.open) {
		if e.name == string(name) {
			p.closeTo(i)
			return
		}
	}
	if !p.current().inherited.has(noText) {
		p.edge(&element{own: tagTraits(atom.Lookup(name))})
	}
}

func (p *htmlPage) closeTo(depth int) {
	for len(p.open) > depth {
		e := p.current()
		p.open = p.open[:len(p.open)-1]
		if !p.current().inherited.has(noText) {
			p.edge(e)
			p.seam.close(e, e.start == p.offset())
			p.layout.close(e, p.offset())
		}
	}
}

// edge separates what an element holds from what surrounds it.
func (p *htmlPage) edge(e *element) {
	if e.own.has(inline) {
		if e.own.has(apart | furniture) {
			p.out.Space()
		}
		return
	}
	p.layout.endLine(p.out.Bytes())
	switch {
	case e.own.has(cell):
		p.out.Tab()
	case e.own.has(entry | heading | caption): // they end with no full stop, so a key phrase would run on
		p.out.Paragraph()
	default:
		p.out.Break()
	}
}

func (p *htmlPage) finish() content.Content {
	for i := range p.open {
		p.open[i].own |= unclosed
	}
	p.closeTo(0)
	page := p.out.Content(p.properties)
	page.Asides = p.layout.asides(page.Text)
	if page.Title == "" {
		page.Title = p.layout.title(page)
	}
	p.meta.fill(&page.Properties)
	return page
}
