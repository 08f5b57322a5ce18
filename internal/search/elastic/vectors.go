package elastic

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
)

const (
	// frequencySample is how many documents each shard reads to count terms.
	frequencySample = 50_000
	// pageBuckets keeps a reply within the server's limit of 65,535 buckets.
	pageBuckets = 30_000
)

// termsField holds a vector's terms, for filters and aggregations.
var termsField = vectorFields[frequency.Terms] + ".term"

// searchVectors searches the vectors index, or gives ErrNoVectors in an epoch of format 1.
func (x *Index) searchVectors(ctx context.Context, body object) (*reply, error) {
	r, err := x.searchIn(ctx, body, search.KindVectors)
	if errors.Is(err, search.ErrNoIndex) {
		return nil, x.noVectorsIfEarlier(ctx, err)
	}
	return r, err
}

// Similar implements search.Reader.
func (x *Index) Similar(ctx context.Context, id string, limit int) ([]search.Neighbor, error) {
	return search.Similar(ctx, x, id, limit)
}

// Nominate implements search.VectorReader.
func (x *Index) Nominate(ctx context.Context, q search.Nomination) (search.Nominees, error) {
	body := onlyIDs(object{"query": nominating(q), "size": q.Limit, "sort": []string{"_score", "id"}, "track_total_hits": true})
	r, err := x.searchVectors(ctx, body)
	keywordsOnly := errors.Is(err, search.ErrNoVectors)
	if keywordsOnly {
		body["query"] = nominatingByKeywords(q)
		r, err = x.searchIn(ctx, body, search.KindKeywords)
	}
	if err != nil {
		return search.Nominees{}, err
	}
	return search.Nominees{Total: r.Hits.Total.Value, IDs: r.Hits.ids(), KeywordsOnly: keywordsOnly}, nil
}

func nominating(q search.Nomination) object {
	list := vectorFields[q.Unit]
	strengths := list + ".repeats"
	if q.Unit == frequency.Phrases {
		strengths = list + ".weights"
	}
	occurrences := products(strengths, q.Terms)
	for _, term := range q.Terms {
		occurrences = append(occurrences, object{"constant_score": object{"filter": exact("term", list+".term", term.Term), "boost": term.Weight}})
	}
	sum := object{"bool": object{"should": occurrences}}
	if q.Divisor == "" {
		return sum
	}
	divisor := object{"field": list + "." + string(q.Divisor), "modifier": "reciprocal", "missing": 1}
	return object{"function_score": object{"query": sum, "field_value_factor": divisor}}
}

// products has a clause for each term, which scores its feature times its weight.
func products(features string, terms []search.WeightedTerm) []object {
	clauses := make([]object, len(terms))
	for i, term := range terms {
		clauses[i] = object{"rank_feature": object{"field": features + "." + featureName(term.Term), "linear": object{}, "boost": term.Weight}}
	}
	return clauses
}

// vectorPage is a request for so many vectors, of which it leaves out those over a size.
type vectorPage struct{ vectors, bytes int }

// vectorPages keep a reply under about 16 MB. Each takes what the one before has left out.
var vectorPages = []vectorPage{{1000, 16 << 10}, {50, largeBytes}, {1, math.MaxInt32}}

// Vectors implements search.VectorReader. The engine reads one page while another is being visited.
func (x *Index) Vectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error {
	for _, size := range vectorPages {
		pages := slices.Collect(slices.Chunk(ids, size.vectors))
		ids = nil
		var mu sync.Mutex
		var failure error
		err := parallel.Each(ctx, len(pages), pagesAtOnce, func(ctx context.Context, i int) error {
			found, err := x.vectors(ctx, pages[i], size.bytes)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for _, id := range pages[i] {
				if found[id] == nil { // larger, or gone
					ids = append(ids, id)
				} else if failure == nil {
					failure = visit(found[id])
				}
			}
			return failure
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// vectors returns, by id, those of up to a size.
func (x *Index) vectors(ctx context.Context, ids []string, bytes int) (map[string]*search.Vector, error) {
	query := object{"bool": object{"filter": withIDs(ids), "must_not": larger(bytes)}}
	r, err := x.searchVectors(ctx, object{"query": query, "size": len(ids), "sort": []string{"_doc"}, "track_total_hits": false})
	if err != nil {
		return nil, err
	}
	vectors := map[string]*search.Vector{}
	for i := range r.Hits.Hits {
		entry := &r.Hits.Hits[i].Source
		vectors[entry.ID] = entry.vector()
	}
	return vectors, nil
}

// overSample is a search that aggregates at most so many of each shard's matches, chosen at random.
func overSample(query object, perShard int, terms object) object {
	shuffled := object{"query": query, "random_score": object{"seed": 1, "field": "_seq_no"}, "boost_mode": "replace"}
	return object{
		"size": 0, "query": object{"function_score": shuffled}, "track_total_hits": true,
		"aggs": object{"sample": object{"sampler": object{"shard_size": perShard}, "aggs": object{"terms": terms}}},
	}
}

// Frequencies implements search.VectorReader.
func (x *Index) Frequencies(ctx context.Context, terms []string) (search.Frequencies, error) {
	var frequencies search.Frequencies
	for page := range slices.Chunk(terms, pageBuckets) {
		counted := object{"terms": object{"field": termsField, "include": page, "size": len(page), "shard_size": len(page)}}
		r, err := x.searchVectors(ctx, overSample(object{"match_all": object{}}, frequencySample, counted))
		if err != nil {
			return search.Frequencies{}, err
		}
		frequencies.N = r.Hits.Total.Value
		frequencies.DFs = append(frequencies.DFs, frequenciesIn(r, page)...)
	}
	return frequencies, nil
}

// frequenciesIn scales a sample's counts up to the corpus. A term that a partial
// sample lacks may still be in other documents, so it counts as seen once.
func frequenciesIn(r *reply, terms []string) []int64 {
	sample := r.Aggregations.Sample
	counts := make(map[string]int64, len(terms))
	for _, term := range sample.Terms.Buckets {
		counts[term.Key] = term.Count
	}
	dfs := make([]int64, len(terms))
	for i, term := range terms {
		dfs[i] = counts[term]
		if total := r.Hits.Total.Value; 0 < sample.Count && sample.Count < total {
			dfs[i] = int64(math.Ceil(float64(max(dfs[i], 1)*total) / float64(sample.Count)))
		}
	}
	return dfs
}

// Published implements search.VectorReader.
func (x *Index) Published(ctx context.Context, ids []string) (map[string]*search.Keywords, error) {
	found, err := x.fetch(ctx, search.KindKeywords, entryIDs(ids))
	published := make(map[string]*search.Keywords, len(found))
	for _, entry := range found {
		published[entry.ID] = entry.decoded()
	}
	return published, err
}
