package office

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// DOCX reads a Word document. A footnote or comment follows the paragraph that
// refers to it, and so is on its page. Endnotes, headers and footers come last.
func DOCX(archive *unzip.Archive, host content.Host) (content.Content, error) {
	o := newOOXML(newContainer(archive, host))
	main := cmp.Or(mainPart(archive), "word/document.xml")
	links := o.relationships(main)
	o.fail(o.Expect(main))
	o.word = wordState{styles: o.wordStyles(links.target("styles", "word/styles.xml")), notes: map[string]content.Content{}}
	for _, kind := range []string{"footnotes", "comments"} {
		o.readIfPresent(links.target(kind, "word/"+kind+".xml"))
	}
	loose := o.content(content.Properties{}) // what those parts hold outside any note
	o.flow = &flow{}
	o.claim(main)
	o.scan(main, o.newPart(links, 0).visit)
	for _, key := range o.word.noteOrder {
		o.placeNote(key)
	}
	o.append(loose)
	o.readIfPresent(links.target("endnotes", "word/endnotes.xml"))
	o.followAll(links, 0)
	return o.document(o.content(o.officeProperties()))
}

func (o *ooxml) readIfPresent(name string) {
	if o.Has(name) {
		o.once(name, func() {
			defer o.beginFloat()()
			o.read(name, o.relationships(name), 0)
		})
	}
}

// wordState is what only WordprocessingML needs.
type wordState struct {
	styles    map[string]style
	notes     map[string]content.Content // that wait for their reference
	noteOrder []string
	inNote    bool

	fields        int // open fields
	instructionAt int // the depth of the field whose instruction this is, or 0
}

// style is what a named style means for the text.
type style struct{ title, raised, breakBefore, breakAfter bool }

func (c *container) wordStyles(name string) map[string]style {
	styles := map[string]style{}
	var current style
	c.scanOptional(name, func(n *node) {
		value := n.Attribute("*:val")
		switch n.Name {
		case "style":
			id := n.Attribute("*:styleId")
			current = style{}
			n.atEnd(func() { styles[id] = current })
		case "name": // an id is in the author's language, but this is English
			current.title = strings.EqualFold(value, "title")
		case "basedOn":
			current.raised, current.breakBefore = styles[value].raised, styles[value].breakBefore
		case "vertAlign":
			current.raised = value == "superscript"
		case "pageBreakBefore":
			current.breakBefore = isOn(n)
		}
	})
	return styles
}

// isOn reads one of Word's switches, which need no value.
func isOn(n *node) bool { return isTrue(cmp.Or(n.Attribute("*:val"), "on")) }

func (p *part) visitWord(n *node) {
	switch n.Name {
	case "tab", "ptab":
		if n.parent() != "tabs" && n.parent() != "tabLst" {
			p.out().Tab()
		}
	case "sym":
		p.apart = true
	case "noBreakHyphen":
		p.write([]byte("-"))
	case "vertAlign":
		p.raised = n.Attribute("*:val") == "superscript"
	case "rStyle":
		p.raised = p.word.styles[n.Attribute("*:val")].raised
	case "pPr":
		p.paragraphProperties(n)
	case "sectPr":
		p.section(n)
	case "lastRenderedPageBreak":
		p.breakPage(softBreak)
	case "del", "moveFrom":
		n.with(p.visitDeleted)
	case "rPrChange": // the formatting before a tracked change
		n.skip()
	case "showingPlcHdr":
		if isOn(n) {
			n.skipRestOf("sdt")
		}
	case "fldChar":
		p.word.field(n.Attribute("*:fldCharType"))
	case "ddList":
		p.dropDown(n)
	case "footnote":
		p.note(n)
	case "footnoteReference", "endnoteReference":
		p.apart = true
		fallthrough
	case "commentReference":
		p.placeNote(strings.TrimSuffix(n.Name, "Reference") + n.Attribute("*:id"))
	}
}

// visitDeleted keeps a deleted chart or object from being read as one that nothing has placed.
func (p *part) visitDeleted(n *node) {
	if link, ok := p.placed(n); ok {
		p.claim(link.target)
	}
}

func (p *part) paragraphProperties(n *node) {
	var current style
	n.with(func(n *node) {
		switch n.Name {
		case "pStyle":
			id := n.Attribute("*:val")
			current = p.word.styles[id]
			if current.title || strings.EqualFold(id, "title") {
				n.atEndOf("p", p.beginTitle())
			}
		case "pageBreakBefore":
			current.breakBefore = isOn(n)
		case "sectPr":
			p.section(n)
			n.atEndOf("p", p.endSection)
		case "pPrChange":
			n.skip()
		}
	})
	n.atEnd(func() {
		if current.breakBefore {
			p.breakPage(breakBefore)
		}
	})
}

func (p *part) endSection() {
	if p.floating == 0 {
		p.breakPage(hardBreak)
		p.pages.section = len(p.pages.places)
	}
}

// section reads a section's properties. They stand at its end, and only there
// does it turn out whether it began on a new page.
func (p *part) section(n *node) {
	n.with(func(n *node) {
		start := n.Attribute("*:val")
		if n.Name == "sectPrChange" {
			n.skip()
		} else if n.Name == "type" && (start == "continuous" || start == "nextColumn") {
			p.pages.continueSection()
		}
	})
}

// field follows the marks around an instruction, inside which the results of other fields are no text.
func (w *wordState) field(mark string) {
	switch mark {
	case "begin":
		w.fields++
		w.instructionAt = cmp.Or(w.instructionAt, w.fields)
	case "separate", "end":
		if w.instructionAt == w.fields {
			w.instructionAt = 0
		}
		if mark == "end" {
			w.fields = max(w.fields-1, 0)
		}
	}
}

// endFields keeps a field that is never closed from hiding more than its paragraph.
func (w *wordState) endFields() { w.fields, w.instructionAt = 0, 0 }

// dropDown adds the chosen entry of a form's list, which is nowhere in the text.
func (p *part) dropDown(n *node) {
	var (
		result, preset string
		entries        []string
	)
	n.with(func(n *node) {
		switch value := n.Attribute("*:val"); n.Name {
		case "result":
			result = value
		case "default":
			preset = value
		case "listEntry":
			entries = append(entries, value)
		}
	})
	n.atEnd(func() {
		if i, _ := strconv.Atoi(cmp.Or(result, preset)); i >= 0 && i < len(entries) {
			p.write([]byte(" " + entries[i] + " "))
		}
	})
}

// note sets a footnote or comment aside until its reference is met.
func (p *part) note(n *node) {
	key, outer := n.Name+n.Attribute("*:id"), p.flow
	if _, taken := p.word.notes[key]; taken || p.word.inNote || p.word.notes == nil {
		return
	}
	p.afford(1, contentSize)
	p.flow, p.word.inNote = &flow{}, true
	n.atEnd(func() {
		p.word.notes[key] = p.content(content.Properties{})
		p.word.noteOrder = append(p.word.noteOrder, key)
		p.flow, p.word.inNote = outer, false
	})
}

func (o *ooxml) placeNote(key string) {
	if note, ok := o.word.notes[key]; ok && !o.word.inNote {
		delete(o.word.notes, key)
		defer o.beginFloat()()
		o.append(note)
	}
}
