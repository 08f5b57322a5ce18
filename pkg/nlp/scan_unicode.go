package nlp

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

// splitUnicode finds the words of text[start:end] by UAX #29. As in CLDR's tailoring, a colon always
// separates words. Scripts that are written without spaces become overlapping bigrams.
func (s *scanner) splitUnicode(start, end int) {
	for i := start; i < end && !s.stopped; {
		r, size := utf8.DecodeRune(s.text[i:end])
		switch {
		case isUnspaced(r):
			i = s.splitUnspaced(i, end)
		case startsWord(r):
			i = s.splitSpaced(i, end)
		default:
			i += size
		}
	}
}

func startsWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.Is(unicode.Nl, r)
}

// splitSpaced emits the words from start up to the next separator, and returns where that is. The
// segmenter never sees invalid UTF-8, which it would make part of a word.
func (s *scanner) splitSpaced(start, end int) int {
	limit := start
	for limit < end {
		r, size := utf8.DecodeRune(s.text[limit:end])
		if r == ':' || r == utf8.RuneError || isUnspaced(r) || unicode.IsSpace(r) {
			break
		}
		limit += size
	}
	for start < limit {
		size, segment, _ := words.SplitFunc(s.text[start:limit], true) // It has no error to return.
		if r, width := utf8.DecodeRune(segment); startsWord(r) {
			// Only a Hebrew word can end in a quote, which is no part of its term.
			s.emit(start, start+len(bytes.TrimSuffix(segment, []byte("'"))), false)
		} else {
			size = width
		}
		start += size
	}
	return limit
}

// splitUnspaced emits the bigrams of the run of unspaced characters at start, or its only character,
// and returns where the run ends.
func (s *scanner) splitUnspaced(start, end int) int {
	previous, current := start, characterEnd(s.text[:end], start)
	for current < end {
		if r, _ := utf8.DecodeRune(s.text[current:end]); !isUnspaced(r) {
			break
		}
		next := characterEnd(s.text[:end], current)
		s.emit(previous, next, true)
		previous, current = current, next
	}
	if previous == start {
		s.emit(start, current, true)
	}
	return current
}

// characterEnd returns the end of the character at start, with the marks and Hangul jamo that
// belong to it, so that composed and decomposed text give the same bigrams.
func characterEnd(text []byte, start int) int {
	_, size := utf8.DecodeRune(text[start:])
	end := start + size
	for end < len(text) {
		r, size := utf8.DecodeRune(text[end:])
		if r < utf8.RuneSelf || r == utf8.RuneError || isCommonCJK(r) {
			break
		}
		if !unicode.IsMark(r) && !isIgnorable(r) && (!isUnspaced(r) || norm.NFKC.Properties(text[end:]).BoundaryBefore()) {
			break
		}
		end += size
	}
	return end
}

func isCommonCJK(r rune) bool {
	return 0x4e00 <= r && r <= 0x9fff || 0x3041 <= r && r <= 0x3096 || 0x30a1 <= r && r <= 0x30fa || 0xac00 <= r && r <= 0xd7a3
}

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// isUnspaced reports whether r is a letter of a script whose words only a dictionary could find.
func isUnspaced(r rune) bool {
	switch {
	case r < 0x0e00 || 0x2000 <= r && r < 0x2e80:
		return false
	case isCommonCJK(r), r == 'ー', r == 'ｰ', r == 'ﾞ', r == 'ﾟ', r == '〇':
		return true
	default:
		return unicode.IsLetter(r) && unicode.In(r, unspacedScripts...)
	}
}
