package elastic

import (
	"context"
	"time"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Timeline implements search.Reader.
func (x *Index) Timeline(ctx context.Context, selection search.Selection) (search.Timeline, error) {
	return withSchema(ctx, x, func(e *engine) (search.Timeline, error) { return x.searcher.Timeline(ctx, e, selection) })
}

func (e *engine) Span(ctx context.Context, set find.Set) (find.Span, error) {
	body := aggregating(object{"times": object{"stats": object{"field": "time"}}})
	body["track_total_hits"] = true
	r, err := ask[struct {
		Times struct {
			Count    int64
			Min, Max *float64
		}
	}](ctx, e, set, body)
	if err != nil {
		return find.Span{}, err
	}
	times := r.Aggregations.Times
	return find.Span{Dated: times.Count, Undated: r.Hits.Total.Value - times.Count, First: timeOf(times.Min), Last: timeOf(times.Max)}, nil
}

func (e *engine) Histogram(ctx context.Context, set find.Set, starts []time.Time) ([]int64, error) {
	ranges := make([]object, len(starts))
	for i, start := range starts {
		ranges[i] = object{"from": start.UnixMilli()}
		if i > 0 {
			ranges[i-1]["to"] = start.UnixMilli()
		}
	}
	periods := object{"range": object{"field": "time", "format": "epoch_millis", "ranges": ranges}}
	r, err := ask[struct{ Periods terms }](ctx, e, set, aggregating(object{"periods": periods}))
	if err != nil {
		return nil, err
	}
	counts, buckets := make([]int64, len(starts)), r.Aggregations.Periods.Buckets
	for i := range min(len(counts), len(buckets)) {
		counts[i] = buckets[i].Count
	}
	return counts, nil
}
