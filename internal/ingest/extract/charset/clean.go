package charset

import (
	"bytes"
	"regexp"
)

const esc = 0x1b

var (
	colourCode = regexp.MustCompile(`^\x1b(?:\[[0-?]*[@-~])?`)
	// A file converted twice ends its lines in CR CR LF. No replacement is longer than what it replaces.
	replacements = [][2]string{{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\x00", " "}, {"\uFEFF", ""}}
)

// Clean edits valid UTF-8: line ends become LF, NULs become spaces, and byte-order
// marks and terminal colour codes go. It works in place, as a text may take 256 MB.
func Clean(text []byte) []byte {
	for _, pair := range replacements {
		old := []byte(pair[0])
		text = replace(text, pair[1], func(rest []byte) (at, size int) { return bytes.Index(rest, old), len(old) })
	}
	return replace(text, "", func(rest []byte) (at, size int) {
		at = bytes.IndexByte(rest, esc)
		return at, len(colourCode.Find(rest[max(at, 0):]))
	})
}

// replace leaves a text without a match untouched.
func replace(text []byte, replacement string, find func([]byte) (at, size int)) []byte {
	at, size := find(text)
	if at < 0 {
		return text
	}
	out := text[:0]
	for ; at >= 0; at, size = find(text) {
		out = append(append(out, text[:at]...), replacement...)
		text = text[at+size:]
	}
	return append(out, text...)
}
