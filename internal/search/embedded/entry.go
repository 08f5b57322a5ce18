package embedded

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/blevesearch/bleve/v2/document"
	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// The fields of an entry. A deletion stub has only its id and its record.
const (
	fieldID       = "_id"      // added by scorch
	fieldRecord   = "record"   // stored: a record
	fieldLive     = "live"     // the one term liveTerm
	fieldType     = "type"     // the one term choiceTerm
	fieldLanguage = "language" // the same
	fieldFacets   = "facets"   // search.Header.FacetTerms; also doc values
	fieldNames    = "names"    // the choiceTerm of each metadata name
	fieldMetadata = "fields"   // only in format 1: search.Field.FilterTerm of each value
	fieldTime     = "time"     // doc value: milliseconds since 1970, in decimal

	// The keyword's score, as the frequency that weightFrequency makes of it; also doc values, for facets.
	fieldScore  = "score"
	fieldPhrase = "phrase" // the published phrases

	liveTerm = "1"
)

func choiceTerm(choice string) string { return "=" + choice } // never empty

// weightFrequency carries a weight in the only number that a posting has. It
// is never zero, which would mean that there is no frequency.
func weightFrequency(weight float64) int { return int(math.Float32bits(float32(weight))) + 1 }

func frequencyWeight(frequency uint64) float64 {
	return float64(math.Float32frombits(uint32(frequency - 1)))
}

// record is what is stored about an entry besides its text.
type record struct {
	Version  int64     `json:"version"`
	Deleted  bool      `json:"deleted,omitempty"`
	Title    string    `json:"title,omitempty"`
	Type     string    `json:"type,omitempty"`
	Language string    `json:"language,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	Metadata string    `json:"metadata,omitempty"` // a string, to come back byte for byte
	Revision string    `json:"revision,omitempty"`

	Path  string  `json:"path,omitempty"`
	Pages []int64 `json:"pages,omitempty"`
	// LongText is the size of a text that is kept in blocks.
	LongText int `json:"long_text,omitempty"`

	N        int64            `json:"n,omitempty"`
	Keywords []search.Keyword `json:"keywords,omitempty"`
	Phrases  []search.Keyword `json:"phrases,omitempty"`
}

// entry is an op in the form that scorch indexes.
type entry struct {
	*document.Document

	version int64
	size    int // bytes of its stored values, and what a vector's postings count for
	outcome *search.Outcome

	// analyze, if set, fills in the text's terms and returns its number of
	// words. It is put off until the op is known not to be stale.
	analyze func() int
	blocks  []*entry // of a long text, once it is analyzed
}

func newEntry(op search.Op, analyzers *fulltext.Analyzers) (*entry, error) {
	_, id := op.Target()
	e := &entry{Document: document.NewDocument(id), version: op.Version, size: len(id)}
	r := record{Version: op.Version, Deleted: op.Delete != nil}
	var err error
	switch {
	case op.Document != nil:
		err = e.addHeader(&op.Document.Header, &r)
		e.addDocument(op.Document, &r, analyzers)
	case op.Keywords != nil:
		err = e.addHeader(&op.Keywords.Header, &r)
		e.addKeywords(op.Keywords, &r)
	case op.Vector != nil:
		err = errors.Join(e.addHeader(&op.Vector.Header, &r), e.addVector(op.Vector))
	}
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(r)
	e.add(fieldRecord, bleve.StoreField, encoded)
	if e.size > search.MaxRequestBytes {
		return nil, search.TooLarge(e.size)
	}
	return e, err
}

func (e *entry) add(name string, options bleve.FieldIndexingOptions, value []byte) *field {
	f := &field{TextField: document.NewTextFieldCustom(name, nil, value, options, nil)}
	e.AddField(f)
	e.size += len(value)
	return f
}

func (e *entry) addHeader(h *search.Header, r *record) error {
	r.Title, r.Type, r.Language, r.Metadata, r.Revision = h.Title, h.Type, h.Language, string(h.Metadata), h.Revision
	e.add(fieldLive, bleve.IndexField, nil).addTerm(liveTerm, 1)
	e.add(fieldType, bleve.IndexField, nil).addTerm(choiceTerm(h.Type), 1)
	e.add(fieldLanguage, bleve.IndexField, nil).addTerm(choiceTerm(h.Language), 1)
	if h.Dated() {
		r.Time = h.Time.UTC()
		e.add(fieldTime, bleve.IndexField|bleve.DocValues, nil).addTerm(strconv.FormatInt(h.Time.UnixMilli(), 10), 1)
	}
	_, metadata, err := search.ParseMetadata(h.Metadata)
	terms, names := h.FacetTerms(metadata)
	facets, known := e.add(fieldFacets, bleve.IndexField|bleve.DocValues, nil), e.add(fieldNames, bleve.IndexField, nil)
	for _, term := range terms {
		facets.addTerm(term, 1)
	}
	for _, name := range names {
		known.addTerm(choiceTerm(name), 1)
	}
	return err
}

func (e *entry) addKeywords(k *search.Keywords, r *record) {
	r.N, r.Keywords, r.Phrases = k.N, k.Keywords, k.Phrases
	scores := e.add(fieldScore, bleve.IndexField|bleve.DocValues, nil)
	for _, keyword := range k.Keywords {
		if scores.terms[keyword.Term] == nil {
			scores.addTerm(keyword.Term, weightFrequency(keyword.Score))
		}
	}
	phrases := e.add(fieldPhrase, bleve.IndexField, nil)
	for _, phrase := range k.Phrases {
		phrases.addTerm(phrase.Term, 1)
	}
}

// field is one of Bleve's whose terms we give it.
type field struct {
	*document.TextField

	terms  bleve.TokenFrequencies
	length int
	spare  []bleve.TokenFreq
}

// reserve makes room for so many terms in two allocations.
func (f *field) reserve(terms int) {
	f.terms, f.spare = make(bleve.TokenFrequencies, terms), make([]bleve.TokenFreq, terms)
}

func (f *field) addTerm(term string, frequency int) {
	if f.terms == nil {
		f.terms = bleve.TokenFrequencies{}
	}
	entry := f.terms[term]
	if entry == nil {
		if len(f.spare) == 0 {
			f.spare = make([]bleve.TokenFreq, 1+len(f.terms)/4)
		}
		entry, f.spare = &f.spare[0], f.spare[1:]
		f.terms[term] = entry
	}
	entry.SetFrequency(entry.Frequency() + frequency)
	f.length++
}

func (f *field) Analyze()                                         {}
func (f *field) AnalyzedLength() int                              { return f.length }
func (f *field) AnalyzedTokenFrequencies() bleve.TokenFrequencies { return f.terms }
