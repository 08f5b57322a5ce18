package embedded

import (
	"cmp"
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Compare implements search.Reader.
func (x *Index) Compare(ctx context.Context, q search.Comparison) (search.Contrast, error) {
	lease, err := x.comparing.Acquire(ctx, 1)
	if err != nil {
		return search.Contrast{}, err
	}
	defer lease.Release()
	return withTerms(ctx, x, func(e *termEngine) (search.Contrast, error) { return x.searcher.Compare(ctx, e, q) })
}

// Series implements search.Reader.
func (x *Index) Series(ctx context.Context, q search.SeriesQuery) ([]search.Bucket, error) {
	return withTerms(ctx, x, func(e *termEngine) ([]search.Bucket, error) { return x.searcher.Series(ctx, e, q) })
}

// termEngine adds a snapshot of the vectors to an engine, or of the texts if the epoch has none.
type termEngine struct {
	*engine
	scopes map[string]scope // by condition
}

func withTerms[T any](ctx context.Context, x *Index, query func(*termEngine) (T, error)) (T, error) {
	return read(ctx, x, func(documents, keywords *view) (none T, err error) {
		vectors, earlier, err := x.activeVectors(ctx, search.KindDocuments)
		if err != nil {
			return none, err
		}
		defer vectors.close()
		e := &termEngine{engine: x.newEngine(documents, keywords), scopes: map[string]scope{}}
		vectors.outdated = earlier
		e.vectors = newEvaluator(vectors, &x.searcher.Analyzers)
		e.vectors.keywordsIndex = e.keywords
		e.documents.vectorsIndex, e.keywords.vectorsIndex, e.vectors.vectorsIndex = e.vectors, e.vectors, e.vectors
		answer, err := query(e)
		return answer, cmp.Or(vectors.err, err)
	})
}

func (e *termEngine) Vectors(_ context.Context, ids []string, visit func(*search.Vector) error) error {
	vectorOf := e.vectors.vector
	if e.vectors.outdated {
		vectorOf = e.vectors.textVector
	}
	for _, id := range ids {
		if vector := vectorOf(id); vector != nil {
			if err := visit(vector); err != nil {
				return err
			}
		}
	}
	return nil
}

// scope evaluates a condition once, since a comparison asks about the same groups in each of its steps.
func (e *termEngine) scope(node find.Node) scope {
	key := fmt.Sprintf("%#v", node)
	if e.scopes[key] == nil {
		e.scopes[key] = scopeOf(e.vectors.evaluate(node, nil))
	}
	return e.scopes[key]
}

// TallyTerms walks each term's postings once for all requests, so its memory does not grow with the vocabulary.
func (e *termEngine) TallyTerms(_ context.Context, unit frequency.Unit, within find.Node, requests []find.TermTally) ([]find.Holders, error) {
	t, whole := newTallies(e.vectors), e.scope(within)
	for _, request := range requests {
		t.add(request, roaring.And(whole, e.scope(request.Node)))
	}
	t.eachTerm(t.termField(unit), func(term string, in []*lookup) {
		t.termHolders(in, term, t.hold)
		t.close(term)
	})
	return t.answers(), nil
}

// termField names the field that has the vectors' words or phrases.
func (v *view) termField(unit frequency.Unit) string {
	if v.outdated && unit == frequency.Terms {
		return fieldText
	}
	return countFields[unit]
}

// termHolders is holders for a termField.
func (v *view) termHolders(lookups []*lookup, term string, each func(number uint64)) {
	v.holders(lookups, term, v.outdated, func(number, frequency uint64) {
		if !v.outdated || isContent(frequency) {
			each(number)
		}
	})
}

// holding returns the entries in the scope whose vectors have a term.
func (e *evaluator) holding(term string, within scope) []match {
	holders := roaring.New()
	e.termHolders(e.lookups(e.termField(frequency.UnitOf(term)), within), term, func(number uint64) { holders.Add(uint32(number)) })
	return keep(e.everything(within), holders)
}
