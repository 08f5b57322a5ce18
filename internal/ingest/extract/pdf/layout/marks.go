package layout

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// minRise is the share of the text's height by which a superscript stands above it at least.
	minRise = 0.15
	// maxMarked bounds the glyphs that are measured in one word.
	maxMarked = 60

	superscriptDigits = "⁰¹²³⁴⁵⁶⁷⁸⁹"
)

// spell returns a word, with spaces that part it from its footnote marks.
func spell(w word, geometry Geometry) string {
	chars := make([]rune, len(w.glyphs))
	for i, g := range w.glyphs {
		chars[i] = g.char
	}
	if len(chars) > maxMarked || !isUneven(w, geometry) {
		return string(chars)
	}
	raised := raisedGlyphs(w.glyphs, geometry)
	var out strings.Builder
	for start, end := 0, 0; start < len(chars); start = end {
		for end < len(chars) && raised[end] == raised[start] {
			end++
		}
		before, run, after := string(chars[:start]), string(chars[start:end]), string(chars[end:])
		isMark := raised[start] && isFootnoteMark(before, run, after)
		if isMark && strings.ContainsFunc(before, isLetterOrDigit) {
			out.WriteByte(' ')
		}
		out.WriteString(run)
		if isMark && leadingWord(after) != "" {
			out.WriteByte(' ')
		}
	}
	return out.String()
}

// isUneven is a cheap test for a word that may have a raised part. Besides
// its ends, it measures only the glyphs at which a number or a run of letters ends.
func isUneven(w word, geometry Geometry) bool {
	offLine := func(b Box) bool { return math.Abs(b.Bottom-w.first.Bottom) > minRise*w.first.height() }
	switch {
	case slices.ContainsFunc(w.glyphs, isSuperscriptDigit):
		return true
	case math.Abs(w.last.Left-w.first.Left) <= touching*w.first.height():
		return false // it runs upwards, or shares its row's box
	case offLine(w.last):
		return true
	}
	for i := len(w.glyphs) - 2; i > 0; i-- {
		char, next := w.glyphs[i].char, w.glyphs[i+1].char
		mayEndMark := unicode.IsDigit(char) && !unicode.IsDigit(next) || unicode.IsLetter(char) && !inWord(next)
		if mayEndMark && offLine(geometry.Box(w.glyphs[i].index)) {
			return true
		}
	}
	return false
}

func isSuperscriptDigit(g glyph) bool {
	return g.char >= utf8.RuneSelf && strings.ContainsRune(superscriptDigits, g.char)
}

// raisedGlyphs measures from the word's largest letter, so that what follows a subscript is not raised.
func raisedGlyphs(glyphs []glyph, geometry Geometry) []bool {
	var height, baseline float64
	baselines := make([]float64, len(glyphs))
	for i, g := range glyphs {
		baselines[i] = geometry.Baseline(g.index)
		if !isLetterOrDigit(g.char) || height > 0 && baselines[i] == baseline {
			continue
		}
		if h := geometry.Box(g.index).height(); h > 1.1*height {
			height, baseline = h, baselines[i]
		}
	}
	raised := make([]bool, len(glyphs))
	for i, g := range glyphs {
		raised[i] = isSuperscriptDigit(g) || height > 0 && baselines[i]-baseline > minRise*height
	}
	return raised
}

// isFootnoteMark tells a mark from a raised run that belongs to its word.
func isFootnoteMark(before, run, after string) bool {
	base := trailingWord(before)
	switch letters := count(run, unicode.IsLetter); {
	case letters > 3 && !strings.Contains(run, ","):
		return false // the rest of a word after a large initial
	case !strings.ContainsFunc(before, isLetterOrDigit):
		return letters <= 1 && count(leadingWord(after), unicode.IsLetter) > 1 // but ¹⁴C
	case base == "":
		return true // after punctuation
	case letters > 0:
		return count(base, unicode.IsLower) > 2 // but 2nd, Mme and XIXe
	case strings.HasSuffix(run, "+"), strings.HasSuffix(run, "−"), strings.HasSuffix(run, "-"):
		return false // an ion
	}
	symbol := strings.TrimLeftFunc(base, unicode.IsDigit)
	isPower := utf8.RuneCountInString(symbol) == 1 || slices.Contains([]string{"mm", "cm", "dm", "km", "µm", "μm", "nm", "ft", "mc", "sp"}, symbol)
	return !isPower
}

func inWord(r rune) bool { return isLetterOrDigit(r) || unicode.IsMark(r) }

func leadingWord(s string) string { return s[:len(s)-len(strings.TrimLeftFunc(s, inWord))] }

func trailingWord(s string) string { return s[len(strings.TrimRightFunc(s, inWord)):] }

func count(s string, is func(rune) bool) (n int) {
	for _, r := range s {
		if is(r) {
			n++
		}
	}
	return n
}
