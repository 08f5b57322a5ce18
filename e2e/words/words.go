// Package words compares two readings of one text, whatever their order and layout.
package words

import (
	"bytes"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Count counts runs of letters and digits, and each character of a script without spaces.
func Count(text []byte) map[string]int {
	counts := map[string]int{}
	separates := func(r rune) bool {
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			counts[string(r)]++
			return true
		}
		return !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Digit)
	}
	for word := range bytes.FieldsFuncSeq(bytes.ToLower(norm.NFKC.Bytes(text)), separates) {
		counts[string(word)]++
	}
	return counts
}

// ShareFound is the share of the words of want, repeats included, that got has too.
func ShareFound(want, got map[string]int) float64 {
	var found, total int
	for word, count := range want {
		found, total = found+min(count, got[word]), total+count
	}
	return float64(found) / float64(total)
}
