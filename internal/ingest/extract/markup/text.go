// Package markup takes the readable text and the title out of marked-up
// documents. All input is valid UTF-8, and none is refused for being
// malformed: what a reader would see is what comes out.
package markup

import (
	"bytes"
	"html"
	"unicode/utf8"
)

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

func isLower(b byte) bool { return b >= 'a' && b <= 'z' }

func isUpper(b byte) bool { return b >= 'A' && b <= 'Z' }

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isAlphanumeric(b byte) bool { return isLetter(b) || isDigit(b) }

// skipWhile returns the offset of the first byte from at on that fails the test, or the length of text.
func skipWhile(text []byte, at int, test func(byte) bool) int {
	for at < len(text) && test(text[at]) {
		at++
	}
	return at
}

// isRule reports whether line is one punctuation mark repeated, as under a heading.
func isRule(line []byte) bool {
	if len(line) < 3 || line[0] != line[1] || line[0] <= ' ' || line[0] >= utf8.RuneSelf || isAlphanumeric(line[0]) {
		return false
	}
	return bytes.Count(line, line[:1]) == len(bytes.TrimRight(line, " \t"))
}

// is reports whether text is one of the words, in any letter case.
func is(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return true
		}
	}
	return false
}
