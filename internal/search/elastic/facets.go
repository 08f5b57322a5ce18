package elastic

import (
	"context"

	"github.com/termflow/termflow/internal/search"
)

func (x *Index) sampleFacets(ctx context.Context, query object, size int) (int64, []search.Facet, error) {
	ids, err := x.ids(ctx, search.KindDocuments, object{"query": query, "size": search.FacetSample, "sort": byScoreThenID()})
	if err != nil || len(ids) == 0 {
		return 0, nil, err
	}
	body := object{"query": object{"ids": object{"values": entryIDs(ids)}}, "size": 0, "aggs": facetAggregation(size)}
	r, err := x.searchIn(ctx, body, search.KindKeywords)
	if err != nil {
		return 0, nil, err
	}
	return int64(len(ids)), r.Aggregations.facets(), nil
}

// facetAggregation takes each term's word from the first document that has it.
func facetAggregation(size int) object {
	return object{"facets": object{
		"terms": object{"field": "keywords.term", "size": size, "shard_size": 10 * search.FacetSample, "collect_mode": "breadth_first"},
		"aggs":  object{"first": object{"top_hits": object{"size": 1, "sort": []string{"id"}, "_source": []string{"keywords.term", "keywords.word"}}}},
	}}
}

func (b bucket) facets() []search.Facet {
	var facets []search.Facet
	for _, term := range b.Facets.Buckets {
		for _, first := range term.First.Hits.keywords() {
			keyword, _ := first.Find(term.Key)
			facets = append(facets, search.Facet{Term: term.Key, Word: keyword.Word, Count: term.Count})
		}
	}
	return facets
}
