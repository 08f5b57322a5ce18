package search

import (
	"cmp"
	"strings"
	"time"
)

// Limits of the read side. A request beyond one gives a *QueryError.
const (
	DefaultLimit  = 10
	MaxLimit      = 1000
	MaxDepth      = 10000 // Offset + Limit
	MaxFacets     = 100
	MaxFilters    = 32 // metadata, keyword and term filters together; also sources, and fields with facets
	MaxQueryBytes = 16 << 10
	// MaxQueryWords bounds a query that needs every word. A paragraph for MatchBest may have more.
	MaxQueryWords = 48
)

// Sizes of what the read side returns.
const (
	HitKeywords  = 10   // keywords on a hit
	MaxSnippets  = 3    // snippets on a hit
	FacetSample  = 200  // best matches of a text query whose keywords are considered as facets
	FacetValues  = 20   // of a field, but for time
	ExcerptBytes = 2000 // of Detail.Excerpt
)

// Query is a search. Without words to look for, it lists the scored documents
// that pass the filters, by id.
type Query struct {
	Selection
	Sort Sort
	// Mark has words and quoted phrases that select and rank nothing, but are shown in the hits as those of Text are.
	Mark string

	Offset int
	Limit  int // 0 means DefaultLimit
	Facets int // how many keyword facets to return; 0 saves the work
	// FacetFields names the fields whose values are counted: type, folder, language,
	// time or a metadata name, which "metadata." before it tells from those four.
	FacetFields []string
}

// Match says how much of a query a document must have.
type Match string

// The zero value means MatchAll.
const (
	// MatchAll needs every word.
	MatchAll Match = "all"
	// MatchBest needs any word, forgives typos, and widens the query with its best hits' keywords.
	MatchBest Match = "best"
	// MatchClosest is MatchBest that does without quoted phrases too. It is for when the others find nothing.
	MatchClosest Match = "closest"
)

// Sort is the order of hits.
type Sort string

// The zero value means ByRelevance.
const (
	ByRelevance Sort = "relevance"
	// ByTime puts the newest first, and documents without a time last.
	ByTime Sort = "time"
)

// Results is one page of a search.
type Results struct {
	Total  int64   `json:"total"`
	Hits   []Hit   `json:"hits"`
	Facets []Facet `json:"facets,omitempty"`
	// FacetBase is the number of documents over which Facets were counted, which is Total.
	FacetBase int64 `json:"facet_base,omitempty"`
	// Fields answers Query.FacetFields, in that order.
	Fields []FieldFacet `json:"fields,omitempty"`

	// Suggestion is the query with its misspelt words replaced by words of the corpus.
	// MatchBest has already looked for those.
	Suggestion string `json:"suggestion,omitempty"`
	// Notes are sentences for whoever asked, such as that a filter names a field that no document has.
	Notes []string `json:"notes,omitempty"`
}

// FieldFacet is the commonest values of a field among the matches; for time, its periods in order.
type FieldFacet struct {
	Field  string       `json:"field"`
	Values []FacetValue `json:"values"`
}

// FacetValue is a value and the number of matches that choosing it leaves. A
// folder is chosen as a source, and a year, month or day by Since and Until.
type FacetValue struct {
	Value string    `json:"value"`
	Count int64     `json:"count"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Hit is a document in a ranking. Equal scores are ordered by id.
type Hit struct {
	Header
	Score    float64   `json:"score"`
	Snippets []Snippet `json:"snippets,omitempty"`
	// Page, counted from 1, and Offset, in bytes, are those of the match that the first snippet was chosen for.
	// Page is 0 if the format has no pages or the text no match.
	Page   int `json:"page,omitempty"`
	Offset int `json:"offset,omitempty"`
	// FirstMatch is the offset of the text's first match.
	FirstMatch int       `json:"first_match,omitempty"`
	Keywords   []Keyword `json:"keywords"` // the first HitKeywords; none until the document is scored
}

// Snippet is a passage of plain text, cut where matches start and end. Runs of
// white space in it are single spaces.
type Snippet []Segment

// Segment is a piece of a snippet. It is text, never markup.
type Segment struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

func (s Snippet) String() string {
	var b strings.Builder
	for _, segment := range s {
		b.WriteString(segment.Text)
	}
	return b.String()
}

// Facet is a keyword and the number of matches that have it.
type Facet struct {
	Term  string `json:"term"`
	Word  string `json:"word"`
	Count int64  `json:"count"`
}

// Detail is what the documents and keywords indices hold on one document.
type Detail struct {
	Header
	Size     int64     `json:"size"`    // bytes of text
	Excerpt  string    `json:"excerpt"` // the start of the text
	N        int64     `json:"n"`       // 0 until the document is scored
	Keywords []Keyword `json:"keywords"`
	Phrases  []Keyword `json:"phrases,omitempty"`
}

// Neighbor is a similar document. Its Score is the cosine, above 0 and up to 1.
type Neighbor struct {
	Hit
	// Shared is the HitKeywords terms that add most to the cosine, in that order, each scored by its weight in the neighbor.
	Shared []Keyword `json:"shared"`
}

// TermResults is the documents in which a term matters most.
type TermResults struct {
	Total int64     `json:"total"` // documents that hold it
	Hits  []TermHit `json:"hits"`
}

// TermHit is a document whose Score is that of Keyword.
type TermHit struct {
	Hit
	Keyword Keyword `json:"keyword"`
}

// Counts describes the live documents.
type Counts struct {
	Documents int64            `json:"documents"`
	Keywords  int64            `json:"keywords"` // entries of the keywords index
	Languages map[string]int64 `json:"languages"`
	Earliest  time.Time        `json:"earliest,omitzero"` // to the millisecond
	Latest    time.Time        `json:"latest,omitzero"`
}

// Normalize fills in the defaults and checks the limits.
func (q Query) Normalize() (Query, error) {
	var err error
	if q.Limit, err = NormalizeLimit(q.Limit); err != nil {
		return q, err
	}
	q.Text = strings.TrimSpace(strings.ToValidUTF8(q.Text, " "))
	q.Mark = strings.TrimSpace(strings.ToValidUTF8(q.Mark, " "))
	q.Match, q.Sort = cmp.Or(q.Match, MatchAll), cmp.Or(q.Sort, ByRelevance)
	switch {
	case q.Match != MatchAll && q.Match != MatchBest && q.Match != MatchClosest:
		return q, BadQuery("there is no way of matching called %q; use all or best", q.Match)
	case q.Sort != ByRelevance && q.Sort != ByTime:
		return q, BadQuery("hits cannot be sorted by %q; use relevance or time", q.Sort)
	case q.Offset < 0:
		return q, BadQuery("the offset %d is negative", q.Offset)
	case q.Offset > MaxDepth-q.Limit:
		return q, BadQuery("only the first %d results can be paged through; narrow the search", MaxDepth)
	case q.Facets < 0 || q.Facets > MaxFacets:
		return q, BadQuery("the number of facets must be between 0 and %d, not %d", MaxFacets, q.Facets)
	case len(q.Text) > MaxQueryBytes:
		return q, BadQuery("the query has %d bytes and the limit is %d; shorten it", len(q.Text), MaxQueryBytes)
	case len(q.Mark) > MaxQueryBytes:
		return q, BadQuery("the words to mark have %d bytes and the limit is %d; give fewer", len(q.Mark), MaxQueryBytes)
	case len(q.Metadata)+len(q.Keywords)+len(q.Terms) > MaxFilters:
		return q, BadQuery("a search takes at most %d metadata, keyword and term filters", MaxFilters)
	case len(q.Sources) > MaxFilters || len(q.FacetFields) > MaxFilters:
		return q, BadQuery("a search takes at most %d sources, and as many fields to count", MaxFilters)
	case q.Since.UTC().Year() < 1 || q.Until.UTC().Year() < 1 || q.Since.UTC().Year() > 9999 || q.Until.UTC().Year() > 9999:
		return q, BadQuery("the times must lie within the years 1 to 9999")
	}
	return q, nil
}

// NormalizeLimit turns 0 into DefaultLimit and checks the range.
func NormalizeLimit(limit int) (int, error) {
	if limit < 0 || limit > MaxLimit {
		return 0, BadQuery("the limit must be between 1 and %d, not %d", MaxLimit, limit)
	}
	return cmp.Or(limit, DefaultLimit), nil
}
