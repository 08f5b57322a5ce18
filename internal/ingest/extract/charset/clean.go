package charset

import (
	"bytes"
	"regexp"
)

const esc = 0x1b

var (
	colourCode = regexp.MustCompile(`\x1b(?:\[[0-?]*[@-~])?`)
	// A file converted twice ends its lines in CR CR LF. No replacement is longer than what it replaces.
	replacements = [][2]string{{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\x00", " "}, {"\uFEFF", ""}}
)

// Clean edits valid UTF-8: line ends become LF, NULs become spaces, and byte-order
// marks and terminal colour codes go. It works in place, as a text may take 256 MB.
func Clean(text []byte) []byte {
	for _, pair := range replacements {
		old, replacement, out := []byte(pair[0]), pair[1], text[:0]
		for at := bytes.Index(text, old); at >= 0; at = bytes.Index(text, old) {
			out = append(append(out, text[:at]...), replacement...)
			text = text[at+len(old):]
		}
		text = append(out, text...)
	}
	for rest, out := text, text[:0]; ; {
		code := colourCode.FindIndex(rest)
		if code == nil {
			return append(out, rest...)
		}
		out = append(out, rest[:code[0]]...)
		rest = rest[code[1]:]
	}
}
