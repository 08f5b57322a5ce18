package nlp

import "slices"

// termCounter counts words in their lexicon entries, then folds them into terms.
type termCounter struct {
	seen  []uint32 // words in order of first appearance
	words []countedWord
	owner []uint32 // the term id of each of tally.terms
	tally tally
}

type countedWord struct{ id, term, count uint32 }

func (c *termCounter) add(lex *lexicon, spans []span) {
	n := len(c.seen)
	seen := slices.Grow(c.seen, len(spans))[:n+len(spans)]
	entries := lex.entries
	for i := range spans {
		// Always writing and sometimes advancing avoids a branch that no processor can predict.
		id := spans[i].word
		seen[n] = id
		count := entries[id].count
		n += int((uint64(count) - 1) >> 63)
		entries[id].count = count + 1
	}
	c.seen = seen[:n]
}

// finish returns the terms counted since it was last called, and clears their counts.
func (c *termCounter) finish(lex *lexicon) []Term {
	words := slices.Grow(c.words[:0], len(c.seen))
	for _, id := range c.seen {
		word := &lex.entries[id]
		if word.kind == Content {
			words = append(words, countedWord{id, word.term, word.count})
		}
		word.count = 0
	}
	// With the counts taken out, a term's entry is free to hold 1 + its place in the tally.
	c.tally.reset(len(words))
	for _, word := range words {
		if place := &lex.entries[word.term].count; *place != 0 {
			c.tally.merge(int(*place-1), lex.text(word.id), int(word.count))
		} else {
			c.owner = append(c.owner, word.term)
			*place = uint32(len(c.owner))
			c.tally.start(lex.text(word.term), lex.text(word.id), int(word.count))
		}
	}
	for _, id := range c.owner {
		lex.entries[id].count = 0
	}
	c.seen, c.words, c.owner = c.seen[:0], words, c.owner[:0]
	return c.tally.terms
}

// tally adds up the spellings of each term and keeps the commonest.
type tally struct {
	terms      []Term
	wordCounts []int // how often each term's Word occurs
}

// reset empties the tally and makes room for as many calls of start as capacity.
func (t *tally) reset(capacity int) {
	t.terms, t.wordCounts = slices.Grow(t.terms[:0], capacity), slices.Grow(t.wordCounts[:0], capacity)
}

func (t *tally) start(term, word string, count int) {
	// Field by field, as in scanner.add: this runs for each term of each text.
	t.terms = t.terms[:len(t.terms)+1]
	last := &t.terms[len(t.terms)-1]
	last.Term, last.Word, last.Count = term, word, count
	t.wordCounts = append(t.wordCounts, count)
}

func (t *tally) merge(i int, word string, count int) {
	term := &t.terms[i]
	term.Count += count
	if count > t.wordCounts[i] || count == t.wordCounts[i] && word < term.Word {
		term.Word, t.wordCounts[i] = word, count
	}
}
