package charset

import "bytes"

const (
	esc = 0x1b
	bom = "\uFEFF"
)

// Clean edits valid UTF-8 in place: line ends become LF, NULs become spaces,
// and byte-order marks and terminal colour codes go.
func Clean(text []byte) []byte {
	for bytes.HasPrefix(text, []byte(bom)) {
		text = text[len(bom):]
	}
	if bytes.IndexByte(text, '\r') < 0 && bytes.IndexByte(text, 0) < 0 &&
		bytes.IndexByte(text, esc) < 0 && !bytes.Contains(text, []byte(bom)) {
		return text
	}
	n := 0
	for i := 0; i < len(text); i++ {
		b := text[i]
		switch b {
		case '\r':
			// A file converted twice ends its lines in CR CR LF.
			if hasPrefixAt(text, i+1, "\n") || hasPrefixAt(text, i+1, "\r\n") {
				continue
			}
			b = '\n'
		case 0:
			b = ' '
		case esc:
			i += controlSequenceLen(text[i+1:])
			continue
		case bom[0]:
			if hasPrefixAt(text, i, bom) {
				i += len(bom) - 1
				continue
			}
		}
		text[n] = b
		n++
	}
	return text[:n]
}

func hasPrefixAt(text []byte, i int, prefix string) bool {
	return len(text)-i >= len(prefix) && string(text[i:i+len(prefix)]) == prefix
}

// controlSequenceLen measures the "[1;31m" that may follow an escape byte.
func controlSequenceLen(rest []byte) int {
	if len(rest) == 0 || rest[0] != '[' {
		return 0
	}
	for i := 1; i < len(rest); i++ {
		switch b := rest[i]; {
		case b >= '@' && b <= '~':
			return i + 1
		case b < '0' || b > '?':
			return 0
		}
	}
	return 0
}
