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

// Pseudo-relevance feedback: the keywords of a query's best hits are taken to say what it is about.
const (
	feedbackHits = 10
	wideningSize = 20
	// wideningShare is their part of the widened query's weight.
	wideningShare = 0.5
)

// widening returns the keywords of the query's best hits, as words to look for. It knows
// nothing of the selection's filters, so that choosing a facet only narrows the matches.
func (p *plan) widening(ctx context.Context) (Any, error) {
	best, err := p.engine.Rank(ctx, Set{Index: search.KindDocuments, Node: p.node(nil)}, search.ByRelevance, 0, feedbackHits)
	if err != nil || best.Total < 2 && !p.paragraph {
		return nil, err
	}
	scored, err := p.engine.Keywords(ctx, best.ids())
	if err != nil {
		return nil, err
	}
	byTerm := map[string]*Words{}
	for _, hit := range best.Hits {
		if entry := scored[hit.ID]; entry != nil {
			addKeywords(byTerm, entry, hit.Score/best.Hits[0].Score)
		}
	}
	return p.heaviest(slices.Collect(maps.Values(byTerm))), nil
}

// addKeywords shares a hit's weight among its keywords by their scores.
func addKeywords(byTerm map[string]*Words, entry *search.Keywords, weight float64) {
	keywords := entry.Keywords[:min(len(entry.Keywords), wideningSize)]
	var total float64
	for _, keyword := range keywords {
		total += keyword.Score
	}
	for _, keyword := range keywords {
		if !(keyword.Score*weight > 0) {
			continue
		}
		key := entry.Language + " " + keyword.Term
		if byTerm[key] == nil {
			byTerm[key] = &Words{Clause: fulltext.Clause{Text: keyword.Word}, Languages: []string{entry.Language}, Parts: InText}
		}
		byTerm[key].Weight += weight * keyword.Score / total
	}
}

// heaviest keeps the best candidates, and scales their weights to the query's.
func (p *plan) heaviest(candidates []*Words) Any {
	slices.SortFunc(candidates, func(a, b *Words) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(a.Text, b.Text), strings.Compare(a.Languages[0], b.Languages[0]))
	})
	var kept []*Words
	var total float64
	for _, words := range candidates {
		// A name such as os.path is a phrase, which costs too much for what it adds.
		if len(kept) < wideningSize && len(p.analyzers.Lookups("", words.Text)) == 1 {
			kept, total = append(kept, words), total+words.Weight
		}
	}
	own := float64(len(p.groups))
	for _, w := range p.affordableWords() {
		own += p.wordNode(w).Weight
	}
	var widening Any
	for _, words := range kept {
		words.Weight *= wideningShare / (1 - wideningShare) * own / total
		widening = append(widening, *words)
	}
	return widening
}
