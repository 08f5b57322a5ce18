package elastic

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// trendSample is how many of a window's documents each shard reads to nominate
// terms. The nominees are then counted over all documents.
const trendSample = 5000

func within(w search.Window) object {
	const milliseconds = "2006-01-02T15:04:05.000Z"
	return object{"range": object{"time": object{"gte": w.From.UTC().Format(milliseconds), "lt": w.To.UTC().Format(milliseconds)}}}
}

// termFilters has one bucket for each term, in order.
func termFilters(terms []string) object {
	filters := make([]object, len(terms))
	for i, term := range terms {
		filters[i] = exact("term", "terms", term)
	}
	return object{"filters": filters}
}

// Trending implements search.Reader.
func (x *Index) Trending(ctx context.Context, q search.TrendQuery) (search.Trends, error) {
	q, err := q.Normalize()
	if err != nil {
		return search.Trends{}, err
	}
	terms, err := x.candidateTerms(ctx, q)
	if err != nil {
		return search.Trends{}, err
	}
	trends, examples, err := x.countTrends(ctx, q.Window, terms)
	if err != nil {
		return search.Trends{}, err
	}
	trends.Rank(q.Limit)

	byExample := fulltext.GroupTrends(trends.Terms, func(term string) string { return examples[term] })
	documents, err := x.fetch(ctx, search.KindDocuments, slices.Sorted(maps.Keys(byExample)))
	for id, d := range documents {
		x.analyzers.SetWords(byExample[id], d.Language, d.text())
	}
	return trends, err
}

// candidateTerms asks the engine for candidates by the formula that ranks them.
func (x *Index) candidateTerms(ctx context.Context, q search.TrendQuery) ([]string, error) {
	count, err := x.searchIn(ctx, object{"size": 0, "query": within(q.Window), "track_total_hits": true}, search.KindDocuments)
	if err != nil || count.Hits.Total.Value == 0 {
		return nil, err
	}
	window := search.Trends{Documents: count.Hits.Total.Value}
	size := 3*q.Limit + 30
	significant := object{"significant_text": object{
		"field": "terms", "size": size, "shard_size": 20 * size, "min_doc_count": window.MinDocuments(), "jlh": object{},
		// Without a filter the background would count replaced versions too.
		"background_filter": live(),
	}}
	shuffled := object{"query": within(q.Window), "random_score": object{"seed": 1, "field": "_seq_no"}}
	r, err := x.searchIn(ctx, object{
		"size": 0, "query": object{"function_score": shuffled},
		"aggs": object{"sample": object{"sampler": object{"shard_size": trendSample}, "aggs": object{"terms": significant}}},
	}, search.KindDocuments)
	if err != nil {
		return nil, err
	}
	var terms []string
	for _, term := range r.Aggregations.Sample.Terms.Buckets {
		terms = append(terms, term.Key)
	}
	return terms, nil
}

// countTrends counts everything in one request, so the numbers agree. It also
// returns for each term the _id of the window's shortest document that has it.
func (x *Index) countTrends(ctx context.Context, window search.Window, terms []string) (search.Trends, map[string]string, error) {
	aggs := object{"window": object{"filter": within(window)}}
	if len(terms) > 0 {
		shortest := object{"top_hits": object{"size": 1, "sort": []string{"size", "id"}, "stored_fields": "_none_", "docvalue_fields": []string{"id"}}}
		aggs["terms"] = object{
			"filters": termFilters(terms),
			"aggs":    object{"window": object{"filter": within(window), "aggs": object{"shortest": shortest}}},
		}
	}
	r, err := x.searchIn(ctx, object{"size": 0, "track_total_hits": true, "aggs": aggs}, search.KindDocuments)
	if err != nil {
		return search.Trends{}, nil, err
	}
	if got := len(r.Aggregations.Terms.Buckets); got != len(terms) {
		return search.Trends{}, nil, fmt.Errorf("%s counted %d of %d terms", x.options.Address(), got, len(terms))
	}
	trends := search.Trends{Documents: r.Aggregations.Window.Count, Corpus: r.Hits.Total.Value}
	examples := make(map[string]string, len(terms))
	for i, term := range r.Aggregations.Terms.Buckets {
		trends.Terms = append(trends.Terms, search.Trend{Term: terms[i], Documents: term.Window.Count, Corpus: term.Count})
		for _, id := range term.Window.Shortest.Hits.ids() {
			examples[terms[i]] = entryID(id)
		}
	}
	return trends, examples, nil
}

// Series implements search.Reader.
func (x *Index) Series(ctx context.Context, q search.SeriesQuery) ([]search.Bucket, error) {
	buckets, err := q.Buckets()
	if err != nil {
		return nil, err
	}
	ranges := make([]object, len(buckets))
	for i, step := range buckets {
		ranges[i] = object{"from": step.From.Format(time.RFC3339Nano), "to": step.To.Format(time.RFC3339Nano)}
	}
	steps := object{"date_range": object{"field": "time", "ranges": ranges}}
	if len(q.Terms) > 0 {
		steps["aggs"] = object{"terms": object{"filters": termFilters(q.Terms)}}
	}
	r, err := x.searchIn(ctx, object{"size": 0, "query": within(q.Window), "aggs": object{"steps": steps}}, search.KindDocuments)
	if err != nil {
		return nil, err
	}
	if got := len(r.Aggregations.Steps.Buckets); got != len(buckets) {
		return nil, fmt.Errorf("%s counted %d of %d steps", x.options.Address(), got, len(buckets))
	}
	for i, step := range r.Aggregations.Steps.Buckets {
		buckets[i].Documents, buckets[i].Counts = step.Count, buckets[i].Counts[:0]
		for _, term := range step.Terms.Buckets {
			buckets[i].Counts = append(buckets[i].Counts, term.Count)
		}
	}
	return buckets, nil
}
