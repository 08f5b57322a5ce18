package content

import (
	"bytes"
	"slices"
)

// Builder joins runs of text, with single spaces and line breaks between them,
// and keeps track of asides and pages.
type Builder struct {
	text    []byte
	pending string // the separator owed before the next visible character

	asides     []Span
	asideDepth int
	afterAside bool // the last text was an aside, so more of one extends it
	pages      []int
	newPages   int // that begin with the next visible character
}

// BuilderFor sets aside room for the text of a large source, since growing to
// that size step by step would take several times the memory.
func BuilderFor(source []byte) Builder {
	const large = 1 << 20
	if len(source) < large {
		return Builder{}
	}
	return Builder{text: make([]byte, 0, len(source))}
}

// Write adds text and collapses its white space.
func (b *Builder) Write(text []byte) {
	for len(text) > 0 {
		n := 0
		for n < len(text) && text[n] > ' ' {
			n++
		}
		if n == 0 {
			b.Space()
			n = 1
		} else {
			b.WriteVerbatim(text[:n])
		}
		text = text[n:]
	}
}

// WriteVerbatim adds text with its white space.
func (b *Builder) WriteVerbatim(text []byte) {
	if len(text) == 0 {
		return
	}
	if len(b.text) > 0 {
		b.text = append(b.text, b.pending...)
	}
	b.pending = ""
	for ; b.newPages > 0; b.newPages-- {
		b.pages = append(b.pages, len(b.text))
	}
	if b.asideDepth > 0 && !b.afterAside {
		b.asides = append(b.asides, Span{Start: len(b.text)})
	}
	b.text = append(b.text, text...)
	b.afterAside = b.asideDepth > 0
	if b.afterAside {
		b.asides[len(b.asides)-1].End = len(b.text)
	}
}

// WriteLine adds text with its white space, and ends the line.
func (b *Builder) WriteLine(text []byte) {
	b.WriteVerbatim(text)
	b.Break()
}

// Space ends the word.
func (b *Builder) Space() { b.separate(" ") }

// Tab ends a table's cell. No key phrase runs across it.
func (b *Builder) Tab() { b.separate("\t") }

// Break ends the line.
func (b *Builder) Break() { b.separate("\n") }

// Paragraph ends the line and leaves one blank. No key phrase runs across it.
func (b *Builder) Paragraph() { b.separate("\n\n") }

// separate keeps the strongest separator of those that meet.
func (b *Builder) separate(separator string) {
	if b.pending == "" || b.pending == " " || separator[0] == '\n' && len(separator) >= len(b.pending) {
		b.pending = separator
	}
}

// NewPage begins a page, slide or sheet. Call it for the first and for empty ones too.
func (b *Builder) NewPage() {
	b.Paragraph()
	b.newPages++
}

// BeginAside makes what follows an aside, up to the matching EndAside. Both end the word.
func (b *Builder) BeginAside() {
	b.Space()
	b.asideDepth++
}

// EndAside is described at BeginAside.
func (b *Builder) EndAside() {
	b.Space()
	b.asideDepth = max(b.asideDepth-1, 0)
}

// Append adds a part, such as an attachment, on lines of its own. Its asides stay
// asides. Its pages are not the whole's, and are dropped.
func (b *Builder) Append(part Content) {
	if len(part.Text) == 0 {
		return
	}
	b.Break()
	depth := b.asideDepth
	for i, stretch := range part.Body() {
		b.WriteVerbatim(stretch)
		if i < len(part.Asides) {
			b.asideDepth++
			b.WriteVerbatim(part.Text[part.Asides[i].Start:part.Asides[i].End])
			b.asideDepth = depth
		}
	}
	b.Break()
}

// AppendAside adds a part, all of it an aside.
func (b *Builder) AppendAside(part Content) {
	b.BeginAside()
	b.Append(part)
	b.EndAside()
}

// Bytes returns the text so far.
func (b *Builder) Bytes() []byte { return b.text }

// Content returns all that was built.
func (b *Builder) Content(properties Properties) Content {
	pages := append(b.pages, slices.Repeat([]int{len(b.text)}, b.newPages)...) //nolint:gocritic // the builder's own list must not gain the empty pages
	return Content{Properties: properties, Text: b.text, Asides: b.asides, Pages: pages}
}

// Capture copies a stretch of what a Builder is given, such as a title.
type Capture struct {
	start int
	open  bool
	Text  string
}

// Begin starts the stretch, unless an earlier one had text.
func (c *Capture) Begin(b *Builder) {
	if c.Text == "" && !c.open {
		c.start, c.open = len(b.text), true
	}
}

// End ends the stretch, if it is open.
func (c *Capture) End(b *Builder) {
	if c.open {
		c.Text, c.open = string(bytes.TrimSpace(b.text[c.start:])), false
	}
}
