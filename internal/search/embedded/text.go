package embedded

import (
	"slices"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded/segment"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// The fields that only the documents index has.
const (
	fieldText       = "text" // its terms, with the frequencies of textFrequency
	fieldTitleTerms = "title_terms"
	fieldPathTerms  = "path_terms"

	// fieldSpellings has the spellings of the title and the path, and those of the text
	// that are not among its terms. That spares the postings of about half its words.
	fieldSpellings = "spellings"
	fieldTitle     = "title" // the title's spellings
)

// textFrequency leaves a posting's lowest bit for speltBit.
func textFrequency(count int) uint32 { return 2 * uint32(count) }

// speltBit says that the text also spells a word as the term.
const speltBit = 1

func frequencyCount(frequency uint64) (count uint64, spelt bool) {
	return frequency / 2, frequency&speltBit != 0
}

// textReader reads a builder's texts in one language. It looks a word's terms up once for them all.
type textReader struct {
	*fulltext.Reader

	text, spellings *segment.FieldBuilder
	known           []wordTerms // for each of the Words
}

// wordTerms is where a word's postings go.
type wordTerms struct {
	term     segment.Term // its own, in text
	spelling segment.Term // in text if it is one of the word's terms, and else in spellings
	spelt    bool         // it is
	varies   bool         // the word has other terms too
}

func (b *builder) reader(language string) *textReader {
	if b.readers[language] == nil {
		b.readers[language] = &textReader{Reader: b.analyzers.NewReader(language), text: b.Field(fieldText), spellings: b.Field(fieldSpellings)}
	}
	return b.readers[language]
}

func (r *textReader) reset() {
	r.Reset()
	r.known = r.known[:0]
}

// addDocument leaves the text for last, since its layout lasts only until the next reading.
func (b *builder) addDocument(d *search.Document, s *stored) {
	r := b.reader(d.Language)
	r.addName(b.Field(fieldPathTerms), d.Path)
	title, titleSpellings := r.addName(b.Field(fieldTitleTerms), d.Title), b.Field(fieldTitle)
	r.addSpellings(titleSpellings, title)
	titleSpellings.SetLength(len(title.Counts))

	text := r.addText(d.Text)
	s.Path, s.Pages, s.text, s.layout, s.words = d.Path, d.Pages, d.Text, text.Layout, int64(text.Length)
	b.words += s.words
}

// addName indexes a title or a path.
func (r *textReader) addName(field *segment.FieldBuilder, name string) fulltext.Analysis {
	analysis := r.Read(name)
	for _, counted := range analysis.Counts {
		for _, term := range r.Words[counted.Word].Terms {
			field.Add(term, textFrequency(counted.Count))
		}
	}
	addPairsAndLength(field, analysis)
	r.addSpellings(r.spellings, analysis)
	return analysis
}

func (r *textReader) addSpellings(field *segment.FieldBuilder, analysis fulltext.Analysis) {
	for _, counted := range analysis.Counts {
		field.Add(r.Words[counted.Word].Spelling, textFrequency(counted.Count))
	}
}

func addPairsAndLength(field *segment.FieldBuilder, analysis fulltext.Analysis) {
	for _, pair := range analysis.Pairs {
		field.Add(pair, textFrequency(1))
	}
	field.SetLength(analysis.Length)
}

func (r *textReader) addText(text string) fulltext.Analysis {
	analysis := r.Read(text)
	for _, word := range r.Words[len(r.known):] {
		r.known = append(r.known, r.lookUp(word))
	}
	for _, counted := range analysis.Counts {
		r.addWord(counted.Word, textFrequency(counted.Count))
	}
	addPairsAndLength(r.text, analysis)
	r.spellings.SetLength(max(1, analysis.Length)) // so that a prefix is ranked like a word of the text
	return analysis
}

func (r *textReader) lookUp(word fulltext.Word) wordTerms {
	terms := wordTerms{term: r.text.Term(word.Terms[0]), spelt: slices.Contains(word.Terms, word.Spelling), varies: len(word.Terms) > 1}
	if terms.spelt {
		terms.spelling = r.text.Term(word.Spelling)
	} else {
		terms.spelling = r.spellings.Term(word.Spelling)
	}
	return terms
}

func (r *textReader) addWord(word int, frequency uint32) {
	terms := r.known[word]
	*r.text.Frequency(terms.term) += frequency
	if terms.varies {
		for _, variant := range r.Words[word].Terms[1:] {
			r.text.Add(variant, frequency)
		}
	}
	if terms.spelt {
		*r.text.Frequency(terms.spelling) |= speltBit
	} else {
		*r.spellings.Frequency(terms.spelling) += frequency
	}
}
