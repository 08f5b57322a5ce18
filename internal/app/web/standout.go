package web

import (
	"context"

	"github.com/termflow/termflow/internal/corpus/query"
)

// comparisonCost is the memory of the candidate terms of one group, or of hundreds.
func comparisonCost(manyGroups bool) int64 {
	if manyGroups {
		return workBytes / 2
	}
	return workBytes / 32
}

func answerDistinctive(ctx context.Context, c *call) (any, error) {
	selection, err := c.selection()
	if err != nil {
		return nil, err
	}
	if err := c.reserve(ctx, comparisonCost(c.text("by") != "")); err != nil {
		return nil, err
	}
	return c.explorer.Distinctive(ctx, selection, c.text("by"), c.number("limit", 0))
}

func (c *call) trendQuery(ctx context.Context, spikes bool) (query.TrendQuery, error) {
	selection, err := c.selection()
	if err == nil {
		err = c.reserve(ctx, comparisonCost(spikes))
	}
	period := query.Period{Bounds: c.bounds(), Length: c.text("window")}
	return query.TrendQuery{Selection: selection, Period: period, Limit: c.number("limit", 0), Series: c.text("series") == "true"}, err
}

func answerTrending(ctx context.Context, c *call) (any, error) {
	q, err := c.trendQuery(ctx, false)
	if err != nil {
		return nil, err
	}
	return c.explorer.Trending(ctx, q)
}

func answerSpikes(ctx context.Context, c *call) (any, error) {
	q, err := c.trendQuery(ctx, true)
	if err != nil {
		return nil, err
	}
	return c.explorer.Spikes(ctx, q)
}
