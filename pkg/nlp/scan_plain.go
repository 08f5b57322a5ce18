package nlp

import (
	"unicode"
	"unicode/utf8"
)

// splitPlain splits at ASCII white space and trims what does not lower-case to a-z or 0-9.
func (s *scanner) splitPlain() {
	text := s.text
	for start := 0; start < len(text) && !s.stopped; {
		end := start
		for end < len(text) && classes[text[end]] != space {
			end++
		}
		s.emitTrimmed(start, end)
		start = end + 1
	}
}

func (s *scanner) emitTrimmed(start, end int) {
	for start < end && classes[s.text[start]]&(letter|digit) == 0 {
		r, size := utf8.DecodeRune(s.text[start:end])
		if lowersToASCII(r) {
			break
		}
		start += size
	}
	for start < end && classes[s.text[end-1]]&(letter|digit) == 0 {
		r, size := utf8.DecodeLastRune(s.text[start:end])
		if lowersToASCII(r) {
			break
		}
		end -= size
	}
	if start < end {
		s.emit(start, end, false)
	}
}

// lowersToASCII is true of the Kelvin sign and of İ.
func lowersToASCII(r rune) bool {
	return r >= utf8.RuneSelf && !isCommonCJK(r) && unicode.ToLower(r) < utf8.RuneSelf
}
