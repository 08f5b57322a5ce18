package nlp

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// Classes of bytes, after the word-break properties of UAX #29.
const (
	letter = 1 << iota
	digit
	underscore
	nonASCII
	space

	wordByte = letter | digit | underscore | nonASCII
)

var classes = func() (table [256]uint8) {
	for b := range table {
		switch {
		case b >= utf8.RuneSelf:
			table[b] = nonASCII
		case 'a' <= b|0x20 && b|0x20 <= 'z':
			table[b] = letter
		case '0' <= b && b <= '9':
			table[b] = digit
		case b == '_':
			table[b] = underscore
		case b == ' ' || '\t' <= b && b <= '\r':
			table[b] = space
		}
	}
	return table
}()

// joins[b] has the classes that punctuation b may stand between without ending a word.
var joins = [256]uint8{
	'.':  letter | digit | nonASCII,
	'\'': letter | digit | nonASCII,
	',':  digit | nonASCII,
	';':  digit | nonASCII,
	'"':  nonASCII,
}

const (
	blockBytes = 64
	everyByte  = 0x0101010101010101
	highBits   = 0x80 * everyByte
)

// splitStandard finds the words that splitUnicode would find in the whole text, but sends only the
// stretches that touch a non-ASCII byte through it. It marks the word bytes of 64 bytes at a time
// in a bit mask, and reads the words off the places where the mask changes. That spares a branch on
// every byte of the corpus.
func (s *scanner) splitStandard() {
	text := s.text
	asciiEnd := skipASCII(text, 0)
	start := -1 // of a word that has not ended yet
	for base := 0; base <= len(text) && !s.stopped; {
		mask := wordMask(text[base:])
		edges := mask ^ mask<<1
		if start >= 0 {
			edges ^= 1
		}
		next := base + blockBytes
		for edges != 0 {
			if start < 0 {
				start = base + bits.TrailingZeros64(edges)
				edges &= edges - 1
				if edges == 0 {
					break
				}
			}
			end := base + bits.TrailingZeros64(edges)
			edges &= edges - 1
			if end <= asciiEnd && (end+1 >= len(text) || joins[text[end]]&classes[text[end+1]] == 0) {
				if s.add(start, end, false) {
					s.flushFull()
				}
				start = -1
				continue
			}
			next = joinedEnd(text, end)
			if next <= asciiEnd {
				s.emit(start, next, false)
			} else {
				s.splitUnicode(start, next)
				asciiEnd = skipASCII(text, next)
			}
			start = -1
			break
		}
		base = next
	}
}

// joinedEnd extends a run of word bytes over the punctuation inside "don't", "3.14" or "1,000".
// Next to a non-ASCII byte it extends generously and leaves the decision to splitUnicode.
func joinedEnd(text []byte, end int) int {
	for end+1 < len(text) {
		before, after := classes[text[end-1]], classes[text[end+1]]
		allowed := joins[text[end]]
		if before&allowed == 0 || after&allowed == 0 || before != after && (before|after)&nonASCII == 0 {
			break
		}
		for end++; end < len(text) && classes[text[end]]&wordByte != 0; {
			end++
		}
	}
	return end
}

// wordMask sets bit i if text[i] is a word byte, for the first 64 bytes.
func wordMask(text []byte) (mask uint64) {
	if len(text) < blockBytes {
		var padded [blockBytes]byte
		copy(padded[:], text)
		text = padded[:]
	}
	block := (*[blockBytes]byte)(text)
	for i := 0; i <= blockBytes-8; i += 8 {
		// Adding 0x80-n to a 7-bit byte sets its high bit if it is at least n, and never carries.
		x := binary.LittleEndian.Uint64(block[i : i+8])
		low := x &^ highBits
		folded := low | 0x20*everyByte
		letters := (folded + (0x80-'a')*everyByte) &^ (folded + (0x7f-'z')*everyByte)
		digits := (low + (0x80-'0')*everyByte) &^ (low + (0x7f-'9')*everyByte)
		notUnderscores := (low ^ '_'*everyByte) + 0x7f*everyByte
		mask = mask>>8 | gatherHighBits(x|letters|digits|^notUnderscores)
	}
	return mask
}

// gatherHighBits returns the high bit of each byte of x, together in the top byte.
func gatherHighBits(x uint64) uint64 {
	return x & highBits * 0x0002040810204081 & (0xff << 56)
}

// skipASCII returns the position of the first non-ASCII byte from i on, or the text's length.
func skipASCII(text []byte, i int) int {
	for ; i+32 <= len(text); i += 32 {
		b := (*[32]byte)(text[i:])
		le := binary.LittleEndian
		if (le.Uint64(b[:])|le.Uint64(b[8:])|le.Uint64(b[16:])|le.Uint64(b[24:]))&highBits != 0 {
			break
		}
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}
