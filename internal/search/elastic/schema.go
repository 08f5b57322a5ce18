package elastic

import (
	"context"
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// maxNames is the most metadata names, and languages, that are known to a search.
const maxNames = 5000

// withSchema runs a search. Each of its steps waits for the one before, and the first is to learn the
// schema, which seldom changes. So it goes ahead with the last one known, and starts again if that proves wrong.
func withSchema[T any](ctx context.Context, x *Index, run func(*engine) (T, error)) (result T, err error) {
	last := x.lastSchema.Load()
	var current find.Schema
	var reading errgroup.Group
	reading.Go(func() (err error) {
		current, err = x.readSchema(ctx)
		return err
	})
	if last != nil {
		result, err = run(x.newEngine(*last))
	}
	if failure := reading.Wait(); failure != nil {
		return result, failure
	}
	x.lastSchema.Store(&current)
	if last != nil && alike(*last, current) {
		return result, err
	}
	return run(x.newEngine(current))
}

// alike lets the number of documents move by a hundredth, or a busy corpus would have every search run twice. It only weighs words.
func alike(a, b find.Schema) bool {
	near := func(n, m int64) bool { return 100*max(n-m, m-n) <= m }
	always := func(_, _ int64) bool { return true }
	return a.Outdated == b.Outdated && maps.EqualFunc(a.Names, b.Names, always) && maps.EqualFunc(a.Languages, b.Languages, near)
}

// readSchema is answered from the engine's request cache until the index changes.
func (x *Index) readSchema(ctx context.Context) (find.Schema, error) {
	r, err := searchFor[struct {
		Languages, Names terms
		Current          struct {
			Count int64 `json:"doc_count"`
		}
	}](ctx, x, aggregating(object{
		"languages": allValues("language"), "names": allValues("field_names"), "current": object{"filter": object{"exists": object{"field": fieldSpellings}}},
	}), search.KindDocuments)
	if err != nil {
		return find.Schema{}, err
	}
	found := r.Aggregations
	return find.Schema{
		Languages: found.Languages.counts(), Names: found.Names.counts(),
		Outdated: len(found.Languages.Buckets) > 0 && found.Current.Count == 0, Shards: r.Shards.Total,
	}, nil
}
