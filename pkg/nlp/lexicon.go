package nlp

import (
	"encoding/binary"
)

// maxSpellingBytes is the longest raw spelling worth normalising. It leaves room for the marks and
// soft hyphens that a term of MaxTermBytes may lose.
const maxSpellingBytes = 4 * (MaxTermBytes + 1)

// lexicon caches what one language's rules make of each spelling: spelling → word → term. Keying it
// by the raw bytes means that a word met before is neither lower-cased, normalised nor stemmed.
type lexicon struct {
	table
	rules  *rules
	buffer []byte
}

func newLexicon(r *rules) *lexicon {
	lex := &lexicon{rules: r}
	lex.init()
	return lex
}

// resolve sets the word of each span. It is the hot loop: a short spelling that sits in its first
// slot is found without a call.
func (l *lexicon) resolve(text []byte, spans []span) {
	for i := range spans {
		s := &spans[i]
		if s.markup {
			s.word = noWord
			continue
		}
		if length := s.end - s.start; length <= headBytes && s.start+headBytes <= len(text) {
			window, mask := text[s.start:s.start+headBytes], &headMasks[length]
			low := binary.LittleEndian.Uint64(window) & mask[0]
			high := binary.LittleEndian.Uint64(window[8:]) & mask[1]
			e := &l.entries[uint32(l.slots[int(l.hashHead(low, high))&(len(l.slots)-1)])]
			if (e.head[0]^low)|(e.head[1]^high)|uint64(int(e.length)^length) == 0 && e.word != unknown {
				s.word = e.word
				continue
			}
		}
		s.word = l.resolveSlowly(text[s.start:s.end])
	}
}

func (l *lexicon) resolveSlowly(spelling []byte) uint32 {
	// A table of numbers must not fill the cache. The few short ones are quicker to look up.
	if len(spelling) > 3 && l.rules.dropsNumbers && isASCIINumber(spelling) {
		return noWord
	}
	return l.learn(spelling)
}

// learn returns the word that a spelling stands for, or noWord.
func (l *lexicon) learn(spelling []byte) uint32 {
	if len(spelling) > maxSpellingBytes {
		return noWord
	}
	id := l.intern(spelling, true)
	if l.entries[id].word == unknown {
		word := l.learnWord(id)
		l.entries[id].word = word
	}
	return l.entries[id].word
}

func (l *lexicon) learnWord(spelling uint32) uint32 {
	word := l.rules.word(l.text(spelling))
	if word == "" || len(word) > maxSpellingBytes {
		return noWord
	}
	id := l.internDerived(word, spelling)
	if l.entries[id].term != unknown {
		return id
	}
	term, kind := l.rules.term(word)
	if len(term) > MaxTermBytes {
		return noWord
	}
	termID := l.internDerived(term, id)
	l.entries[id].term, l.entries[id].kind = termID, kind
	return id
}

// internDerived interns s, which is often just the string it was derived from.
func (l *lexicon) internDerived(s string, from uint32) uint32 {
	if s == l.text(from) {
		return from
	}
	l.buffer = append(l.buffer[:0], s...)
	return l.intern(l.buffer, true)
}
