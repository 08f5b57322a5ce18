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
	fieldMetadata = "fields"   // search.Field.FilterTerm of each value

	fieldTitle  = "title"
	fieldTime   = "time"   // doc value: milliseconds since 1970, in decimal
	fieldText   = "text"   // stored, and indexed with the frequencies of textFrequency
	fieldLayout = "layout" // stored: see layout

	// The keyword's score, as the frequency that weightFrequency makes of it; also doc values, for facets.
	fieldScore = "score"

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
}

func newEntry(op search.Op, analyzers *fulltext.Analyzers) (*entry, error) {
	_, id := op.Target()
	e := &entry{Document: document.NewDocument(id), version: op.Version, size: len(id)}
	r := record{Version: op.Version, Deleted: op.Delete != nil}
	var err error
	switch {
	case op.Document != nil:
		err = e.addHeader(&op.Document.Header, &r)
		e.addText(op.Document, analyzers)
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
	if h.Dated() {
		r.Time = h.Time.UTC()
	}
	e.add(fieldLive, bleve.IndexField, nil).addTerm(liveTerm, 1)
	e.add(fieldType, bleve.IndexField, nil).addTerm(choiceTerm(h.Type), 1)
	e.add(fieldLanguage, bleve.IndexField, nil).addTerm(choiceTerm(h.Language), 1)
	_, terms, err := search.ParseMetadata(h.Metadata)
	metadata := e.add(fieldMetadata, bleve.IndexField, nil)
	for _, term := range terms {
		metadata.addTerm(term, 1)
	}
	return err
}

func (e *entry) addTime(h *search.Header) {
	if h.Dated() {
		e.add(fieldTime, bleve.IndexField|bleve.DocValues, nil).addTerm(strconv.FormatInt(h.Time.UnixMilli(), 10), 1)
	}
}

func (e *entry) addText(d *search.Document, analyzers *fulltext.Analyzers) {
	e.addTime(&d.Header)
	title := e.add(fieldTitle, bleve.IndexField, nil)
	for _, term := range analyzers.Terms("", d.Title) {
		title.addTerm(term, 1)
	}
	text := e.add(fieldText, bleve.IndexField|bleve.StoreField, fulltext.Bytes(d.Text))
	e.analyze = func() int {
		var order layout
		text.terms, text.length, order = analyze(analyzers.Tokens(d.Language, d.Text), len(d.Text))
		e.AddField(document.NewTextFieldCustom(fieldLayout, nil, order, bleve.StoreField, nil))
		return text.length
	}
}

func (e *entry) addKeywords(k *search.Keywords, r *record) {
	r.N, r.Keywords, r.Phrases = k.N, k.Keywords, k.Phrases
	scores := e.add(fieldScore, bleve.IndexField|bleve.DocValues, nil)
	for _, keyword := range k.Keywords {
		if scores.terms[keyword.Term] == nil {
			scores.addTerm(keyword.Term, weightFrequency(keyword.Score))
		}
	}
}

// field is one of Bleve's whose terms we give it.
type field struct {
	*document.TextField

	terms  bleve.TokenFrequencies
	length int
}

func (f *field) addTerm(term string, frequency int) {
	if f.terms == nil {
		f.terms = bleve.TokenFrequencies{}
	}
	if f.terms[term] == nil {
		f.terms[term] = new(bleve.TokenFreq)
	}
	f.terms[term].SetFrequency(f.terms[term].Frequency() + frequency)
	f.length++
}

func (f *field) Analyze()                                         {}
func (f *field) AnalyzedLength() int                              { return f.length }
func (f *field) AnalyzedTokenFrequencies() bleve.TokenFrequencies { return f.terms }
