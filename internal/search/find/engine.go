// Package find is text search above the back ends. It turns a query into a tree of
// conditions, has an Engine evaluate that, and makes hits, snippets, facets and
// suggestions of the answer. So what a query means is decided once, and nothing
// that a user typed reaches an engine as syntax.
package find

import (
	"context"
	"time"

	"github.com/termflow/termflow/internal/search"
)

// Engine is what a back end does for one search. Its methods are called one at a time.
// Only the documents index can evaluate Words. Scored and Holds cost a list of ids in any index but their own.
type Engine interface {
	Schema(ctx context.Context) (Schema, error)

	// Rank returns a page of the entries that meet a condition. Ties go by id.
	Rank(ctx context.Context, set Set, order search.Sort, offset, limit int) (Ranking, error)

	// IDs lists the whole set in order.
	IDs(ctx context.Context, set Set) ([]string, error)

	// Count counts the entries of the set that meet each condition, by language.
	Count(ctx context.Context, set Set, conditions []Node) ([]map[string]int64, error)

	// Span tells when the set's entries are from.
	Span(ctx context.Context, set Set) (Span, error)

	// Histogram counts the set's entries from each of some ascending times to the next, and from the last on.
	Histogram(ctx context.Context, set Set, starts []time.Time) ([]int64, error)

	// Tally answers each request with the set's commonest values. Ties go by value.
	Tally(ctx context.Context, set Set, requests []Tally) ([][]Bucket, error)

	// Near lists, for each spelling, those of the corpus within Edits of it. It may list more.
	Near(ctx context.Context, spellings []string) ([][]Candidate, error)

	// Keywords returns those of the documents that have been scored, by id.
	Keywords(ctx context.Context, ids []string) (map[string]*search.Keywords, error)

	// Texts visits those of the documents, which Rank has returned, that still exist, one at a time and in any order.
	Texts(ctx context.Context, documents []Ranked, visit func(Text)) error

	// Excerpt returns a stretch of a document's text that holds whatever it has of the bytes
	// from one offset to another, or search.ErrNotFound. The stretch may be the whole.
	Excerpt(ctx context.Context, id string, from, to int) (Text, error)
}

// Schema is what the live documents have.
type Schema struct {
	Languages map[string]int64
	// Names counts the documents that have each metadata name, which is folded.
	Names map[string]int64
	// Outdated means an index of format 1, which has neither spellings nor facet terms.
	Outdated bool
	// Shards is how many parts an index is in, if its engine divides it.
	Shards int
}

// Set is the live entries of one index that meet a condition.
type Set struct {
	Index search.Kind
	Node  Node
}

// Ranking is one page of a set.
type Ranking struct {
	Total int64
	Hits  []Ranked
}

// Ranked is a document with its score.
type Ranked struct {
	ID    string
	Score float64
	// Size is that of its text, if the engine needs to know it before it reads that.
	Size int64
}

func (r Ranking) ids() []string {
	ids := make([]string, len(r.Hits))
	for i, hit := range r.Hits {
		ids[i] = hit.ID
	}
	return ids
}

// Span is how many of a set's entries have a time and how many have none, and the first and last time, to the millisecond.
type Span struct {
	Dated, Undated int64
	First, Last    time.Time
}

// Tally asks for the values of FieldFacet or FieldKeyword that start with Prefix.
type Tally struct {
	Field  Field
	Prefix string
	Size   int
	// Examples asks for so many ids of each value.
	Examples int
}

// Bucket is a value, with its prefix, and how many of a set's entries have it.
type Bucket struct {
	Value string
	Count int64
	// Examples are the first of their ids.
	Examples []string
}

// Candidate is a spelling, and about how many documents have it.
type Candidate struct {
	Spelling  string
	Documents int64
}
