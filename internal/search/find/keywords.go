package find

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// keywordFacets lists the set's commonest keywords. Text and keywords are in different
// indices, so for a query of text only the keywords of its best matches are considered.
func (c *corpus) keywordFacets(ctx context.Context, set Set, size int) ([]search.Facet, error) {
	sample, whole, err := c.scoredSample(ctx, set)
	if err != nil {
		return nil, err
	}
	lists, err := c.engine.Tally(ctx, sample, []Tally{{Field: FieldKeyword, Size: size, Examples: min(spellingExamples, search.MaxFacets/size)}})
	if err != nil || len(lists[0]) == 0 {
		return nil, err
	}
	examples, err := c.examples(ctx, lists[0])
	if err != nil {
		return nil, err
	}
	facets, filters := make([]search.Facet, len(lists[0])), make([]Node, len(lists[0]))
	for i, bucket := range lists[0] {
		facets[i], filters[i] = search.Facet{Term: bucket.Value, Word: spell(bucket.Value, examples)}, Scored{c.keywordFilter(bucket.Value)}
	}
	if whole {
		set = sample
	}
	// The tally's counts will not do: as a filter, a term also stands for its own stem, and for a key phrase of one word.
	counts, err := c.engine.Count(ctx, set, filters)
	for i, byLanguage := range counts {
		facets[i].Count = sum(byLanguage)
	}
	slices.SortFunc(facets, func(a, b search.Facet) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Term, b.Term))
	})
	return facets, err
}

// scoredSample returns the set's entries in the keywords index, or those of its best matches, and whether that is all.
func (c *corpus) scoredSample(ctx context.Context, set Set) (sample Set, whole bool, err error) {
	if set.Index != search.KindDocuments {
		return Set{Index: search.KindKeywords, Node: set.Node}, true, nil
	}
	best, err := c.engine.Rank(ctx, set, search.ByRelevance, 0, search.FacetSample)
	return Set{Index: search.KindKeywords, Node: has(FieldID, best.ids()...)}, best.Total <= search.FacetSample, err
}

// examples returns those of the buckets' examples that are scored, by id. They show how a value is written.
func (c *corpus) examples(ctx context.Context, buckets []Bucket) (map[string]*search.Keywords, error) {
	var ids []string
	for _, bucket := range buckets {
		ids = append(ids, bucket.Examples...)
	}
	slices.Sort(ids)
	return c.engine.Keywords(ctx, slices.Compact(ids))
}

// spell writes a keyword as most of the documents do that have it, and among equals as those first by id do.
func spell(term string, documents map[string]*search.Keywords) string {
	word, votes := term, map[string]int{}
	for _, id := range slices.Sorted(maps.Keys(documents)) {
		if keyword, found := documents[id].Find(term); found {
			votes[keyword.Word]++
			if votes[keyword.Word] > votes[word] {
				word = keyword.Word
			}
		}
	}
	return cmp.Or(word, term)
}
