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

func (l Layout) define(written string, terms []string) Layout {
	l = l.append(len(written))
	if n := len(terms[0]); len(terms) == 1 && n <= len(written) && string(appendLower(nil, written[:n])) == terms[0] {
		return l.append(n)
	}
	l = l.append(0).append(len(terms))
	for _, term := range terms {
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

// number reads the next number, or 0 at the end. Nearly all take one or two bytes,
// and most of a phrase's time is spent here.
func (l *Layout) number() int {
	rest := *l
	switch {
	case len(rest) > 0 && rest[0] < 0x80:
		*l = rest[1:]
		return int(rest[0])
	case len(rest) > 1 && rest[1] < 0x80:
		*l = rest[2:]
		return int(rest[0]&0x7f) | int(rest[1])<<7
	}
	n, size := binary.Uvarint(rest)
	if size <= 0 || n > 1<<31 {
		*l = nil
		return 0
	}
	*l = rest[size:]
	return int(n)
}

// use is a word at one place in a text.
type use struct {
	position, start, end int
	slots                []int
}

// walk visits the uses of the words that fill a slot of the matcher. It ends
// quietly where the layout is damaged or does not fit the text.
func (l Layout) walk(text string, m *Matcher, visit func(use) bool) {
	type known struct{ length, filled int32 }
	words := make([]known, 0, min(len(l)/6, 4096))
	filled := [][]int{nil}
	for position, end := 0, 0; len(l) > 0; position++ {
		head, start := l.number(), end+1
		if head%2 == 1 {
			zigzag := l.number()
			start = end + (zigzag>>1 ^ -(zigzag & 1))
		}
		if head/2 == len(words) {
			length := l.number()
			if start < 0 || length == 0 || start+length > len(text) {
				return
			}
			words = append(words, known{length: int32(length)})
			if slots := l.readTerms(text[start:start+length], m); slots != nil {
				words[head/2].filled, filled = int32(len(filled)), append(filled, slots)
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
func (l *Layout) readTerms(written string, m *Matcher) []int {
	var slots []int
	if n := min(l.number(), len(written)); n > 0 {
		if m.mayHave(written[0], n) {
			slots = m.byTerm[string(appendLower(nil, written[:n]))]
		}
		return m.filledBy(written, slots)
	}
	for terms := l.number(); terms > 0 && len(*l) > 0; terms-- {
		n := l.number()
		n = min(n, len(*l))
		slots, *l = append(slots, m.byTerm[string((*l)[:n])]...), (*l)[n:]
	}
	return m.filledBy(written, slots)
}
