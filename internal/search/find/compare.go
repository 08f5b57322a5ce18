package find

import (
	"context"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// comparison is a whole whose groups are compared with the rest of it.
type comparison struct {
	*corpus
	terms TermEngine
	whole part
}

// group is a search.Group in the making.
type group struct {
	search.Group
	node Node
}

func (s *Searcher) compare(ctx context.Context, engine TermEngine, whole search.Selection) (*comparison, error) {
	c, err := s.open(ctx, engine)
	if err != nil {
		return nil, err
	}
	carried, err := c.carry(ctx, whole)
	return &comparison{corpus: c, terms: engine, whole: carried}, err
}

// Compare does the work of search.Reader's.
func (s *Searcher) Compare(ctx context.Context, engine TermEngine, q search.Comparison) (contrast search.Contrast, err error) {
	q, err = q.Normalize()
	if err != nil {
		return contrast, err
	}
	c, err := s.compare(ctx, engine, q.Whole)
	if err != nil {
		return contrast, err
	}
	groups, notes, err := c.groups(ctx, q)
	if err != nil {
		return contrast, err
	}
	contrast.Notes = slices.Concat(c.whole.notes, notes)
	contrast.Corpus, err = c.nominate(ctx, groups, standout.Sizes.MinDocuments)
	if err != nil {
		return contrast, err
	}
	err = c.rank(ctx, groups, contrast.Corpus, q)
	for _, g := range groups {
		contrast.Groups = append(contrast.Groups, g.Group)
	}
	return contrast, err
}

// rank leaves each group the best of its candidates.
func (c *comparison) rank(ctx context.Context, groups []*group, corpus int64, q search.Comparison) error {
	if err := c.countUses(ctx, groups); err != nil {
		return err
	}
	for _, g := range groups {
		sizes := standout.Sizes{Documents: g.Documents, Corpus: corpus}
		if q.Spikes { // which were not asked for by name, so each term must speak for itself
			g.Terms = slices.DeleteFunc(g.Terms, func(t standout.Term) bool { return sizes.Evidence(t) < standout.Significant })
		}
		g.Terms = sizes.Rank(g.Terms, q.Limit)
	}
	return c.finish(ctx, groups, corpus)
}

func (c *comparison) groups(ctx context.Context, q search.Comparison) ([]*group, []string, error) {
	switch {
	case c.Outdated && (q.Spikes || q.By != ""):
		return nil, nil, search.ErrNoVectors
	case q.Spikes:
		return c.spikes(ctx, q.Whole)
	case q.By != "":
		return c.values(ctx, q.Whole, search.Fold(q.By))
	}
	carried, err := c.carry(ctx, q.Group)
	return []*group{{Group: search.Group{Since: q.Group.Since, Until: q.Group.Until}, node: carried.node}}, carried.notes, err
}

// values makes a group of each of a field's commonest values.
func (c *comparison) values(ctx context.Context, whole search.Selection, field string) (groups []*group, notes []string, err error) {
	if field == search.FacetKeyword && !c.hasName(field) {
		return nil, nil, search.BadQuery("documents cannot be grouped by keyword; select those that have one, and leave out the field")
	}
	lists, err := faceting{c.corpus, Set{Index: search.KindVectors, Node: c.whole.node}, whole, search.MaxGroups + 1}.count(ctx, field)
	values := slices.Concat(lists...)
	if len(values) > search.MaxGroups {
		values = values[:search.MaxGroups]
		notes = append(notes, fmt.Sprintf("%.80q has more values than these %d; narrow the selection to see others.", field, search.MaxGroups))
	}
	for _, value := range values {
		named := search.Group{Name: value.Value, Since: value.Since, Until: value.Until}
		groups = append(groups, &group{Group: named, node: value.node})
	}
	return groups, notes, err
}

// spellingExamples is how many documents are asked how they write a term.
const spellingExamples = 3

// finish gives the groups' terms their words. It counts them once more too, since
// an engine of several shards can miss some holders when it looks for the commonest.
func (c *comparison) finish(ctx context.Context, groups []*group, corpus int64) error {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return len(g.Terms) == 0 })
	counts, err := c.count(ctx, groups, spellingExamples, (*group).listed)
	if err != nil {
		return err
	}
	ballots := make([]ballot, len(groups))
	for i, g := range groups {
		ballots[i] = newBallot(g.listed())
	}
	err = c.readExamples(ctx, counts, func(i int, term nlp.Term) { ballots[i].cast(term) })
	for i, g := range groups {
		for j, term := range g.Terms {
			g.Terms[j].Documents, g.Terms[j].Word = counts[i].Terms[term.Term], ballots[i].winner(term.Term)
		}
		g.Terms = standout.Sizes{Documents: g.Documents, Corpus: corpus}.Rank(g.Terms, len(g.Terms))
	}
	return err
}

func (g *group) listed() []string {
	terms := make([]string, len(g.Terms))
	for i, term := range g.Terms {
		terms[i] = term.Term
	}
	return terms
}
