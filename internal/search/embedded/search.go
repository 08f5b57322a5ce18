package embedded

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Search implements search.Reader.
func (x *Index) Search(ctx context.Context, q search.Query) (search.Results, error) {
	return selecting(ctx, x, q.Selection, func(e *engine) (search.Results, error) { return x.searcher.Search(ctx, e, q) })
}

// Select implements search.Reader.
func (x *Index) Select(ctx context.Context, selection search.Selection) (search.Selected, error) {
	return selecting(ctx, x, selection, func(e *engine) (search.Selected, error) { return x.searcher.Select(ctx, e, selection) })
}

// Timeline implements search.Reader.
func (x *Index) Timeline(ctx context.Context, selection search.Selection) (search.Timeline, error) {
	return selecting(ctx, x, selection, func(e *engine) (search.Timeline, error) { return x.searcher.Timeline(ctx, e, selection) })
}

// selecting runs a query about a selection. Only one by terms needs the vectors.
func selecting[T any](ctx context.Context, x *Index, selection search.Selection, query func(*engine) (T, error)) (T, error) {
	if len(selection.Terms) > 0 {
		return withTerms(ctx, x, func(e *termEngine) (T, error) { return query(e.engine) })
	}
	return read(ctx, x, func(documents, keywords *view) (T, error) { return query(x.newEngine(documents, keywords)) })
}

// Piece implements search.Reader.
func (x *Index) Piece(ctx context.Context, q search.PieceQuery) (search.Piece, error) {
	return read(ctx, x, func(documents, keywords *view) (search.Piece, error) {
		return x.searcher.Piece(ctx, x.newEngine(documents, keywords), q)
	})
}

// engine serves one search from a snapshot of the documents and their keywords. It returns no errors, since the views keep theirs.
type engine struct {
	documents, keywords *evaluator
	vectors             *evaluator        // only in a termEngine
	numbers             map[string]uint64 // of the ranked documents, by id
	scored              map[string]*search.Keywords
}

func (x *Index) newEngine(documents, keywords *view) *engine {
	e := &engine{
		documents: newEvaluator(documents, &x.searcher.Analyzers), keywords: newEvaluator(keywords, &x.searcher.Analyzers),
		numbers: map[string]uint64{}, scored: map[string]*search.Keywords{},
	}
	e.documents.keywordsIndex, e.keywords.keywordsIndex = e.keywords, e.keywords
	return e
}

func (e *engine) evaluate(set find.Set) (*evaluator, []match) {
	index := map[search.Kind]*evaluator{search.KindDocuments: e.documents, search.KindKeywords: e.keywords, search.KindVectors: e.vectors}[set.Index]
	return index, index.evaluate(set.Node, nil)
}

func (e *engine) Schema(context.Context) (find.Schema, error) {
	return find.Schema{Languages: e.documents.languageSizes(), Names: e.documents.choices(fieldNames), Outdated: e.documents.outdated}, nil
}

func (e *engine) Rank(_ context.Context, set find.Set, order search.Sort, offset, limit int) (find.Ranking, error) {
	index, matches := e.evaluate(set)
	keys := matches
	if order == search.ByTime {
		keys = index.times(matches, math.Inf(-1))
	}
	ranking := find.Ranking{Total: int64(len(matches))}
	best := index.best(keys, offset+limit)
	for _, r := range best[min(offset, len(best)):] {
		i, _ := slices.BinarySearchFunc(matches, r.number, func(m match, number uint64) int { return cmp.Compare(m.number, number) })
		if index == e.documents {
			e.numbers[r.id] = r.number
		}
		ranking.Hits = append(ranking.Hits, find.Ranked{ID: r.id, Score: matches[i].score})
	}
	return ranking, nil
}

func (e *engine) IDs(_ context.Context, set find.Set) ([]string, error) {
	index, matches := e.evaluate(set)
	ids := index.ids(matches)
	slices.Sort(ids)
	return ids, nil
}

func (e *engine) Count(_ context.Context, set find.Set, conditions []find.Node) ([]map[string]int64, error) {
	index, within := e.documents, scope(nil)
	if all, ok := set.Node.(find.All); !ok || len(all) > 0 || set.Index != search.KindDocuments {
		var matches []match
		index, matches = e.evaluate(set)
		within = scopeOf(matches)
	}
	counts := make([]map[string]int64, len(conditions))
	for i, condition := range conditions {
		counts[i] = map[string]int64{}
		found := scopeOf(index.evaluate(condition, within))
		for language := range index.languageSizes() {
			counts[i][language] = int64(index.inLanguage(language, found).GetCardinality())
		}
	}
	return counts, nil
}

func (e *engine) Span(_ context.Context, set find.Set) (find.Span, error) {
	times, all := e.times(set)
	span := find.Span{Dated: int64(len(times)), Undated: int64(all - len(times))}
	if len(times) > 0 {
		span.First, span.Last = time.UnixMilli(times[0]), time.UnixMilli(times[len(times)-1])
	}
	return span, nil
}

func (e *engine) Histogram(_ context.Context, set find.Set, starts []time.Time) ([]int64, error) {
	times, _ := e.times(set)
	counts := make([]int64, len(starts))
	for i, start := range slices.Backward(starts) {
		first, _ := slices.BinarySearch(times, start.UnixMilli())
		counts[i], times = int64(len(times)-first), times[:first]
	}
	return counts, nil
}

// times returns those of the set's dated entries, in milliseconds and in order, and the size of the whole set.
func (e *engine) times(set find.Set) (times []int64, all int) {
	index, matches := e.evaluate(set)
	for _, m := range index.times(matches, math.NaN()) {
		if !math.IsNaN(m.score) {
			times = append(times, int64(m.score))
		}
	}
	slices.Sort(times)
	return times, len(matches)
}

func (e *engine) Tally(_ context.Context, set find.Set, requests []find.Tally) ([][]find.Bucket, error) {
	index, matches := e.evaluate(set)
	counted, within := map[string]map[string]int64{}, scopeOf(matches)
	lists := make([][]find.Bucket, len(requests))
	for i, request := range requests {
		field := fieldOf[request.Field]
		if counted[field] == nil {
			counted[field] = map[string]int64{}
			index.values(field, matches, func(_ match, value []byte) { counted[field][string(value)]++ })
		}
		lists[i] = commonest(counted[field], request)
		for j := 0; request.Examples > 0 && j < len(lists[i]); j++ {
			for _, first := range index.best(keep(index.postings(field, lists[i][j].Value), within), request.Examples) {
				lists[i][j].Examples = append(lists[i][j].Examples, first.id)
			}
		}
	}
	return lists, nil
}

func commonest(counts map[string]int64, request find.Tally) []find.Bucket {
	var buckets []find.Bucket
	for value, count := range counts {
		if strings.HasPrefix(value, request.Prefix) {
			buckets = append(buckets, find.Bucket{Value: value, Count: count})
		}
	}
	return largest(buckets, request.Size)
}

// largest sorts the buckets by count and then value, and returns the first n.
func largest(buckets []find.Bucket, n int) []find.Bucket {
	slices.SortFunc(buckets, func(a, b find.Bucket) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Value, b.Value))
	})
	return buckets[:min(n, len(buckets))]
}

func (e *engine) Near(_ context.Context, spellings []string) ([][]find.Candidate, error) {
	lists := make([][]find.Candidate, len(spellings))
	for i, typed := range spellings {
		near := map[string]bool{}
		for _, field := range []string{fieldText, fieldSpellings} {
			for _, term := range e.documents.termsNear(field, typed, find.Edits(typed)) {
				near[term] = true
			}
		}
		for spelling := range maps.Keys(near) {
			if n := len(e.documents.spelt([]string{spelling}, []string{spelling})); n > 0 {
				lists[i] = append(lists[i], find.Candidate{Spelling: spelling, Documents: int64(n)})
			}
		}
	}
	return lists, nil
}

func (e *engine) Keywords(_ context.Context, ids []string) (map[string]*search.Keywords, error) {
	entries := make(map[string]*search.Keywords, len(ids))
	for _, id := range ids {
		if entry := e.scoredEntry(id); entry != nil {
			entries[id] = entry
		}
	}
	return entries, nil
}

// scoredEntry reads a document's keywords once, since the best hits are mostly those that widened the query.
func (e *engine) scoredEntry(id string) *search.Keywords {
	if e.scored[id] == nil {
		if entry, live := e.keywords.live(id); live {
			e.scored[id] = entry.decoded()
		}
	}
	return e.scored[id]
}

func (e *engine) Texts(_ context.Context, documents []find.Ranked, visit func(find.Text)) error {
	for _, ranked := range documents {
		text := e.documents.loadAt(e.numbers[ranked.ID], ranked.ID).asText()
		text.Scored = e.scoredEntry(ranked.ID)
		visit(text)
	}
	return nil
}

func (e *engine) Excerpt(_ context.Context, id string, from, to int) (find.Text, error) {
	if number, found := e.documents.number(id); found {
		d := e.documents.entryAt(number, id)
		e.documents.readBlocks(d, from, to)
		if !d.Deleted && e.documents.ok() {
			return d.asText(), nil
		}
	}
	return find.Text{}, fmt.Errorf("%q: %w", id, search.ErrNotFound)
}

func (s *stored) asText() find.Text {
	return find.Text{
		Document: search.Document{Header: s.decoded().Header, Text: s.text, Pages: s.Pages},
		Version:  s.Version, Size: cmp.Or(s.LongText, len(s.text)), Start: s.start, Layout: s.layout,
	}
}
