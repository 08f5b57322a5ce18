package find

import (
	"context"

	"github.com/termflow/termflow/internal/search"
)

// Select does the work of search.Reader's.
func (s *Searcher) Select(ctx context.Context, engine Engine, selection search.Selection) (selected search.Selected, err error) {
	c, err := s.open(ctx, engine)
	if err != nil {
		return selected, err
	}
	return c.list(ctx, selection)
}

func (c *corpus) list(ctx context.Context, selection search.Selection) (selected search.Selected, err error) {
	q, err := search.Query{Selection: selection}.Normalize()
	if err != nil {
		return selected, err
	}
	p, err := c.plan(ctx, q.Text, q.Match)
	if err != nil {
		return selected, err
	}
	set, err := p.selected(ctx, q.Selection)
	if err != nil {
		return selected, err
	}
	selected.IDs, err = c.engine.IDs(ctx, set)
	selected.Notes = p.notes(q, int64(len(selected.IDs)))
	return selected, err
}
