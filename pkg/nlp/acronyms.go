package nlp

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// Longer stop words in capitals are emphasis: MUST, NEVER, WHERE.
	maxAcronymLetters = 3
	// This many words in capitals are shouted even in the middle of a sentence.
	minShoutedWords = 4
)

// looksLikeAcronym reports whether a stop word is spelt as WHO, US or WHO's are.
func looksLikeAcronym(spelling, word string) bool {
	letters := utf8.RuneCountInString(word)
	if letters < 2 || letters > maxAcronymLetters || spelling == word {
		return false
	}
	spelling = strings.TrimSuffix(strings.TrimSuffix(spelling, "'s"), "’s")
	return utf8.RuneCountInString(spelling) == letters && !strings.ContainsFunc(spelling, func(r rune) bool { return !unicode.IsUpper(r) })
}

// stressed are the short stop words that capitals mostly mark as emphasis, or as operators of SQL.
var stressed = sync.OnceValue(func() map[string]bool {
	return setOf(`and or not nor no all any the if on off out up but are was is be do did has had may you we our my me own
		too now yet why how in of to for by an as at so he she her him few per mr mrs etc
		und nur der die das ist aus ein bis vor et ou pas ne ni le les est de du el los las del sin con non che não sem
		en het och не ни или нет да но все`)
})

// isAcronym decides by its neighbours whether spans[i], which looks like an acronym, is one.
func (l *lexicon) isAcronym(text []byte, spans []span, i int) bool {
	s, word := spans[i], l.text(spans[i].word)
	var previous []byte
	if i > 0 && isWordSpace(gapBefore(text, spans, i)) {
		previous = spans[i-1].in(text)
	}
	switch {
	case stressed()[word]:
		// Unless it stands where a noun does: "in the OR", "leukaemia (ALL)".
		bracketed := bytes.HasSuffix(text[:s.start], []byte("(")) && bytes.HasPrefix(text[s.end:], []byte(")"))
		if word == "not" || word == "and" || !bracketed && string(previous) != "the" && string(previous) != "The" {
			return false
		}
	case word == "am" && len(previous) > 0 && classes[previous[0]] == digit:
		return false
	case (word == "can" || word == "am") && isOneOf(previous, "i", "you", "he", "she", "it", "we", "they"):
		return false
	}
	before, lowerBefore := l.capitalsBeside(text, spans, i, -1)
	after, lowerAfter := l.capitalsBeside(text, spans, i, +1)
	words := before + 1 + after
	return words == 1 || words < minShoutedWords && (lowerBefore || lowerAfter)
}

// capitalsBeside counts the words in capitals that go on from spans[i] in one direction, within its
// clause and line, and reports whether a word in lower case follows them there.
func (l *lexicon) capitalsBeside(text []byte, spans []span, i, step int) (words int, lower bool) {
	for j := i + step; j >= 0 && j < len(spans) && (j-i)*step <= 2*minShoutedWords; j += step {
		gap, spelling := gapBefore(text, spans, max(j, j-step)), spans[j].in(text)
		switch {
		case bytes.ContainsAny(gap, ".!?|\t\r\n"):
			return words, false
		case bytes.ContainsFunc(spelling, func(r rune) bool { return unicode.IsLetter(r) && !unicode.IsUpper(r) }):
			return words, true
		case bytes.ContainsAny(gap, ",;:()"):
			return words, false
		case stressed()[l.text(spans[j].word)]: // DO IT
			return minShoutedWords, false
		case bytes.Contains(gap, []byte(" ")) && classes[spelling[0]] != digit:
			words++
		}
	}
	return words, false
}

// gapBefore returns what stands between spans[i] and the word before. Bigrams overlap, and have none.
func gapBefore(text []byte, spans []span, i int) []byte {
	return text[min(spans[i-1].end, spans[i].start):spans[i].start]
}
