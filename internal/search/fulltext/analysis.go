package fulltext

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/termflow/termflow/internal/platform/intern"
	"github.com/termflow/termflow/pkg/nlp"
)

// Analysis is a text taken apart for searching. Stop words count like any other.
type Analysis struct {
	// Counts has one entry for each way of writing a word, in order of first use.
	Counts []WordCount
	// Pairs lists the neighbouring characters of CJK text, each of which is a word too.
	Pairs []string
	// Length counts the words with their repeats.
	Length int
	Layout Layout
}

// WordCount is how often a text has one of its Reader's Words.
type WordCount struct{ Word, Count int }

// Word is a word as it is written.
type Word struct {
	Spelling string
	// Terms are the stems that find it: its own first, and then those of its variants.
	Terms []string
}

// Reader takes texts of one language apart, and works each word out only once. It shares memory with the texts.
type Reader struct {
	// Words has those of all the texts so far.
	Words []Word

	analyzers *Analyzers
	language  string
	written   intern.Table // numbers the Words
	notes     []wordNote   // for each of Words
	terms     []string     // room for the words' first terms, so that each takes no allocation

	text     string
	analysis Analysis
	end      int // of the last word

	keepsOrder bool
	sequence   []Word
}

// wordNote is all that a word's use needs, in few bytes.
type wordNote struct {
	number int32 // its place in the analysis's Counts from 1, or 0
	stem   int32 // its stemBytes
}

// NewReader returns a Reader that knows no words yet.
func (a *Analyzers) NewReader(language string) *Reader {
	return &Reader{analyzers: a, language: language}
}

// inOrder reads a short text, and keeps its sequence.
func (a *Analyzers) inOrder(language, text string) *Reader {
	r := a.NewReader(language)
	r.keepsOrder = true
	r.Read(text)
	return r
}

// Reset forgets the words and their texts, and keeps the room.
func (r *Reader) Reset() {
	r.written.Reset()
	clear(r.Words)
	clear(r.terms)
	r.Words, r.notes, r.terms, r.analysis.Counts = r.Words[:0], r.notes[:0], r.terms[:0], r.analysis.Counts[:0]
}

// Read takes a text apart. The result lasts until the next is read.
func (r *Reader) Read(text string) Analysis {
	for _, counted := range r.analysis.Counts {
		r.notes[counted.Word].number = 0
	}
	r.text, r.end = text, 0
	r.analysis = Analysis{Counts: r.analysis.Counts[:0], Pairs: r.analysis.Pairs[:0], Layout: slices.Grow(r.analysis.Layout[:0], len(text)/3)}
	for token := range r.analyzers.searchTokens(r.language, text) {
		r.add(token)
	}
	r.text = ""
	return r.analysis
}

func (r *Reader) add(token nlp.Token) {
	written := r.text[token.Start:token.End]
	if word, known := r.written.Find(written); known && token.Start >= r.end {
		r.place(word, token.Start, token.End)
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
func (r *Reader) addCharacters(pair nlp.Token) {
	characters := 0
	for start := pair.Start; start < pair.End; characters++ {
		end := start + characterBytes(r.text[start:pair.End])
		if start >= r.end {
			r.addWord(start, end, "")
		}
		start = end
	}
	if characters > 1 {
		r.analysis.Pairs = append(r.analysis.Pairs, pair.Term)
	}
}

// characterBytes returns the length of a text's first character, with its marks.
func characterBytes(text string) int {
	if isCommonCJK(text) {
		return len("字")
	}
	return norm.NFKC.NextBoundaryInString(text, true)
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

func (r *Reader) addParts(start, end int) {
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
func (r *Reader) addWord(start, end int, term string) {
	written := r.text[start:end]
	word, added := r.written.Add(written)
	if added {
		room := cap(r.written.Strings) - word // it doubles, where append would add a quarter
		r.Words = append(slices.Grow(r.Words, room), r.describe(written, term))
		r.notes = append(slices.Grow(r.notes, room), wordNote{stem: int32(stemBytes(written, r.Words[word].Terms))})
	}
	r.place(word, start, end)
}

func (r *Reader) place(word, start, end int) {
	a, note := &r.analysis, &r.notes[word]
	if note.number > 0 {
		a.Layout = a.Layout.place(int(note.number)-1, start-r.end)
		a.Counts[note.number-1].Count++
	} else {
		a.Layout = a.Layout.place(len(a.Counts), start-r.end).define(end-start, int(note.stem), &r.Words[word])
		a.Counts = append(a.Counts, WordCount{Word: word, Count: 1})
		note.number = int32(len(a.Counts))
	}
	a.Length, r.end = a.Length+1, end
	if r.keepsOrder {
		r.sequence = append(r.sequence, r.Words[word])
	}
}

func (r *Reader) describe(written, term string) Word {
	word := Word{Spelling: Spelling(written)}
	if term == "" {
		term = r.analyzers.stem(r.language, written)
	}
	if len(r.terms) == cap(r.terms) {
		r.terms = make([]string, 0, 1+2*len(r.Words))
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
