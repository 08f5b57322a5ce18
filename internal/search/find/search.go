package find

import (
	"cmp"
	"context"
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
}

// corpus is an engine with what its documents have.
type corpus struct {
	Schema
	engine    Engine
	analyzers *fulltext.Analyzers
	languages []string // commonest first
	size      int64
}

func (s *Searcher) open(ctx context.Context, engine Engine) (*corpus, error) {
	schema, err := engine.Schema(ctx)
	c := &corpus{Schema: schema, engine: engine, analyzers: &s.Analyzers, size: sum(schema.Languages)}
	c.languages = slices.SortedFunc(maps.Keys(schema.Languages), func(a, b string) int {
		return cmp.Or(cmp.Compare(schema.Languages[b], schema.Languages[a]), strings.Compare(a, b))
	})
	return c, err
}

// Search does the work of search.Reader's.
func (s *Searcher) Search(ctx context.Context, engine Engine, q search.Query) (results search.Results, err error) {
	q, err = q.Normalize()
	if err != nil {
		return results, err
	}
	c, err := s.open(ctx, engine)
	if err != nil {
		return results, err
	}
	p, err := c.plan(ctx, q.Text, q.Match)
	if err != nil {
		return results, err
	}
	set, err := p.selected(ctx, q.Selection)
	if err != nil {
		return results, err
	}
	ranking, err := engine.Rank(ctx, set, q.Sort, q.Offset, q.Limit)
	if err != nil {
		return results, err
	}
	results = search.Results{Total: ranking.Total, Suggestion: p.suggestion(q.Text), Notes: p.notes(q, ranking.Total)}
	results.Hits, err = p.hits(ctx, set.Index, ranking)
	if err != nil {
		return results, err
	}
	return results, c.addFacets(ctx, &results, set, q)
}

// selected returns the documents that the plan and the selection's filters leave.
func (p *plan) selected(ctx context.Context, s search.Selection) (set Set, err error) {
	var widening Any
	if p.match != search.MatchAll && p.wantsText() {
		widening, err = p.widening(ctx)
	}
	set = Set{Index: search.KindKeywords, Node: append(p.filters(s), p.node(widening)...)}
	if p.readsText() || p.Outdated { // whose keywords index may lack the times
		set.Index = search.KindDocuments
	}
	return set, err
}

// hits leaves out a document that has gone since it was ranked.
func (p *plan) hits(ctx context.Context, index search.Kind, ranking Ranking) ([]search.Hit, error) {
	read := p.textHits
	if index == search.KindKeywords {
		read = p.listedHits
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

func (p *plan) textHits(ctx context.Context, ranking Ranking) (map[string]search.Hit, error) {
	found, marker := map[string]search.Hit{}, p.marker(p.marked())
	err := p.engine.Texts(ctx, ranking.Hits, func(text Text) {
		hit := cmp.Or(text.Scored, &search.Keywords{}).Hit(0)
		hit.Header = text.Header
		if p.wantsText() {
			marker.show(&hit, text)
		}
		found[text.ID] = hit
	})
	return found, err
}
