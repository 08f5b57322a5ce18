package layout

import (
	"strings"
	"unicode"
)

// LineEndHyphen stands among a page's characters for a hyphen and the line break after it.
const LineEndHyphen = '\uFFFE'

// These are shares of a line's height.
const (
	// wideGap parts columns and cells. LaTeX's narrow gutter is a little wider.
	wideGap = 0.75
	// looseSpace is the most to which justified text stretches a space.
	looseSpace = 1.5
	// touching is less than any space between words.
	touching = 0.1
)

// glyph is a character with its index on the page.
type glyph struct {
	char  rune
	index int
}

type word struct {
	glyphs      []glyph
	first, last Box // of the glyphs at its ends
	// What stands before it. A break is a guess, and often made at a mere raised glyph.
	afterSpace, afterBreak bool
}

func (w word) end() glyph { return w.glyphs[len(w.glyphs)-1] }

func (w word) box() Box { return w.first.union(w.last) }

// Lines groups a page's characters, among which are spaces and line breaks.
func Lines(chars []rune, geometry Geometry) []Line {
	words := splitWords(composeAccents(glyphsOf(chars), geometry))
	measure(words, geometry)
	words = joinTouching(words)
	var lines []Line
	for len(words) > 0 {
		n := 1
		for n < len(words) && inOneLine(words[n-1], words[n]) {
			n++
		}
		lines, words = append(lines, lineOf(words[:n], geometry)), words[n:]
	}
	return lines
}

// PageOfText lays out text that comes without geometry, as that of OCR does.
func PageOfText(text string) Page {
	const width, height, pitch = 500, 10, 12
	page := Page{Box: Box{Right: width}}
	top := 0.0
	for line := range strings.Lines(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			page.Bottom = top - height
			page.Lines = append(page.Lines, Line{Box{0, page.Bottom, width, top}, line})
		}
		top -= pitch
	}
	return page
}

func glyphsOf(chars []rune) []glyph {
	glyphs := make([]glyph, 0, len(chars))
	// On a page that can spell "fi", the same control characters are unnamed symbols.
	spellsLigatures := strings.Contains(string(chars), "fi")
	for i, char := range chars {
		switch ligature := texLigature(chars, i); {
		case ligature != "" && !spellsLigatures:
			for _, letter := range ligature {
				glyphs = append(glyphs, glyph{letter, i})
			}
		case char == LineEndHyphen:
			glyphs = append(glyphs, glyph{'-', i}, glyph{'\n', i})
		case char != '\r' && char != 0:
			glyphs = append(glyphs, glyph{char, i})
		}
	}
	return glyphs
}

// texLigature spells out a ligature of TeX's bitmap fonts, which have no names
// for their glyphs and so leave a control character in the middle of a word.
func texLigature(chars []rune, i int) string {
	if chars[i] >= ' ' {
		return ""
	}
	before, after := chars[max(i-1, 0)], chars[min(i+1, len(chars)-1)]
	isLetter := func(r rune) bool { return 'a' <= r && r <= 'z' }
	if !isLetter(before) && !isLetter(after) || chars[i] == '\r' && after == '\n' {
		return ""
	}
	ligatures := []string{"ff", "fi", "fl", "ffi", "ffl"}
	for _, first := range []rune{0x0B, 0x1B} { // in the encodings OT1 and T1
		if n := int(chars[i] - first); n >= 0 && n < len(ligatures) {
			return ligatures[n]
		}
	}
	return ""
}

// wordLength takes the spaced dots of a table of contents for one word, to save measuring each.
func wordLength(glyphs []glyph) int {
	for i, g := range glyphs {
		isLeader := g.char == ' ' && i > 0 && i+1 < len(glyphs) && glyphs[i-1].char == '.' && glyphs[i+1].char == '.'
		if !isLeader && (unicode.IsSpace(g.char) || unicode.IsControl(g.char)) {
			return i
		}
	}
	return len(glyphs)
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func splitWords(glyphs []glyph) []word {
	words := make([]word, 0, len(glyphs)/4)
	var next word
	for len(glyphs) > 0 {
		n := wordLength(glyphs)
		if n == 0 {
			next.afterBreak = next.afterBreak || glyphs[0].char == '\n'
			next.afterSpace = next.afterSpace || glyphs[0].char != '\n'
			glyphs = glyphs[1:]
			continue
		}
		next.glyphs, glyphs = glyphs[:n:n], glyphs[n:]
		words, next = append(words, next), word{}
	}
	return words
}

func joinTouching(words []word) []word {
	joined := words[:0]
	for _, w := range words {
		if last := len(joined) - 1; last >= 0 && touches(joined[last], w) {
			joined[last].glyphs = append(joined[last].glyphs, w.glyphs...)
			joined[last].last = w.last
		} else {
			joined = append(joined, w)
		}
	}
	return joined
}

// touches reports whether b goes on with a although a break stands between them, as in H₂O.
func touches(a, b word) bool {
	gap, height := b.first.Left-a.last.Right, max(a.last.height(), b.first.height())
	return !b.afterSpace && a.last.level(b.first) && -2*touching*height < gap && gap < touching*height
}

func inOneLine(a, b word) bool {
	if b.afterBreak && !a.last.level(b.first) {
		return false
	}
	return a.box().gap(b.box()) <= wideGap*max(a.box().height(), b.box().height())
}

// lineOf takes the line's height from its usual word, since a symbol's font can be far higher.
func lineOf(words []word, geometry Geometry) Line {
	var text strings.Builder
	box := words[0].box()
	bottoms, tops := make([]float64, len(words)), make([]float64, len(words))
	for i, w := range words {
		if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(spell(w, geometry))
		box = box.union(w.box())
		bottoms[i], tops[i] = w.box().Bottom, w.box().Top
	}
	box.Bottom, box.Top = median(bottoms), median(tops)
	return Line{box, text.String()}
}
