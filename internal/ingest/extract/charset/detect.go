package charset

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// IsText judges by the first HeadSize bytes whether data is text in some
// encoding.
func IsText(data []byte) bool {
	head := data[:min(len(data), HeadSize)]
	if wideEncoding(head) != nil {
		return true
	}
	if unpadded := bytes.TrimRight(head, "\x00"); bytes.HasSuffix(unpadded, []byte("\n")) {
		head = unpadded
	}
	controls := countControls(head)
	if controls == 0 {
		return true
	}
	// A tenth of random bytes are controls. Valid UTF-8 is evidence enough to
	// forgive some; the last character may be cut.
	if _, stray := countSequences(head); stray == 0 || stray <= 3 && len(head) == HeadSize {
		return controls*12 <= len(head)
	}
	return controls*50 <= len(head)
}

// IsWide reports whether data is UTF-16 or UTF-32, in which ASCII marks cannot
// be seen before decoding.
func IsWide(data []byte) bool { return wideEncoding(data) != nil }

// textControls has a bit for each control character that text files use.
const textControls = 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<esc

func isBinaryControl(c uint16) bool { return c < ' ' && uint32(textControls)>>c&1 == 0 }

func countControls(head []byte) int {
	n := 0
	for _, b := range head {
		if isBinaryControl(uint16(b)) {
			n++
		}
	}
	return n
}

func wideEncoding(data []byte) encoding.Encoding {
	head := data[:min(len(data), HeadSize)]
	switch {
	case hasPrefixAt(head, 0, "\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case hasPrefixAt(head, 0, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case hasPrefixAt(head, 0, "\xff\xfe"), looksUTF16(head, binary.LittleEndian):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case hasPrefixAt(head, 0, "\xfe\xff"), looksUTF16(head, binary.BigEndian):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// looksUTF16 recognises unmarked UTF-16 by its ASCII characters, which every
// script has in spaces and line ends: their zero halves fall on one side.
func looksUTF16(head []byte, order binary.ByteOrder) bool {
	if bytes.IndexByte(head, 0) < 0 || hasPrefixAt(head, 0, "\xfe\xff") && order == binary.LittleEndian {
		return false
	}
	head = head[:min(len(head), len(bytes.TrimRight(head, "\x00"))+1)] // without padding
	var ascii, swapped, narrowBlanks, impossible int
	for i := 0; i+1 < len(head); i += 2 {
		switch unit := order.Uint16(head[i:]); {
		case isBinaryControl(unit), unit >= 0xE000 && unit < 0xF900, unit >= 0xFFFE:
			impossible++
		case utf16.IsSurrogate(rune(unit)):
			if i += 2; i+1 < len(head) && order.Uint16(head[i:])&0xFC00 != 0xDC00 {
				impossible++
			}
		case unit < 0x80:
			ascii++
		case unit&0xFF == 0:
			swapped++
		case head[i] == ' ' || head[i+1] == ' ':
			narrowBlanks++
		}
	}
	return ascii >= 2 && ascii > 2*swapped && ascii > narrowBlanks && impossible <= 1
}
