package embedded

import (
	"encoding/binary"
	"iter"
	"slices"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/pkg/nlp"
)

// layout records a text's words in order, at about four bytes a word, so that
// phrases and snippets need no analysis. Its numbers are unsigned varints:
//
//	words, terms
//	for each term: 2*length + (1 if it can trend), then its bytes
//	for each word: its term's number, its start less the one before, its length
type layout []byte

// textFrequency notes in a posting whether the term can trend in that text,
// which it cannot if it is there only as a stop word or as noise.
func textFrequency(count int, content bool) int {
	if content {
		return 2*count + 1
	}
	return 2 * count
}

func frequencyCount(frequency uint64) (count uint64, content bool) {
	return frequency / 2, frequency%2 == 1
}

func appendNumber(b []byte, n int) []byte {
	return binary.AppendUvarint(b, uint64(n))
}

// analyze returns the postings, the number of words and the layout of a text.
func analyze(tokens iter.Seq[nlp.Token], size int) (bleve.TokenFrequencies, int, layout) {
	type term struct {
		text    string
		count   int
		content bool
	}
	expected := min(size/24, 4096)
	terms, numbers := make([]term, 0, expected), make(map[string]int, expected)
	order := make([]byte, 0, size/2)
	words, previous := 0, 0
	for token := range tokens {
		number, known := numbers[token.Term]
		if !known {
			number = len(terms)
			numbers[token.Term], terms = number, append(terms, term{text: token.Term})
		}
		terms[number].count++
		terms[number].content = terms[number].content || token.Kind == nlp.Content
		order = appendNumber(appendNumber(appendNumber(order, number), token.Start-previous), token.End-token.Start)
		words, previous = words+1, token.Start
	}

	frequencies, backing := make(bleve.TokenFrequencies, len(terms)), make([]bleve.TokenFreq, len(terms))
	encoded := appendNumber(appendNumber(make([]byte, 0, len(order)+9*len(terms)+8), words), len(terms))
	for i, t := range terms {
		backing[i].SetFrequency(textFrequency(t.count, t.content))
		frequencies[t.text] = &backing[i]
		encoded = append(appendNumber(encoded, textFrequency(len(t.text), t.content)), t.text...)
	}
	return frequencies, words, append(encoded, order...)
}

// number reads the next number, or 0 at the end. Most take one byte, and without
// the first case a phrase takes a sixth longer to find.
func (l *layout) number() int {
	if len(*l) > 0 && (*l)[0] < 0x80 {
		n := (*l)[0]
		*l = (*l)[1:]
		return int(n)
	}
	n, size := binary.Uvarint(*l)
	if size <= 0 || n > 1<<31 {
		*l = nil
		return 0
	}
	*l = (*l)[size:]
	return int(n)
}

func (l layout) words() int { return l.number() }

// terms visits the text's terms in order of their numbers, and returns the
// part that lists the words.
func (l layout) terms(visit func(term []byte, content bool)) layout {
	l.number()
	for n := l.number(); n > 0 && len(l) > 0; n-- {
		head := l.number()
		length := min(head/2, len(l))
		visit(l[:length], head%2 == 1)
		l = l[length:]
	}
	return l
}

// clause is the terms of a phrase, or the one term of a word.
type clause []string

// maxMarks is how many occurrences of each clause snippets are chosen from. A mark
// takes many times the memory of its word.
const maxMarks = 20_000

// marks yields the first occurrences of each clause, in order of where they end.
func (l layout) marks(clauses []clause) iter.Seq[fulltext.Mark] {
	return func(yield func(fulltext.Mark) bool) {
		wanted := slices.Concat(clauses...)
		found := make([]int, len(clauses))
		// named[n] is the term numbered n, if the query has it.
		var named []string
		order := l.terms(func(term []byte, _ bool) {
			name := ""
			if i := slices.IndexFunc(wanted, func(w string) bool { return w == string(term) }); i >= 0 {
				name = wanted[i]
			}
			named = append(named, name)
		})
		// The unbroken run of the query's terms up to here, and where each starts.
		var run []string
		var starts []int
		for start := 0; len(order) > 0; {
			number := order.number()
			start += order.number()
			end := start + order.number()
			if number >= len(named) || named[number] == "" {
				run, starts = run[:0], starts[:0]
				continue
			}
			tooOld := max(0, len(run)-len(wanted))
			run, starts = append(slices.Delete(run, 0, tooOld), named[number]), append(slices.Delete(starts, 0, tooOld), start)
			for i, c := range clauses {
				first := len(run) - len(c)
				if first < 0 || found[i] == maxMarks || !slices.Equal(run[first:], c) {
					continue
				}
				found[i]++
				if !yield(fulltext.Mark{Start: starts[first], End: end, Clause: i % 64}) {
					return
				}
			}
		}
	}
}

func (l layout) has(phrase clause) bool {
	for range l.marks([]clause{phrase}) {
		return true
	}
	return false
}
