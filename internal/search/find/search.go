package find

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// Searcher holds what outlasts a search. The zero value is ready, and it is safe for concurrent use.
type Searcher struct {
	Analyzers fulltext.Analyzers

	recent recentText
	scans  scans
}

// corpus is an engine with what its documents have.
type corpus struct {
	Schema
	engine    Engine
	analyzers *fulltext.Analyzers
	languages []string // commonest first
	size      int64
	// onlyMarks means that its plans will rank nothing.
	onlyMarks bool
}

func (s *Searcher) open(ctx context.Context, engine Engine) (*corpus, error) {
	schema, err := engine.Schema(ctx)
	c := &corpus{Schema: schema, engine: engine, analyzers: &s.Analyzers, size: sum(schema.Languages)}
	c.languages = commonestFirst(schema.Languages)
	return c, err
}

func commonestFirst(counts map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b)) })
}

// Search does the work of search.Reader's.
func (s *Searcher) Search(ctx context.Context, engine Engine, q search.Query) (results search.Results, err error) {
	c, err := s.open(ctx, engine)
	if err != nil {
		return results, err
	}
	m, err := c.matches(ctx, q)
	if err != nil {
		return results, err
	}
	q = m.query
	ranking, err := engine.Rank(ctx, m.set, q.Sort, q.Offset, q.Limit)
	if err != nil {
		return results, err
	}
	results = search.Results{Total: ranking.Total, Suggestion: m.suggestion(q.Text), Notes: m.notes(q, ranking.Total)}
	results.Hits, err = m.hits(ctx, ranking)
	if err != nil {
		return results, err
	}
	return results, c.addFacets(ctx, &results, m.set, q)
}

// selected returns the documents that the plan and the selection's filters leave.
func (p *plan) selected(ctx context.Context, s search.Selection) (set Set, err error) {
	var widening Any
	if p.match != search.MatchAll && p.wantsText() {
		widening, err = p.widening(ctx)
	}
	set = Set{Index: search.KindKeywords, Node: append(p.filters(s), p.node(widening)...)}
	switch {
	case p.readsText() || p.Outdated: // whose keywords index may lack the times
		set.Index = search.KindDocuments
	case len(s.Terms) > 0: // whose holders, which may be most of the corpus, then need not be carried over
		set.Index = search.KindVectors
	}
	return set, err
}

// hits leaves out a document that has gone since it was ranked.
func (m matches) hits(ctx context.Context, ranking Ranking) ([]search.Hit, error) {
	read := m.textHits
	if m.set.Index != search.KindDocuments && m.query.Mark == "" {
		read = m.listedHits
	}
	found, err := read(ctx, ranking)
	hits := []search.Hit{}
	for _, ranked := range ranking.Hits {
		if hit, ok := found[ranked.ID]; ok {
			hit.Score = ranked.Score
			hits = append(hits, hit)
		}
	}
	return hits, err
}

func (p *plan) listedHits(ctx context.Context, ranking Ranking) (map[string]search.Hit, error) {
	scored, err := p.engine.Keywords(ctx, ranking.ids())
	found := map[string]search.Hit{}
	for id, entry := range scored {
		found[id] = entry.Hit(0)
	}
	return found, err
}

func (m matches) textHits(ctx context.Context, ranking Ranking) (map[string]search.Hit, error) {
	further, err := m.corpus.plan(ctx, m.query.Mark, search.MatchAll)
	if err != nil {
		return nil, fmt.Errorf("in the words to mark: %w", err)
	}
	if m.set.Index != search.KindDocuments { // whose ranking does not lead to the texts
		ranking, err = m.engine.Rank(ctx, Set{Index: search.KindDocuments, Node: has(FieldID, ranking.ids()...)}, search.ByRelevance, 0, m.query.Limit)
	}
	if err != nil {
		return nil, err
	}
	found, marker := map[string]search.Hit{}, m.marker(append(m.marked(), further.marked()...))
	err = m.engine.Texts(ctx, ranking.Hits, func(text Text) {
		hit := cmp.Or(text.Scored, &search.Keywords{}).Hit(0)
		hit.Header = text.Header
		if m.wantsText() || further.wantsText() {
			marker.show(&hit, text)
		}
		found[text.ID] = hit
	})
	return found, err
}
