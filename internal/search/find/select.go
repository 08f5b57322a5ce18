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
	m, err := c.matches(ctx, search.Query{Selection: selection})
	if err != nil {
		return selected, err
	}
	selected.IDs, err = c.engine.IDs(ctx, m.set)
	selected.Notes = m.notes(m.query, int64(len(selected.IDs)))
	return selected, err
}

// matches is the documents of a query. Every answer about a selection starts from it, so that their counts agree.
type matches struct {
	*plan
	query search.Query // normalized
	set   Set
}

func (c *corpus) matches(ctx context.Context, q search.Query) (m matches, err error) {
	m.query, err = q.Normalize()
	if err != nil {
		return m, err
	}
	m.plan, err = c.plan(ctx, m.query.Text, m.query.Match)
	if err != nil {
		return m, err
	}
	m.set, err = m.selected(ctx, m.query.Selection)
	return m, err
}
