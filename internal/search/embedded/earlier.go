package embedded

import (
	"slices"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
)

// textTerms finds trends in the texts, for an epoch of format 1, which has no vectors index.
func (x *Index) textTerms(documents *view) termSource {
	vectorOf := func(id string) *search.Vector {
		d, _ := documents.live(id)
		return &search.Vector{Header: search.Header{ID: id}, Terms: slices.Collect(x.searcher.Analyzers.Vocabulary(d.Language, d.text))}
	}
	holders := func(term string, each func(uint64)) {
		documents.visit(fieldText, term, true, func(posting *bleve.TermFieldDoc, _ uint64) {
			if posting.Freq%2 == 1 { // that format's sign that it is there as more than a stop word or noise
				each(posting.ID.Value())
			}
		})
	}
	return termSource{view: documents, vectorOf: vectorOf, holders: holders}
}
