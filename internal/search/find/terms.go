package find

import (
	"context"
	"maps"
	"time"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
)

// TermEngine is an Engine that also reads the vectors index. In an outdated epoch, the texts stand in for that.
type TermEngine interface {
	Engine

	// TallyTerms answers each request from the vectors that meet both conditions. Neither has Words or Scored in it.
	TallyTerms(ctx context.Context, unit frequency.Unit, within Node, requests []TermTally) ([]Holders, error)

	// Vectors is that of search.VectorReader.
	Vectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error
}

// TermTally asks how many documents meet a condition, and how many of those hold each of some terms.
type TermTally struct {
	Node Node

	// Size asks for so many of the commonest terms that MinDocuments hold. Ties go by term.
	Size         int
	MinDocuments int64
	// Only asks for these distinct terms instead.
	Only []string
	// Examples asks for the ids of so many of each term's shortest holders. Ties go by id.
	Examples int
	// Members asks for the ids of all the documents as examples, if there are no more than this.
	Members int
}

// Holders answers a TermTally. A term that no document holds is left out.
type Holders struct {
	Documents int64
	Terms     map[string]int64
	Examples  []string
}

// Add takes in the answer about other terms of the same documents.
func (h *Holders) Add(other Holders) {
	h.Documents, h.Examples = max(h.Documents, other.Documents), append(h.Examples, other.Examples...)
	if h.Terms == nil {
		h.Terms = other.Terms
		return
	}
	maps.Copy(h.Terms, other.Terms)
}

// part is a selection as a condition that the vectors index can evaluate.
type part struct {
	node  Node
	notes []string
}

// carry turns a selection into a part. A vector has its document's fields but neither
// its text nor its keywords, so a selection by those becomes a list of ids.
func (c *corpus) carry(ctx context.Context, selection search.Selection) (part, error) {
	if selection.Text == "" && len(selection.Keywords) == 0 {
		_, err := search.Query{Selection: selection}.Normalize()
		return part{node: c.filters(selection), notes: append(carriedNotes(selection), c.unknownNames(selection)...)}, err
	}
	selected, err := c.list(ctx, selection)
	return part{node: has(FieldID, selected.IDs...), notes: selected.Notes}, err
}

// Series does the work of search.Reader's.
func (s *Searcher) Series(ctx context.Context, engine TermEngine, q search.SeriesQuery) ([]search.Bucket, error) {
	buckets, err := q.Buckets()
	if err != nil {
		return nil, err
	}
	c, err := s.compare(ctx, engine, q.Selection)
	if err != nil {
		return nil, err
	}
	groups := make([]*group, len(buckets))
	for i, bucket := range buckets {
		groups[i] = during(bucket.From, bucket.To)
	}
	counts, err := c.count(ctx, groups, 0, func(*group) []string { return q.Terms })
	for i, held := range counts {
		buckets[i].Documents = held.Documents
		for j, term := range q.Terms {
			buckets[i].Counts[j] = held.Terms[term]
		}
	}
	return buckets, err
}

func during(since, until time.Time) *group {
	return &group{Group: search.Group{Since: since, Until: until}, node: During{Since: since, Until: until}}
}
