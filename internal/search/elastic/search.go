package elastic

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Search implements search.Reader.
func (x *Index) Search(ctx context.Context, q search.Query) (search.Results, error) {
	return withSchema(ctx, x, func(e *engine) (search.Results, error) { return x.searcher.Search(ctx, e, q) })
}

// Select implements search.Reader.
func (x *Index) Select(ctx context.Context, selection search.Selection) (search.Selected, error) {
	return withSchema(ctx, x, func(e *engine) (search.Selected, error) { return x.searcher.Select(ctx, e, selection) })
}

// Piece implements search.Reader.
func (x *Index) Piece(ctx context.Context, q search.PieceQuery) (search.Piece, error) {
	return withSchema(ctx, x, func(e *engine) (search.Piece, error) { return x.searcher.Piece(ctx, e, q) })
}

// engine serves one search, with a request for each of its steps.
type engine struct {
	x      *Index
	schema find.Schema
	rarity rarity
	joined map[string]object // by the condition on another index
}

func (x *Index) newEngine(schema find.Schema) *engine {
	e := &engine{x: x, schema: schema, rarity: rarity{holders: map[string]map[string]int64{}}, joined: map[string]object{}}
	if !schema.Outdated { // an earlier release's index keeps its scores
		e.rarity.sizes = schema.Languages
	}
	return e
}

func (e *engine) Schema(context.Context) (find.Schema, error) { return e.schema, nil }

// terms is the answer to a terms aggregation.
type terms struct {
	Buckets []struct {
		Key   string
		Count int64 `json:"doc_count"`
		First struct{ Hits hits }
	}
}

func (t terms) counts() map[string]int64 {
	counts := map[string]int64{}
	for _, b := range t.Buckets {
		counts[b.Key] = b.Count
	}
	return counts
}

func allValues(field string) object { return object{"terms": object{"field": field, "size": maxNames}} }

func aggregating(aggs object) object {
	return object{"size": 0, "track_total_hits": false, "aggs": aggs}
}

// ask searches a set, and reads the aggregations into an A.
func ask[A any](ctx context.Context, e *engine, set find.Set, body object) (*replyOf[A], error) {
	query, err := e.translate(ctx, set.Index, set.Node)
	if err != nil {
		return nil, err
	}
	body["query"] = query
	return searchFor[A](ctx, e.x, body, set.Index)
}

// onlyIDs makes a request read ids from doc values, since an _id is stored compressed together with the text.
func onlyIDs(body object, more ...string) object {
	body["stored_fields"], body["docvalue_fields"] = "_none_", append(more, "id")
	return body
}

func byScoreThenID() []any { return []any{"_score", object{"id": "asc"}} }

func (e *engine) Rank(ctx context.Context, set find.Set, order search.Sort, offset, limit int) (find.Ranking, error) {
	body := object{"from": offset, "size": limit, "sort": byScoreThenID(), "track_total_hits": true}
	if order == search.ByTime {
		body["sort"], body["track_scores"] = []any{object{"time": object{"order": "desc", "missing": "_last"}}, object{"id": "asc"}}, true
	}
	r, err := ask[any](ctx, e, set, onlyIDs(body, "size"))
	if err != nil {
		return find.Ranking{}, err
	}
	ranking := find.Ranking{Total: r.Hits.Total.Value}
	for _, h := range r.Hits.Hits {
		for _, id := range h.Fields.ID {
			ranking.Hits = append(ranking.Hits, find.Ranked{ID: id, Score: h.Score, Size: slices.Max(append(h.Fields.Size, 0))})
		}
	}
	return ranking, nil
}

func (e *engine) IDs(ctx context.Context, set find.Set) (all []string, err error) {
	body := onlyIDs(object{"size": search.MaxDepth, "sort": []string{"id"}, "track_total_hits": false})
	for {
		r, err := ask[any](ctx, e, set, body)
		if err != nil {
			return nil, err
		}
		ids := r.Hits.ids()
		all = append(all, ids...)
		if len(ids) < search.MaxDepth {
			return all, nil
		}
		body["search_after"] = ids[len(ids)-1:]
	}
}

// fewConditions fit into one query whatever their languages.
const fewConditions = 12

func (e *engine) Count(ctx context.Context, set find.Set, conditions []find.Node) ([]map[string]int64, error) {
	filters := make([]object, len(conditions))
	for i, condition := range conditions {
		filter, err := e.translate(ctx, set.Index, condition)
		if err != nil {
			return nil, err
		}
		filters[i] = filter
	}
	if len(conditions) <= fewConditions { // OpenSearch tries each filter on every document of the set
		set.Node = find.All{set.Node, find.Any(conditions)}
	}
	each := object{"filters": object{"filters": filters}, "aggs": object{"languages": allValues("language")}}
	r, err := ask[struct {
		Each struct{ Buckets []struct{ Languages terms } }
	}](ctx, e, set, aggregating(object{"each": each}))
	if err != nil {
		return nil, err
	}
	counts := make([]map[string]int64, len(conditions))
	for i, b := range r.Aggregations.Each.Buckets[:min(len(counts), len(r.Aggregations.Each.Buckets))] {
		counts[i] = b.Languages.counts()
		if words, ok := conditions[i].(find.Words); ok {
			e.rarity.holders[strings.ToLower(words.Text)] = counts[i]
		}
	}
	return counts, nil
}

// notPlain matches what a Lucene regular expression could take for an operator.
var notPlain = regexp.MustCompile(`[[:punct:]]`)

// tallyDepth is how many values each shard reports beyond those asked for, so that their counts add up.
const tallyDepth = 2000

func (e *engine) Tally(ctx context.Context, set find.Set, requests []find.Tally) ([][]find.Bucket, error) {
	aggs := object{}
	for i, request := range requests {
		values := object{"field": fieldOf[request.Field], "size": request.Size, "shard_size": request.Size + tallyDepth, "collect_mode": "breadth_first"}
		if request.Prefix != "" {
			values["include"] = notPlain.ReplaceAllString(request.Prefix, `\$0`) + ".*"
		}
		agg := object{"terms": values}
		if request.Examples > 0 {
			agg["aggs"] = object{"first": object{"top_hits": onlyIDs(object{"size": request.Examples, "sort": []string{"id"}})}}
		}
		aggs[strconv.Itoa(i)] = agg
	}
	r, err := ask[map[string]terms](ctx, e, set, aggregating(aggs))
	if err != nil {
		return nil, err
	}
	lists := make([][]find.Bucket, len(requests))
	for i := range lists {
		for _, b := range r.Aggregations[strconv.Itoa(i)].Buckets {
			lists[i] = append(lists[i], find.Bucket{Value: b.Key, Count: b.Count, Examples: b.First.Hits.ids()})
		}
	}
	return lists, nil
}

func (e *engine) Near(ctx context.Context, spellings []string) ([][]find.Candidate, error) {
	suggest := object{}
	for i, typed := range spellings {
		suggest[strconv.Itoa(i)] = object{"text": typed, "term": object{
			"field": fieldSpellings, "max_edits": find.Edits(typed), "prefix_length": 0, "min_word_length": 3, "suggest_mode": "always", "size": 30,
		}}
	}
	r, err := ask[any](ctx, e, find.Set{Index: search.KindDocuments, Node: find.Any{}}, object{"size": 0, "suggest": suggest})
	if err != nil {
		return nil, err
	}
	lists := make([][]find.Candidate, len(spellings))
	for i := range lists {
		for _, word := range r.Suggest[strconv.Itoa(i)] {
			for _, option := range word.Options {
				lists[i] = append(lists[i], find.Candidate{Spelling: option.Text, Documents: option.Freq})
			}
		}
	}
	return lists, nil
}

func (e *engine) Keywords(ctx context.Context, ids []string) (map[string]*search.Keywords, error) {
	return e.x.Published(ctx, ids)
}
