package fulltext

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// A text that comes without a layout is mostly far from any match, and analyzing all of it
// would be most of a search's time. So it is skimmed: first for the stretches that have the
// start of a clause's longest word, and then for the words in those that may match.

// layOut returns a layout that serves only this matcher.
func (m *Matcher) layOut(text string) Layout {
	r, inRun := m.analyzers.NewReader(m.language), false
	r.text = text
	for start, end := range m.stretches(text) {
		for token := range m.analyzers.searchTokens(m.language, text[start:end]) {
			token.Start, token.End = start+token.Start, start+token.End
			idle := !m.mayMatch(token.Term, text[token.Start:token.End])
			if !idle || !inRun { // the first of a run keeps the words around it from being a phrase
				r.add(token)
			}
			inRun = idle
		}
	}
	return r.analysis.Layout
}

// A text is skimmed in chunks of so many bytes, and then as many as make a word whole.
const chunkBytes = 256

// addNeedles notes what an ASCII text must hold, in lower case, wherever it has the clause.
// A stemmer changes no more than the last two letters of what it keeps of a word.
func (m *Matcher) addNeedles(words []Word, mode Mode) {
	longest := slices.MaxFunc(words, func(a, b Word) int { return len(a.Terms[0]) - len(b.Terms[0]) })
	m.reach = max(m.reach, len(words)-1)
	if mode == AsPrefix {
		m.needles = append(m.needles, []byte(longest.Spelling))
		return
	}
	for _, term := range longest.Terms {
		m.needles = append(m.needles, []byte(term[:max(1, len(term)-2)]))
	}
}

// stretches yields the byte ranges that may hold a match, in order.
func (m *Matcher) stretches(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var lower []byte
		from, to := 0, 0
		for end := 0; end < len(text); {
			start := end
			end = nextSpace(text, start+chunkBytes)
			lower = appendLower(lower[:0], text[start:end])
			if !hasVariants(m.language, text[start:end]) && !slices.ContainsFunc(m.needles, func(needle []byte) bool { return bytes.Contains(lower, needle) }) {
				continue
			}
			// The rest of a phrase may lie outside the chunk. One word more parts this stretch from the next.
			before := to + wordsBefore(text[to:max(to, start)], m.reach+1)
			if before > to {
				if !yield(from, to) {
					return
				}
				from = before
			}
			to = wordsAfter(text, max(to, end), m.reach+1)
		}
		yield(from, to)
	}
}

const spaces = " \t\r\n"

func nextSpace(text string, at int) int {
	if i := strings.IndexAny(text[min(at, len(text)):], spaces); i >= 0 {
		return at + i
	}
	return len(text)
}

func hasWord(run string) bool {
	return strings.ContainsFunc(run, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// wordsBefore returns where the last n or more words of a text begin.
func wordsBefore(text string, n int) int {
	for n > 0 && text != "" {
		space := max(0, strings.LastIndexAny(text, spaces))
		if hasWord(text[space:]) {
			n--
		}
		text = text[:space]
	}
	return len(text)
}

// wordsAfter returns where n or more words after a space end.
func wordsAfter(text string, at, n int) int {
	for n > 0 && at < len(text) {
		space := nextSpace(text, at+1)
		if hasWord(text[at:space]) {
			n--
		}
		at = space
	}
	return at
}

func (m *Matcher) mayMatch(term, written string) bool {
	switch {
	case hasVariants(m.language, written):
		return true
	case !hasParts(written):
		return m.mayHave(term[0], len(term)) || m.prefixStarts[written[0]|0x20]
	}
	// A part's term starts with its first letter, or one after an apostrophe, or a digit.
	for i := range len(written) {
		first := written[i] | 0x20
		if (m.shapes[first] != 0 || m.prefixStarts[first]) && (i == 0 || !isLetter(written[i]) || !isLetter(written[i-1])) {
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
