package elastic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// trendSample is how many of a window's documents each shard reads to nominate
// terms. The nominees are then counted over all documents.
const trendSample = 5000

func within(w search.Window) object { return during(find.During{Since: w.From, Until: w.To}) }

// termSource is the index that knows which documents hold which terms.
type termSource struct {
	search      func(context.Context, object) (*reply, error)
	field       string
	significant string // the aggregation that finds outstanding terms in a field of that type
	vectors     func(context.Context, []string, func(*search.Vector) error) error
}

// withTerms runs a query on the vectors, or on the texts if the epoch has none.
func withTerms[T any](x *Index, query func(termSource) (T, error)) (T, error) {
	result, err := query(termSource{search: x.searchVectors, field: termsField, significant: "significant_terms", vectors: x.Vectors})
	if errors.Is(err, search.ErrNoVectors) {
		return query(x.textTerms())
	}
	return result, err
}

// termFilters has one bucket for each term, in order.
func (s termSource) termFilters(terms []string) object {
	filters := make([]object, len(terms))
	for i, term := range terms {
		filters[i] = exact("term", s.field, term)
	}
	return object{"filters": filters}
}

// Trending implements search.Reader.
func (x *Index) Trending(ctx context.Context, q search.TrendQuery) (search.Trends, error) {
	q, err := q.Normalize()
	if err != nil {
		return search.Trends{}, err
	}
	return withTerms(x, func(from termSource) (search.Trends, error) { return x.trending(ctx, from, q) })
}

func (x *Index) trending(ctx context.Context, from termSource, q search.TrendQuery) (search.Trends, error) {
	terms, err := from.candidateTerms(ctx, q)
	if err != nil {
		return search.Trends{}, err
	}
	trends, examples, err := x.countTrends(ctx, from, q.Window, terms)
	if err != nil {
		return search.Trends{}, err
	}
	trends.Rank(q.Limit)
	err = trends.SetWords(ctx, examples, from.vectors)
	return trends, err
}

// candidateTerms asks the engine for candidates by the formula that ranks them.
func (s termSource) candidateTerms(ctx context.Context, q search.TrendQuery) ([]string, error) {
	count, err := s.search(ctx, object{"size": 0, "query": within(q.Window), "track_total_hits": true})
	if err != nil || count.Hits.Total.Value == 0 {
		return nil, err
	}
	window := search.Trends{Documents: count.Hits.Total.Value}
	size := 3*q.Limit + 30
	significant := object{s.significant: object{
		"field": s.field, "size": size, "shard_size": 20 * size, "min_doc_count": window.MinDocuments(), "jlh": object{},
		// Without a filter the background would count replaced versions too.
		"background_filter": live(),
	}}
	r, err := s.search(ctx, overSample(within(q.Window), trendSample, significant))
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
// returns for each term the id of the window's shortest document that has it.
func (x *Index) countTrends(ctx context.Context, from termSource, window search.Window, terms []string) (search.Trends, map[string]string, error) {
	aggs := object{"window": object{"filter": within(window)}}
	if len(terms) > 0 {
		shortest := object{"top_hits": onlyIDs(object{"size": 1, "sort": []string{"size", "id"}})}
		aggs["terms"] = object{
			"filters": from.termFilters(terms),
			"aggs":    object{"window": object{"filter": within(window), "aggs": object{"shortest": shortest}}},
		}
	}
	r, err := from.search(ctx, object{"size": 0, "track_total_hits": true, "aggs": aggs})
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
			examples[terms[i]] = id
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
	return withTerms(x, func(from termSource) ([]search.Bucket, error) { return x.series(ctx, from, q, buckets) })
}

func (x *Index) series(ctx context.Context, from termSource, q search.SeriesQuery, buckets []search.Bucket) ([]search.Bucket, error) {
	ranges := make([]object, len(buckets))
	for i, step := range buckets {
		ranges[i] = object{"from": step.From.Format(time.RFC3339Nano), "to": step.To.Format(time.RFC3339Nano)}
	}
	steps := object{"date_range": object{"field": "time", "ranges": ranges}}
	if len(q.Terms) > 0 {
		steps["aggs"] = object{"terms": object{"filters": from.termFilters(q.Terms)}}
	}
	r, err := from.search(ctx, object{"size": 0, "query": within(q.Window), "aggs": object{"steps": steps}})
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
