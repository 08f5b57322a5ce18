package nlp

import "encoding/binary"

// maxSpellingBytes is the longest raw spelling worth normalising. It leaves room for the marks and
// soft hyphens that a term of MaxTermBytes may lose.
const maxSpellingBytes = 4 * (MaxTermBytes + 1)

// lexicon caches what one language's rules make of each spelling: spelling → word → term. Keying it
// by the raw bytes means that a word met before is neither lower-cased, normalised nor stemmed.
type lexicon struct {
	table
	rules  *rules
	buffer []byte
	batch  struct {
		heads  [batchSpans][2]uint64
		ids    [batchSpans]uint32
		missed [batchSpans]uint16
	}
	twins map[uint32]uint32 // see twin

	met       languageSet // the other languages that the current text has shown so far
	roles     []role      // by word, as far as they were needed
	traits    []traits    // likewise
	telltales []uint16
	sentences []sentence
}

// doubt says why the words around a spelling decide whether it counts.
type doubt uint8

const (
	noDoubt doubt = iota
	maybeAcronym
	maybeForeign
)

// resolve sets the word of each span.
func (l *lexicon) resolve(text []byte, spans []span) {
	missed := l.resolveQuickly(text, spans)
	acronyms := missed[:0]
	l.telltales = l.telltales[:0]
	for _, i := range missed {
		s := &spans[i]
		spelling := s.in(text)
		// A table of numbers must not fill the cache. The few short ones are quicker to look up.
		if s.markup || len(spelling) > 3 && l.rules.dropsNumbers && isASCIINumber(spelling) {
			s.word = noWord
			continue
		}
		var doubt doubt
		s.word, doubt = l.learn(spelling)
		switch doubt {
		case maybeAcronym:
			acronyms = append(acronyms, i)
		case maybeForeign:
			l.telltales = append(l.telltales, i)
		case noDoubt:
		}
	}
	l.dropForeign(text, spans, l.telltales)
	for _, i := range acronyms {
		if l.isAcronym(text, spans, int(i)) {
			spans[i].word = l.twin(spans[i].word, Content)
		}
	}
}

// twin returns a word with the same text and term as word, but of the kind that its place gives it.
func (l *lexicon) twin(word uint32, kind Kind) uint32 {
	id, known := l.twins[word]
	if !known {
		id = l.duplicate(word)
		l.entries[id].kind, l.entries[id].count = kind, 0
		l.twins[word] = id
	}
	return id
}

// resolveQuickly resolves the short spellings that sit in their first slot and raise no doubt, and
// returns the indices of the other spans.
//
// Its time goes into waiting for memory, so each step that may miss the cache
// has a tight loop of its own, without a branch on what it loads: dozens of misses then overlap.
func (l *lexicon) resolveQuickly(text []byte, spans []span) []uint16 {
	heads, ids := l.batch.heads[:len(spans)], l.batch.ids[:len(spans)]
	slots, entries, mask := l.slots, l.entries, uint32(len(l.slots)-1)
	for i := range spans {
		s := &spans[i]
		length := uint(s.end - s.start)
		if length > headBytes || s.markup || s.start+headBytes > len(text) {
			// A head of zeros matches no spelling, but the loops below still fetch its entry.
			heads[i], ids[i] = [2]uint64{}, l.hash(text[s.start:s.end])&mask
			continue
		}
		window := (*[headBytes]byte)(text[s.start:])
		low := binary.LittleEndian.Uint64(window[:]) & headMasks[length][0]
		high := binary.LittleEndian.Uint64(window[8:]) & headMasks[length][1]
		heads[i][0], heads[i][1], ids[i] = low, high, l.hashHead(low, high)&mask
	}
	for i, slot := range ids {
		ids[i] = slots[slot] & mask
	}
	for i, id := range ids {
		spans[i].word = entries[id].word
	}
	missed := 0
	for i, id := range ids {
		s, e := &spans[i], &entries[id]
		unresolved := (uint64(s.word) - 1) >> 63
		low, high := e.halves()
		difference := (low ^ heads[i][0]) | (high ^ heads[i][1]) | uint64(int(e.length)^(s.end-s.start)) | unresolved | uint64(e.doubt)
		l.batch.missed[missed] = uint16(i)
		missed += int((difference | -difference) >> 63)
	}
	return l.batch.missed[:missed]
}

// learn returns the word that a spelling stands for, or noWord.
func (l *lexicon) learn(spelling []byte) (uint32, doubt) {
	if len(spelling) > maxSpellingBytes {
		return noWord, noDoubt
	}
	id := l.intern(spelling)
	if l.entries[id].word == unknown {
		word := l.learnWord(id)
		l.entries[id].word = word
		l.entries[id].doubt = l.rules.doubt(l.text(id), l.text(word), l.entries[word].kind)
	}
	return l.entries[id].word, l.entries[id].doubt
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
	return l.intern(l.buffer)
}
