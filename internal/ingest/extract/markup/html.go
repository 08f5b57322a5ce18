package markup

import (
	"bytes"
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// maxOpen bounds the stack of open elements, as browsers do. Text below that
// depth is still read.
const maxOpen = 512

// HTML reads a page or a fragment, without its scripts, styles and navigation.
// It works on tokens, since html.Parse cannot be interrupted, and its tree takes
// eight times the page in memory.
func HTML(source []byte, check content.Check) (content.Content, error) {
	p := htmlPage{out: content.BuilderFor(source)}
	z := html.NewTokenizer(bytes.NewReader(source))
	z.AllowCDATA(true)
	for {
		if err := check(); err != nil {
			return content.Content{}, err
		}
		switch kind := z.Next(); kind {
		case html.ErrorToken: // reading from memory, that is the end
			return p.out.Content(content.Properties{Title: cmp.Or(p.title.Text, p.heading.Text)}), nil
		case html.TextToken:
			p.text(z.Text())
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
	out            content.Builder
	open           []string
	hiddenFrom     int // how many elements were open once the hidden one was; 0 when none is
	quotedFrom     int // likewise, for a mail's quoted thread or signature
	preformatted   int
	title, heading content.Capture
}

func (p *htmlPage) text(text []byte) {
	switch {
	case p.hiddenFrom > 0:
	case p.preformatted > 0:
		p.out.WriteVerbatim(text)
	default:
		p.out.Write(text)
	}
}

func (p *htmlPage) start(z *html.Tokenizer, selfClosing bool) {
	name, hasAttributes := z.TagName()
	tag := atom.Lookup(name)
	p.closeImplied(tag)
	p.edge(tag)
	if selfClosing {
		z.NextIsNotRawText() // XHTML's <script/> and <title/> hold nothing
	}
	if selfClosing || isVoid(tag) {
		return
	}
	// Code must stay hidden even when the stack is full; it cannot nest.
	if len(p.open) >= maxOpen && tag != atom.Script && tag != atom.Style {
		return
	}
	p.open = append(p.open, atom.String(name))
	var hidden, quoted bool
	if hasAttributes && !holdsPage(tag) {
		hidden, quoted = readAttributes(z)
	}
	if p.hiddenFrom == 0 && (isHidden(tag) || hidden) {
		p.hiddenFrom = len(p.open)
	}
	if p.quotedFrom == 0 && quoted {
		p.quotedFrom = len(p.open)
		p.out.BeginAside()
	}
	switch {
	case tag == atom.Pre:
		p.preformatted++
	case p.hiddenFrom > 0:
	case tag == atom.Title:
		p.title.Begin(&p.out)
	case tag == atom.H1:
		p.heading.Begin(&p.out)
	}
}

// closeImplied supplies the end tags that HTML lets authors leave out.
func (p *htmlPage) closeImplied(next atom.Atom) {
	if next == atom.Main && p.hiddenFrom > 0 && p.open[p.hiddenFrom-1] != "template" {
		p.hiddenFrom = 0 // whatever holds the main content is not navigation
	}
	for len(p.open) > 0 {
		var implied bool
		switch p.open[len(p.open)-1] {
		case "p":
			implied = next != 0 && !isInline(next) && !isVoid(next) && !isHidden(next)
		case "li":
			implied = next == atom.Li
		case "dt", "dd":
			implied = next == atom.Dt || next == atom.Dd
		case "td", "th":
			implied = next == atom.Td || next == atom.Th || next == atom.Tr
		case "tr":
			implied = next == atom.Tr
		}
		if !implied {
			return
		}
		p.closeTo(len(p.open) - 1)
	}
}

func (p *htmlPage) end(name []byte) {
	for i, open := range slices.Backward(p.open) {
		if open == string(name) {
			p.closeTo(i)
			break
		}
	}
	p.edge(atom.Lookup(name))
}

func (p *htmlPage) closeTo(depth int) {
	for _, name := range p.open[depth:] {
		switch name {
		case "pre":
			p.preformatted--
		case "title":
			p.title.End(&p.out)
		case "h1":
			p.heading.End(&p.out)
		}
	}
	p.open = p.open[:depth]
	if depth < p.hiddenFrom {
		p.hiddenFrom = 0
	}
	if depth < p.quotedFrom {
		p.quotedFrom = 0
		p.out.EndAside()
	}
}

func (p *htmlPage) edge(tag atom.Atom) {
	if p.hiddenFrom == 0 && !isInline(tag) {
		p.out.Break()
	}
}

// isInline lists the elements that may stand inside a word.
func isInline(tag atom.Atom) bool {
	return slices.Contains([]atom.Atom{
		atom.A, atom.Span, atom.Code, atom.Em, atom.Strong, atom.B, atom.I, atom.U, atom.S, atom.Abbr, atom.Acronym,
		atom.Bdi, atom.Bdo, atom.Big, atom.Cite, atom.Data, atom.Del, atom.Dfn, atom.Font, atom.Ins, atom.Kbd, atom.Mark,
		atom.Nobr, atom.Q, atom.Ruby, atom.Rb, atom.Rp, atom.Rt, atom.Samp, atom.Small, atom.Strike, atom.Sub,
		atom.Time, atom.Tt, atom.Var, atom.Wbr,
	}, tag)
}

func isVoid(tag atom.Atom) bool {
	return slices.Contains([]atom.Atom{
		atom.Br, atom.Img, atom.Hr, atom.Meta, atom.Link, atom.Input, atom.Col, atom.Area, atom.Base, atom.Embed,
		atom.Param, atom.Source, atom.Track, atom.Wbr,
	}, tag)
}

func isHidden(tag atom.Atom) bool {
	return slices.Contains([]atom.Atom{
		atom.Script, atom.Style, atom.Nav, atom.Noscript, atom.Template, atom.Svg, atom.Iframe, atom.Noembed,
		atom.Noframes, atom.Select, atom.Datalist, atom.Rp, atom.Rt, atom.Annotation,
	}, tag)
}

// holdsPage lists the elements whose classes describe the page's layout, and
// which scripts hide until it has loaded.
func holdsPage(tag atom.Atom) bool {
	return tag == atom.Html || tag == atom.Body || tag == atom.Main || tag == atom.Article
}

func readAttributes(z *html.Tokenizer) (hidden, quoted bool) {
	for more := true; more; {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch string(key) {
		case "hidden":
			if string(value) != "until-found" {
				hidden = true
			}
		case "type":
			quoted = quoted || string(value) == "cite"
		case "role", "epub:type":
			switch string(value) {
			case "navigation", "search", "menu", "menubar", "doc-noteref", "noteref":
				hidden = true
			}
		case "class", "id":
			for word := range bytes.FieldsSeq(value) {
				quoted = quoted || slices.Contains(quoteNames, string(word))
				// Generators make an id from each heading, "Navigation" included.
				if slices.Contains(navigationNames, string(word)) && (string(key) == "class" || hasPrefix(word, "navbar") || string(word) == "nav") {
					hidden = true
				}
			}
		}
	}
	return hidden, quoted
}

// quoteNames is what mail programs call a quoted thread or a signature.
var quoteNames = []string{"gmail_quote", "gmail_signature", "moz-signature", "moz-cite-prefix", "yahoo_quoted"}

// navigationNames is what pages from before <nav>, DocBook and Sphinx call
// their navigation.
var navigationNames = []string{"nav", "navbar", "navigation", "navheader", "navfooter", "breadcrumb", "breadcrumbs", "headerlink", "skip-link"}
