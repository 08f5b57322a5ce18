package elastic

import (
	"context"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Compare implements search.Reader.
func (x *Index) Compare(ctx context.Context, q search.Comparison) (search.Contrast, error) {
	return withTerms(ctx, x, func(e find.TermEngine) (search.Contrast, error) { return x.searcher.Compare(ctx, e, q) })
}

// Series implements search.Reader.
func (x *Index) Series(ctx context.Context, q search.SeriesQuery) ([]search.Bucket, error) {
	return withTerms(ctx, x, func(e find.TermEngine) ([]search.Bucket, error) { return x.searcher.Series(ctx, e, q) })
}

// withTerms runs a query on the vectors, or on the texts if the epoch has none.
func withTerms[T any](ctx context.Context, x *Index, query func(find.TermEngine) (T, error)) (none T, err error) {
	schema, err := x.readSchema(ctx)
	switch {
	case err != nil:
		return none, err
	case schema.Outdated:
		return query(textEngine{x.newEngine(schema)})
	}
	return query(termEngine{x.newEngine(schema)})
}

type termEngine struct{ *engine }

func (e termEngine) Vectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error {
	return e.x.Vectors(ctx, ids, visit)
}

func (e termEngine) TallyTerms(ctx context.Context, unit frequency.Unit, within find.Node, requests []find.TermTally) ([]find.Holders, error) {
	return e.tallyTerms(ctx, search.KindVectors, within, requests, func(request find.TermTally) object {
		values := object{"field": vectorFields[unit] + ".term", "size": len(request.Only), "shard_size": len(request.Only), "include": request.Only}
		if request.Size > 0 {
			// No term is empty. Excluding any makes the engine count in a map of the terms that it meets, not in an array of all.
			values = object{"field": values["field"], "size": request.Size, "min_doc_count": request.MinDocuments, "exclude": []string{""}}
		}
		return withExamples(object{"terms": values}, request, vectorFields[frequency.Terms]+"."+string(search.ByLength))
	})
}

func withExamples(agg object, request find.TermTally, length string) object {
	if request.Examples > 0 {
		agg["aggs"] = object{"first": object{"top_hits": onlyIDs(object{"size": request.Examples, "sort": []string{length, "id"}})}}
	}
	return agg
}

// Each document of a request is tried against each of its filters, of which it has pageTallies at most.
const pageTallies = 50

// piece is a tally, or a part of one that names too many terms for one reply.
type piece struct {
	find.TermTally
	answer *find.Holders
}

func (p piece) buckets() int { return 1 + p.Size + len(p.Only) }

// tallyTerms sends the requests in pages. termsOf gives the aggregation that counts a request's terms.
func (e *engine) tallyTerms(ctx context.Context, index search.Kind, within find.Node, requests []find.TermTally, termsOf func(find.TermTally) object) ([]find.Holders, error) {
	answers := make([]find.Holders, len(requests))
	var pieces []piece
	for i, request := range requests {
		for only := range slices.Chunk(request.Only, pageBuckets) {
			pieces = append(pieces, piece{find.TermTally{Node: request.Node, Only: only, Examples: request.Examples}, &answers[i]})
		}
		if len(request.Only) == 0 {
			pieces = append(pieces, piece{request, &answers[i]})
		}
	}
	for len(pieces) > 0 {
		n, buckets := 1, pieces[0].buckets()
		for ; n < min(len(pieces), pageTallies) && buckets+pieces[n].buckets() <= pageBuckets; n++ {
			buckets += pieces[n].buckets()
		}
		if err := e.tallyPage(ctx, index, within, pieces[:n], termsOf); err != nil {
			return nil, err
		}
		pieces = pieces[n:]
	}
	return answers, nil
}

func (e *engine) tallyPage(ctx context.Context, index search.Kind, within find.Node, page []piece, termsOf func(find.TermTally) object) error {
	aggs, asked := object{}, find.Any{}
	for i, p := range page {
		filter, err := e.translate(ctx, index, p.Node)
		if err != nil {
			return err
		}
		agg := object{"filter": filter}
		if len(page) == 1 { // the query has it, and it may be a long list of ids
			agg["filter"] = object{"match_all": object{}}
		}
		if p.buckets() > 1 {
			agg["aggs"] = object{"terms": termsOf(p.TermTally)}
		}
		aggs[strconv.Itoa(i)], asked = agg, append(asked, p.Node)
	}
	r, err := ask[map[string]struct {
		Count int64 `json:"doc_count"`
		Terms terms
	}](ctx, e, find.Set{Index: index, Node: find.All{within, asked}}, aggregating(aggs))
	if err != nil {
		return err
	}
	for i, p := range page {
		counted := r.Aggregations[strconv.Itoa(i)]
		p.answer.Add(counted.Terms.holders(counted.Count, p.Only))
	}
	return nil
}

// holders takes buckets without keys for those of the terms that were named, in their order.
func (t terms) holders(documents int64, named []string) find.Holders {
	held := find.Holders{Documents: documents, Terms: make(map[string]int64, len(t.Buckets))}
	for i, b := range t.Buckets {
		if b.Key == "" && i < len(named) {
			b.Key = named[i]
		}
		if b.Count > 0 {
			held.Terms[b.Key] = b.Count
			held.Examples = append(held.Examples, b.First.Hits.ids()...)
		}
	}
	return held
}
