// Package markup takes the readable text and the title out of marked-up
// documents. All input is valid UTF-8, and none is refused for being
// malformed: what a reader would see is what comes out.
package markup

import (
	"bytes"
	"html"
	"unicode/utf8"
)

// Page is the readable part of a document.
type Page struct {
	Title string
	Text  []byte
}

// Check is called for every token or piece. Its error stops the work and is
// returned as it is.
type Check func() error

// Builder joins runs of text, with single spaces and line breaks between them.
type Builder struct {
	text    []byte
	pending byte // the separator owed before the next visible character
}

// builderFor sets aside room for the text of a large source, since growing to
// that size step by step would take several times the memory.
func builderFor(source []byte) Builder {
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
	if b.pending != 0 && len(b.text) > 0 {
		b.text = append(b.text, b.pending)
	}
	b.pending = 0
	b.text = append(b.text, text...)
}

// WriteLine adds text with its white space, and ends the line.
func (b *Builder) WriteLine(text []byte) {
	b.WriteVerbatim(text)
	b.Break()
}

// Space ends the word.
func (b *Builder) Space() {
	if b.pending == 0 {
		b.pending = ' '
	}
}

// Break ends the line.
func (b *Builder) Break() { b.pending = '\n' }

// Bytes returns the text so far.
func (b *Builder) Bytes() []byte { return b.text }

// Span remembers where a title stands in a Builder.
type Span struct {
	start int
	open  bool
	Text  string
}

// Begin starts the span, unless an earlier one had text.
func (s *Span) Begin(b *Builder) {
	if s.Text == "" && !s.open {
		s.start, s.open = len(b.text), true
	}
}

// End ends the span, if it is open.
func (s *Span) End(b *Builder) {
	if s.open {
		s.Text, s.open = string(bytes.TrimSpace(b.text[s.start:])), false
	}
}

func cutLine(text []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(text, []byte("\n"))
	return line, rest
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	return []byte(html.UnescapeString(string(text)))
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func isAlphanumeric(b byte) bool { return isLetter(b) || b >= '0' && b <= '9' }

// isRule reports whether line is one punctuation mark repeated, as under a heading.
func isRule(line []byte) bool {
	if len(line) < 3 || line[0] != line[1] || line[0] <= ' ' || line[0] >= utf8.RuneSelf || isAlphanumeric(line[0]) {
		return false
	}
	return bytes.Count(line, line[:1]) == len(bytes.TrimRight(line, " \t"))
}
