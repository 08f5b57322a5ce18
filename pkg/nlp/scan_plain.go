package nlp

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// splitPlain splits at ASCII white space and trims what does not lower-case to a-z or 0-9.
// Like splitStandard, it reads the pieces off a bit mask of 64 bytes at a time.
func (s *scanner) splitPlain() {
	start := -1 // of a piece that has not ended yet
	for base := 0; base <= len(s.text) && !s.stopped; base += blockBytes {
		mask := pieceMask(s.text[base:])
		edges := mask ^ mask<<1
		if start >= 0 {
			edges ^= 1
		}
		for ; edges != 0; edges &= edges - 1 {
			edge := base + bits.TrailingZeros64(edges)
			if start < 0 {
				start = edge
				continue
			}
			if classes[s.text[start]]&(letter|digit) != 0 && classes[s.text[edge-1]]&(letter|digit) != 0 {
				s.emit(start, edge, false)
			} else {
				s.emitTrimmed(start, edge)
			}
			start = -1
		}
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

// pieceMask sets bit i if text has a byte i that is not white space, for the first 64 bytes.
// See wordMask for the arithmetic.
func pieceMask(text []byte) (mask uint64) {
	if len(text) < blockBytes {
		var padded [blockBytes]byte
		copy(padded[:], text)
		return pieceMask(padded[:]) & (1<<len(text) - 1)
	}
	block := (*[blockBytes]byte)(text)
	for i := 0; i <= blockBytes-8; i += 8 {
		x := binary.LittleEndian.Uint64(block[i : i+8])
		low := x &^ highBits
		controls := (low + (0x80-'\t')*everyByte) &^ (low + (0x7f-'\r')*everyByte)
		notBlanks := (low ^ ' '*everyByte) + 0x7f*everyByte
		mask = mask>>8 | gatherHighBits(x|notBlanks&^controls)
	}
	return mask
}
