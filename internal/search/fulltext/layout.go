package fulltext

import (
	"encoding/binary"
)

// Layout records a text's words in order, at under three bytes a word, so that
// phrases and snippets need no analysis. It is a row of varints:
//
//	for each word: 2*number, plus 1 if the gap before it is not one byte, and then that gap, signed
//	after a word's first use: its length, and how many of its bytes, in lower case, are its one term
//	if that is 0: the number of its terms, and each one's length and bytes
type Layout []byte

func (l Layout) append(n int) Layout { return binary.AppendUvarint(l, uint64(n)) }

func (l Layout) place(number, gap int) Layout {
	if gap == 1 {
		return l.append(2 * number)
	}
	return binary.AppendVarint(l.append(2*number+1), int64(gap))
}

// stemBytes returns how many of a word's bytes, in lower case, are its one term, or 0.
func stemBytes(written string, terms []string) int {
	var lower [32]byte
	if n := len(terms[0]); len(terms) == 1 && n <= len(written) && string(appendLower(lower[:0], written[:n])) == terms[0] {
		return n
	}
	return 0
}

func (l Layout) define(length, stem int, word *Word) Layout {
	l = l.append(length).append(stem)
	if stem > 0 {
		return l
	}
	l = l.append(len(word.Terms))
	for _, term := range word.Terms {
		l = append(l.append(len(term)), term...)
	}
	return l
}

func appendLower(b []byte, s string) []byte {
	for i := range len(s) {
		if s[i] >= 'A' && s[i] <= 'Z' {
			b = append(b, s[i]|0x20)
		} else {
			b = append(b, s[i])
		}
	}
	return b
}

// cursor reads a layout.
type cursor struct {
	Layout
	at int
}

func (c *cursor) more() bool { return c.at < len(c.Layout) }

// number reads the next number, or 0 at the end. Most of a phrase's time is spent here, on numbers of one or two bytes.
func (c *cursor) number() int {
	n := 0
	for shift := 0; c.at < len(c.Layout) && shift < 32; shift += 7 {
		b := c.Layout[c.at]
		c.at++
		n |= int(b&0x7f) << shift
		if b < 0x80 {
			break
		}
	}
	return n
}

// use is a word at one place in a text.
type use struct {
	position, start, end int
	slots                []int
}

// walk visits the uses of the words that fill a slot of the matcher. It ends
// quietly where the layout is damaged or does not fit the text.
func (l Layout) walk(text string, m *Matcher, visit func(use) bool) {
	type known struct{ length, filled uint32 }
	words := make([]known, 0, min(len(l)/6, 4096))
	filled, c := [][]int{nil}, cursor{Layout: l}
	for position, end := 0, 0; c.more(); position++ {
		head, start := c.number(), end+1
		if head%2 == 1 {
			zigzag := c.number()
			start = end + (zigzag>>1 ^ -(zigzag & 1))
		}
		if head/2 == len(words) {
			length := c.number()
			if start < 0 || length == 0 || start+length > len(text) {
				return
			}
			words = append(words, known{length: uint32(length)})
			if slots := c.readTerms(text[start:start+length], m); slots != nil {
				words[head/2].filled, filled = uint32(len(filled)), append(filled, slots)
			}
		}
		if head/2 >= len(words) {
			return
		}
		word := words[head/2]
		end = start + int(word.length)
		if word.filled > 0 && (start < 0 || end > len(text) || !visit(use{position, start, end, filled[word.filled]})) {
			return
		}
	}
}

// readTerms reads the rest of a word's definition, and returns the slots that the word fills.
func (c *cursor) readTerms(written string, m *Matcher) []int {
	var slots []int
	if n := min(c.number(), len(written)); n > 0 {
		if m.mayHave(written[0], n) {
			slots = m.byTerm[string(appendLower(nil, written[:n]))]
		}
		return m.filledBy(written, slots)
	}
	for terms := c.number(); terms > 0 && c.more(); terms-- {
		n := c.number()
		term := c.Layout[c.at:min(c.at+n, len(c.Layout))]
		slots, c.at = append(slots, m.byTerm[string(term)]...), c.at+len(term)
	}
	return m.filledBy(written, slots)
}
