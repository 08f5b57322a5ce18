package find

import (
	"context"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// countUses counts the occurrences of the small groups' candidates. A few long documents
// share hundreds of terms that no other has, which holders alone cannot put in order.
func (c *comparison) countUses(ctx context.Context, groups []*group) error {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return g.Documents > search.SmallGroup || len(g.Terms) == 0 })
	requests := make([]TermTally, len(groups))
	for i, g := range groups {
		requests[i] = TermTally{Node: g.node, Members: search.SmallGroup}
	}
	lists, err := c.terms.TallyTerms(ctx, frequency.Terms, c.whole.node, requests)
	if err != nil {
		return err
	}
	places := make([]map[string]int, len(groups))
	for i, g := range groups {
		places[i] = make(map[string]int, len(g.Terms))
		for place, term := range g.Terms {
			places[i][term.Term] = place
		}
	}
	return c.readExamples(ctx, lists, func(i int, term nlp.Term) {
		if place, listed := places[i][term.Term]; listed {
			groups[i].Terms[place].Uses += int64(term.Count)
		}
	})
}

// readExamples visits the words and phrases of each list's examples, and reads a document only once.
func (c *comparison) readExamples(ctx context.Context, lists []Holders, visit func(list int, term nlp.Term)) error {
	listsOf := map[string][]int{}
	for i, list := range lists {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(list.Examples))) {
			listsOf[id] = append(listsOf[id], i)
		}
	}
	return c.terms.Vectors(ctx, slices.Sorted(maps.Keys(listsOf)), func(v *search.Vector) error {
		phrases := slices.DeleteFunc(slices.Clone(v.Phrases), func(t nlp.Term) bool { return frequency.UnitOf(t.Term) != frequency.Phrases })
		for _, term := range slices.Concat(v.Terms, phrases) {
			for _, i := range listsOf[v.ID] {
				visit(i, term)
			}
		}
		return nil
	})
}
