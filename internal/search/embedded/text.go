package embedded

import (
	"encoding/binary"
	"slices"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// The fields that only the documents index has.
const (
	fieldText   = "text"  // stored, and its terms with the frequencies of textFrequency
	fieldLayout = "order" // stored: a fulltext.Layout
	fieldWords  = "words" // stored: the number of the text's words, as a varint

	fieldTitleTerms = "title_terms"
	fieldPathTerms  = "path_terms"

	// fieldSpellings has the spellings of the title and the path, and those of the text
	// that are not among its terms. That spares the postings of about half its words.
	fieldSpellings = "spellings"
	fieldTitle     = "title" // the title's spellings
)

// textFrequency leaves a posting's lowest bit for markSpelt.
func textFrequency(count int) int { return 2 * count }

func frequencyCount(frequency uint64) (count uint64, spelt bool) {
	return frequency / 2, frequency%2 == 1
}

func (e *entry) addDocument(d *search.Document, r *record, analyzers *fulltext.Analyzers) {
	r.Path, r.Pages = d.Path, d.Pages
	own := d.Text
	if len(d.Text) > search.LongTextBytes {
		own, r.LongText = "", len(d.Text)
		e.size += len(d.Text)
	}
	text := e.add(fieldText, bleve.IndexField|bleve.StoreField, fulltext.Bytes(own))
	e.analyze = func() int { return e.addWords(text, d, analyzers) }
}

// addWords indexes a document's text, title and path, and returns the number of the text's words.
func (e *entry) addWords(text *field, d *search.Document, analyzers *fulltext.Analyzers) int {
	analysis := analyzers.Analyze(d.Language, d.Text)
	if len(d.Text) > search.LongTextBytes {
		e.addBlocks(d.Text, analysis.Layout)
	} else {
		e.add(fieldLayout, bleve.StoreField, analysis.Layout)
	}
	e.add(fieldWords, bleve.StoreField, binary.AppendVarint(nil, int64(analysis.Length)))
	spellings := e.add(fieldSpellings, bleve.IndexField, nil)
	text.reserve(len(analysis.Words) + len(analysis.Pairs))
	spellings.reserve(len(analysis.Words) / 2)
	text.addAnalysis(analysis)
	for _, word := range analysis.Words {
		if slices.Contains(word.Terms, word.Spelling) {
			text.markSpelt(word.Spelling)
		} else {
			spellings.addTerm(word.Spelling, textFrequency(word.Count))
		}
	}

	title, path := analyzers.Analyze(d.Language, d.Title), analyzers.Analyze(d.Language, d.Path)
	e.add(fieldTitleTerms, bleve.IndexField, nil).addAnalysis(title)
	e.add(fieldPathTerms, bleve.IndexField, nil).addAnalysis(path)
	titleSpellings := e.add(fieldTitle, bleve.IndexField, nil)
	for _, word := range title.Words {
		titleSpellings.addTerm(word.Spelling, textFrequency(word.Count))
	}
	for _, word := range slices.Concat(title.Words, path.Words) {
		spellings.addTerm(word.Spelling, textFrequency(word.Count))
	}
	spellings.length = max(1, analysis.Length) // so that a prefix is ranked like a word of the text
	return analysis.Length
}

func (f *field) addAnalysis(analysis fulltext.Analysis) {
	for _, word := range analysis.Words {
		for _, term := range word.Terms {
			f.addTerm(term, textFrequency(word.Count))
		}
	}
	for pair, count := range analysis.Pairs {
		f.addTerm(pair, textFrequency(count))
	}
	f.length = analysis.Length
}

// markSpelt notes that the text also spells a word as the term.
func (f *field) markSpelt(term string) { f.terms[term].SetFrequency(f.terms[term].Frequency() | 1) }
