package legacy

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// block is a stretch of a file, in which no offset is out of range: what lies outside it is empty, or 0.
type block []byte

func (b block) from(offset int) block {
	if offset < 0 || offset > len(b) {
		return nil
	}
	return b[offset:]
}

func (b block) cut(offset, size int) block {
	b = b.from(offset)
	return b[:min(max(size, 0), len(b))]
}

func (b block) u8(offset int) int  { return int(b.number(offset, 1)) }
func (b block) u16(offset int) int { return int(b.number(offset, 2)) }
func (b block) u32(offset int) int { return int(b.number(offset, 4)) }

func (b block) number(offset, size int) uint64 {
	var digits [8]byte
	copy(digits[:], b.cut(offset, size))
	return binary.LittleEndian.Uint64(digits[:])
}

// utf16 returns the block's text as UTF-8.
func (b block) utf16() []byte { return ole.Decode(b, ole.UTF16) }

// latin1 is as utf16, for text that is stored without its high bytes, all being 0.
func (b block) latin1() []byte {
	text := make([]byte, 0, len(b))
	for _, c := range b {
		text = utf8.AppendRune(text, rune(c))
	}
	return text
}

// untilNUL splits a string that ends with a NUL from what follows it.
func (b block) untilNUL() (text, rest block) {
	text, rest, _ = bytes.Cut(b, []byte{0})
	return text, rest
}
