package markup

import (
	"bytes"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// traits is what an element's name and attributes say about its text.
type traits uint32

const (
	inline traits = 1 << iota // may stand inside a word
	apart                     // is inline, but a word of its own
	unit                      // is inline, but never shares a word with another unit
	row                       // sets its links and spans apart
	cell
	entry // of a list or a table
	void
	noText
	preformatted
	code
	link
	control
	menu     // shows only what is selected
	selected // in a menu
	heading
	caption // of the page: its <title> or an <h1>

	holdsPage // has classes that describe the layout, and may be hidden until it has loaded
	mainContent
	article
	form    // may wrap the whole page
	section // gives a header or footer inside it a scope other than the site
	notes   // footnotes, which are body wherever they stand
	unclosed

	header   // of the site, unless it holds the page's heading
	named    // furniture by a class or an id
	landmark // furniture by its tag or role
	unseen   // hidden, or navigation
	quoted   // a mail's thread or signature

	furniture = header | named | landmark | unseen | quoted
)

// has reports whether t has any of some.
func (t traits) has(some traits) bool { return t&some != 0 }

func tagTraits(tag atom.Atom) traits {
	switch tag {
	case atom.A, atom.Span, atom.Em, atom.Strong, atom.B, atom.I, atom.U, atom.S, atom.Bdi, atom.Bdo, atom.Big, atom.Dfn,
		atom.Font, atom.Mark, atom.Nobr, atom.Ruby, atom.Rb, atom.Small, atom.Strike, atom.Sub, atom.Var:
		return inline
	case atom.Abbr, atom.Acronym, atom.Cite, atom.Data, atom.Del, atom.Ins:
		return inline | unit
	case atom.Code, atom.Tt, atom.Samp:
		return inline | code
	case atom.Kbd:
		return inline | code | unit
	case atom.Sup, atom.Time, atom.Q:
		return inline | apart
	case atom.Wbr:
		return inline | void
	case atom.Rp, atom.Rt:
		return inline | noText
	case atom.Br, atom.Img, atom.Hr, atom.Meta, atom.Link, atom.Input, atom.Col, atom.Area, atom.Base, atom.Embed,
		atom.Param, atom.Source, atom.Track:
		return void
	case atom.Script, atom.Style, atom.Template, atom.Svg, atom.Iframe, atom.Noembed, atom.Datalist, atom.Annotation:
		return noText
	case atom.Pre:
		return preformatted | code
	case atom.Td, atom.Th:
		return cell
	case atom.Li, atom.Dt, atom.Dd, atom.Tr:
		return entry
	case atom.Form:
		return form
	case atom.Button:
		return control
	case atom.Select:
		return menu
	case atom.Title, atom.H1:
		return caption
	case atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return heading
	case atom.Html, atom.Body:
		return holdsPage
	case atom.Main:
		return holdsPage | mainContent | section
	case atom.Article:
		return holdsPage | article | section
	case atom.Section, atom.Blockquote, atom.Figure:
		return section
	case atom.Header:
		return header
	case atom.Footer, atom.Aside, atom.Dialog, atom.Search:
		return landmark
	case atom.Nav, atom.Noscript, atom.Noframes:
		return unseen
	default:
		return 0
	}
}

func traitsOf(tag atom.Atom, a *attributes, parent *element) traits {
	t := tagTraits(tag) | a.traits
	if tag == atom.A && a.href != nil {
		t |= link | unit
	}
	if tag == atom.Blockquote && bytes.EqualFold(a.kind, []byte("cite")) {
		t |= quoted
	}
	if parent.own.has(row) && (tag == atom.Span || tag == atom.A) {
		t |= apart
	}
	t |= nameTraits(tag, a.class, a.id)
	if parent.inherited.has(section) {
		t &^= header
		if tag == atom.Footer {
			t &^= landmark
		}
	}
	if parent.inherited.has(code) { // highlighters have classes such as "tag" and "header"
		t &^= apart | row | header | named
	}
	if t.has(holdsPage | caption) {
		t &^= header | named | notes
	}
	if t.has(holdsPage) {
		t &^= unseen | noText
	}
	if t.has(notes) && t.has(inline) {
		t = t&^notes | apart // the mark that leads to one
	}
	return t
}

// attributes holds those that matter, until the tokenizer's next token.
type attributes struct {
	class, id, href   []byte
	kind, name, value []byte // of a field or a meta element
	traits            traits // that the others give
}

func (a *attributes) read(z *html.Tokenizer) {
	for more := true; more; {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch string(key) {
		case "class":
			a.class = value
		case "id":
			a.id = value
		case "href":
			a.href = value
		case "type":
			a.kind = value
		case "name", "property":
			a.name = value
		case "value", "content":
			a.value = value
		case "itemprop":
			if a.name == nil {
				a.name = value
			}
		case "selected":
			a.traits |= selected
		case "hidden":
			if string(value) != "until-found" {
				a.traits |= unseen
			}
		case "style":
			a.traits |= styleTraits(value)
		case "role", "epub:type":
			for role := range bytes.FieldsSeq(value) {
				a.traits |= roleTraits(role)
			}
		}
	}
}

func roleTraits(role []byte) traits {
	switch string(bytes.TrimPrefix(role, []byte("doc-"))) {
	case "main":
		return tagTraits(atom.Main)
	case "article":
		return tagTraits(atom.Article)
	case "navigation", "search", "menu", "menubar":
		return unseen
	case "banner":
		return header
	case "contentinfo", "complementary", "dialog", "alertdialog", "toolbar":
		return landmark
	case "note", "footnote", "footnotes", "endnote", "endnotes", "rearnote", "rearnotes":
		return notes
	case "noteref", "backlink":
		return noText | apart
	case "button", "tab", "menuitem", "listitem":
		return apart
	}
	return 0
}

// showsValue reports whether an input is a field that one types into and can read.
func (a *attributes) showsValue() bool {
	switch string(bytes.ToLower(a.kind)) {
	case "hidden", "password", "submit", "reset", "button", "image", "checkbox", "radio", "file", "range", "color":
		return false
	}
	return len(a.value) > 0
}

// isFurnitureField spots the fields that give away a form for comments or for searching.
func (a *attributes) isFurnitureField(tag atom.Atom) bool {
	return tag == atom.Input && (string(a.kind) == "search" || string(a.name) == "q" || string(a.name) == "comment_post_ID")
}
