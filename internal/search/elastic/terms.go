package elastic

import (
	"context"
	"errors"
	"math"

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
	if err != nil {
		return none, err
	}
	answer, err := query(termEngine{x.newEngine(schema)})
	if errors.Is(err, search.ErrNoIndex) && errors.Is(x.noVectorsIfEarlier(ctx, err), search.ErrNoVectors) {
		return query(textEngine{x.newEngine(schema)})
	}
	return answer, err
}

type termEngine struct{ *engine }

func (e termEngine) Vectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error {
	return e.x.Vectors(ctx, ids, visit)
}

// TallyTerms asks for little more than it will get, since the engine spells out as many terms as were asked for before
// it drops those that too few documents hold. A few lists show how long they are, and one that comes back full is asked for again.
// With several shards every list is asked for in full, as a term may be among the commonest of none.
func (e termEngine) TallyTerms(ctx context.Context, unit frequency.Unit, within find.Node, requests []find.TermTally) ([]find.Holders, error) {
	const probeEvery, leastGuess = 100, 50
	answers := make([]find.Holders, len(requests))
	ask := func(most int, wanted func(i int) bool) error {
		var some []find.TermTally
		var places []int
		for i, request := range requests {
			if wanted(i) {
				request.Size = min(request.Size, most)
				some, places = append(some, request), append(places, i)
			}
		}
		lists, err := e.tallyTerms(ctx, search.KindVectors, within, some, func(request find.TermTally) object { return termsAggregation(unit, request) })
		for i, list := range lists {
			answers[places[i]] = list
		}
		return err
	}
	isProbe := func(i int) bool { return i%probeEvery == 0 || requests[i].Size == 0 || e.schema.Shards > 1 }
	if err := ask(math.MaxInt, isProbe); err != nil {
		return nil, err
	}
	guess := leastGuess
	for _, probe := range answers {
		guess = max(guess, leastGuess+len(probe.Terms)*9/8)
	}
	if err := ask(guess, func(i int) bool { return !isProbe(i) }); err != nil {
		return nil, err
	}
	err := ask(math.MaxInt, func(i int) bool { return !isProbe(i) && guess < requests[i].Size && len(answers[i].Terms) == guess })
	return answers, err
}

func termsAggregation(unit frequency.Unit, request find.TermTally) object {
	field := vectorFields[unit] + ".term"
	if request.Size > 0 {
		// No term is empty. Excluding any makes the engine count in a map of the terms that it meets, not in an array of all.
		return object{"terms": object{"field": field, "size": request.Size, "shard_size": request.Size, "min_doc_count": request.MinDocuments, "exclude": []string{""}}}
	}
	named := object{"terms": object{"field": field, "size": len(request.Only), "shard_size": len(request.Only), "include": request.Only}}
	return withExamples(named, request, vectorFields[frequency.Terms]+"."+string(search.ByLength))
}

func withExamples(agg object, request find.TermTally, length string) object {
	if request.Examples > 0 {
		agg["aggs"] = object{"first": object{"top_hits": onlyIDs(object{"size": request.Examples, "sort": []string{length, "id"}})}}
	}
	return agg
}
