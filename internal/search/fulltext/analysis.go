package fulltext

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/termflow/termflow/pkg/nlp"
)

// Analysis is a text taken apart for searching. Stop words count like any other.
type Analysis struct {
	// Words has one entry for each way of writing a word, in order of first use.
	Words []Word
	// Pairs counts the neighbouring characters of CJK text, each of which is a Word too.
	Pairs map[string]int
	// Length counts the words with their repeats.
	Length int
	Layout Layout
}

// Word is a word as it is written.
type Word struct {
	Spelling string
	// Terms are the stems that find it: its own first, and then those of its variants.
	Terms []string
	Count int
}

// Analyze takes a text apart. The result shares memory with it.
func (a *Analyzers) Analyze(language, text string) Analysis {
	return a.newReading(language, text).read().Analysis
}

func (a *Analyzers) newReading(language, text string) *reading {
	return &reading{analyzers: a, language: language, text: text}
}

// inOrder reads a short text, and keeps its sequence.
func (a *Analyzers) inOrder(language, text string) *reading {
	r := a.newReading(language, text)
	r.keepsOrder = true
	return r.read()
}

// reading is an Analysis in the making.
type reading struct {
	Analysis

	analyzers      *Analyzers
	language, text string
	numbers        map[string]int // of each of Words, by how it is written
	end            int            // of the last word
	terms          []string       // room for the words' first terms, so that each takes no allocation

	keepsOrder bool
	sequence   []Word
}

func (r *reading) read() *reading {
	distinct := min(len(r.text)/16, 4096)
	r.numbers, r.Words, r.Layout = make(map[string]int, distinct), make([]Word, 0, distinct), make(Layout, 0, len(r.text)/3)
	for token := range r.analyzers.searchTokens(r.language, r.text) {
		r.add(token)
	}
	return r
}

func (r *reading) add(token nlp.Token) {
	written := r.text[token.Start:token.End]
	if number, known := r.numbers[written]; known && token.Start >= r.end {
		r.place(number, token.Start, token.End)
		return
	}
	switch {
	case IsCJK(token.Term):
		r.addCharacters(token)
	case hasParts(written):
		r.addParts(token.Start, token.End)
	default:
		r.addWord(token.Start, token.End, token.Term)
	}
}

// addCharacters takes one of the overlapping pairs that CJK text comes in.
func (r *reading) addCharacters(pair nlp.Token) {
	characters := 0
	for start := pair.Start; start < pair.End; characters++ {
		end := start + norm.NFKC.NextBoundaryInString(r.text[start:pair.End], true)
		if start >= r.end {
			r.addWord(start, end, "")
		}
		start = end
	}
	if characters < 2 {
		return
	}
	if r.Pairs == nil {
		r.Pairs = map[string]int{}
	}
	r.Pairs[pair.Term]++
}

// joiners hold words together by the rules of Unicode, as in os.path and parse_invoice.
const joiners = "._:"

// hasParts leaves .NET whole.
func hasParts(written string) bool {
	for i := range len(written) { // it is asked of every word, and strings.ContainsAny is slower
		if c := written[i]; c == '_' || c == ':' || c == '.' && i > 0 {
			return true
		}
	}
	return isVersion(written)
}

func isVersion(part string) bool {
	return len(part) > 1 && part[0]|0x20 == 'v' && part[1] >= '0' && part[1] <= '9'
}

func (r *reading) addParts(start, end int) {
	for start < end {
		length := strings.IndexAny(r.text[start:end], joiners)
		switch {
		case isVersion(r.text[start:end]): // so that 2.4 finds v2.4.1
			length = 1
		case length < 0:
			length = end - start
		}
		if length > 0 {
			r.addWord(start, start+length, "")
		}
		start += max(length, 1)
	}
}

// addWord works the term out if it is not given.
func (r *reading) addWord(start, end int, term string) {
	written := r.text[start:end]
	number, known := r.numbers[written]
	if known {
		r.place(number, start, end)
		return
	}
	word := r.describe(written, term)
	number = len(r.Words)
	r.numbers[written], r.Words = number, append(r.Words, word)
	r.place(number, start, end)
	r.Layout = r.Layout.define(written, word.Terms)
}

func (r *reading) place(number, start, end int) {
	r.Layout = r.Layout.place(number, start-r.end)
	r.Words[number].Count++
	r.Length, r.end = r.Length+1, end
	if r.keepsOrder {
		r.sequence = append(r.sequence, r.Words[number])
	}
}

func (r *reading) describe(written, term string) Word {
	word := Word{Spelling: Spelling(written)}
	if term == "" {
		term = r.analyzers.stem(r.language, written)
	}
	if len(r.terms) == cap(r.terms) {
		r.terms = make([]string, 0, 1+len(r.Words)/2)
	}
	r.terms = append(r.terms, Unaccented(term))
	word.Terms = slices.Clip(r.terms[len(r.terms)-1:])
	for _, variant := range variants(r.language, written, word.Spelling) {
		if other := Unaccented(r.analyzers.stem(r.language, variant)); !slices.Contains(word.Terms, other) {
			word.Terms = append(word.Terms, other)
		}
	}
	return word
}
