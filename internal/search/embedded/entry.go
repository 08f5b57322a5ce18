package embedded

import (
	"strconv"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded/segment"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// The fields of an entry. A deletion stub has only its id and its record.
const (
	fieldID       = segment.IDField
	fieldLive     = "live"     // the one term liveTerm
	fieldType     = "type"     // the one term choiceTerm
	fieldLanguage = "language" // the same
	fieldFacets   = "facets"   // search.Header.FacetTerms; also doc values
	fieldNames    = "names"    // the choiceTerm of each metadata name
	fieldMetadata = "fields"   // only in format 1: search.Field.FilterTerm of each value
	fieldTime     = "time"     // doc value: milliseconds since 1970, in decimal

	fieldScore  = "score"  // the published keywords; also doc values, for facets
	fieldPhrase = "phrase" // the published phrases

	liveTerm = "1"
)

func choiceTerm(choice string) string { return "=" + choice } // never empty

// entry is an op that the index can take.
type entry struct {
	search.Op

	id            string
	header        *search.Header // nil for a deletion
	facets, names []string
	size          int // about the bytes that it stores
	outcome       *search.Outcome
}

func newEntry(op search.Op) (*entry, error) {
	if err := op.Validate(); err != nil {
		return nil, err
	}
	e := &entry{Op: op}
	_, e.id = op.Target()
	switch {
	case op.Document != nil:
		e.header, e.size = &op.Document.Header, len(op.Document.Text)+len(op.Document.Path)
	case op.Keywords != nil:
		e.header, e.size = &op.Keywords.Header, keywordsSize(op.Keywords.Keywords)+keywordsSize(op.Keywords.Phrases)
	case op.Vector != nil:
		e.header, e.size = &op.Vector.Header, op.Vector.Size()
	default:
		return e, nil
	}
	e.size += len(e.id) + len(e.header.Title) + len(e.header.Metadata)
	if e.size > search.MaxRequestBytes {
		return nil, search.TooLarge(e.size)
	}
	_, metadata, err := search.ParseMetadata(e.header.Metadata)
	e.facets, e.names = e.header.FacetTerms(metadata)
	return e, err
}

func keywordsSize(list []search.Keyword) (size int) {
	for _, keyword := range list {
		size += len(keyword.Term) + len(keyword.Word)
	}
	return size
}

// builder makes the segments of a store's batches.
type builder struct {
	segment.Builder

	analyzers *fulltext.Analyzers
	readers   map[string]*textReader // by language
	words     int64                  // in the batch's texts so far
	encoded   encoder                // room for an entry's stored value
}

// build adds the entries' segment to an update, and returns the number of their texts' words. The caller is the store's writer.
func (s *store) build(entries []*entry, analyzers *fulltext.Analyzers, update *bleve.Batch) (words int64, err error) {
	if s.builder == nil {
		s.builder = &builder{analyzers: analyzers, readers: map[string]*textReader{}}
	}
	b, size := s.builder, 0
	for _, e := range entries {
		size += e.size + entryBytes
	}
	b.Begin(size + size/4)
	b.words = 0
	for _, e := range entries {
		b.add(e)
	}
	err = b.AddTo(update)
	for _, r := range b.readers {
		r.reset()
	}
	if size > batchBytes {
		s.builder = nil
	}
	return b.words, err
}

func (b *builder) add(e *entry) {
	s := stored{record: record{Version: e.Version, Deleted: e.header == nil}}
	if e.header != nil {
		b.addHeader(e, &s.record)
	}
	switch {
	case e.Document != nil:
		b.addDocument(e.Document, &s)
	case e.Keywords != nil:
		b.addKeywords(e.Keywords, &s.record)
	case e.Vector != nil:
		b.addVector(e.Vector, &s)
	}
	if len(s.text) > search.LongTextBytes {
		b.endInBlocks(e.id, s)
	} else {
		b.end(e.id, &s)
	}
}

func (b *builder) end(id string, s *stored) {
	b.encoded = b.encoded[:0]
	b.encoded.stored(s)
	b.End(id, b.encoded)
}

func (b *builder) addHeader(e *entry, r *record) {
	h := e.header
	r.Title, r.Type, r.Language, r.Metadata, r.Revision = h.Title, h.Type, h.Language, string(h.Metadata), h.Revision
	b.Field(fieldLive).Add(liveTerm, 1)
	b.Field(fieldType).Add(choiceTerm(h.Type), 1)
	b.Field(fieldLanguage).Add(choiceTerm(h.Language), 1)
	if h.Dated() {
		r.Time = h.Time
		b.Field(fieldTime).AddValue(strconv.FormatInt(h.Time.UnixMilli(), 10))
	}
	facets := b.Field(fieldFacets)
	for _, term := range e.facets {
		facets.AddValue(term)
	}
	for _, name := range e.names {
		b.Field(fieldNames).Add(choiceTerm(name), 1)
	}
}

func (b *builder) addKeywords(k *search.Keywords, r *record) {
	r.N, r.Keywords, r.Phrases = k.N, k.Keywords, k.Phrases
	for _, keyword := range k.Keywords {
		b.Field(fieldScore).AddValue(keyword.Term)
	}
	for _, phrase := range k.Phrases {
		b.Field(fieldPhrase).Add(phrase.Term, 1)
	}
}
