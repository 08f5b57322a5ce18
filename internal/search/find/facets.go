package find

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/search"
)

// maxPeriods bounds the years of the time facet.
const maxPeriods = 200

var builtInFacets = []string{search.FacetType, search.FacetFolder, search.FacetLanguage, search.FacetTime, search.FacetKeyword}

func (c *corpus) addFacets(ctx context.Context, results *search.Results, set Set, q search.Query) (err error) {
	if q.Facets > 0 && results.Total > 0 {
		results.FacetBase = results.Total
		results.Facets, err = c.keywordFacets(ctx, set, q.Facets)
	}
	fields := c.expandFields(q.FacetFields)
	for i := 0; err == nil && i < len(fields); i++ {
		facet := search.FieldFacet{Field: fields[i], Values: []search.FacetValue{}}
		var values []facetValue
		values, err = c.fieldFacet(ctx, set, search.Fold(facet.Field), search.FacetValues)
		for _, value := range values {
			facet.Values = append(facet.Values, value.FacetValue)
		}
		results.Fields = append(results.Fields, facet)
	}
	return err
}

// expandFields puts the corpus's metadata names in the place of search.AllMetadata, as many as there is room for.
func (c *corpus) expandFields(fields []string) []string {
	at := slices.IndexFunc(fields, func(field string) bool { return search.Fold(field) == search.AllMetadata })
	if at < 0 {
		return fields
	}
	var names []string
	for _, name := range c.Names {
		if name = search.MetadataPrefix + name; !slices.Contains(fields, name) && len(fields)+len(names) <= search.MaxFilters {
			names = append(names, name)
		}
	}
	return slices.Concat(fields[:at], names, fields[at+1:])
}

// keywordFacets counts keywords over the whole set. Text and keywords are in different
// indices, so for a query of text only the keywords of its best matches are considered.
func (c *corpus) keywordFacets(ctx context.Context, set Set, size int) ([]search.Facet, error) {
	sample, whole := set, true
	if set.Index != search.KindKeywords {
		best, err := c.engine.Rank(ctx, set, search.ByRelevance, 0, search.FacetSample)
		if err != nil {
			return nil, err
		}
		sample, whole = Set{Index: search.KindKeywords, Node: has(FieldID, best.ids()...)}, best.Total <= search.FacetSample
	}
	buckets, examples, err := c.tallyWithExamples(ctx, sample, Tally{Field: FieldKeyword, Size: size})
	if err != nil {
		return nil, err
	}
	facets := make([]search.Facet, len(buckets))
	var unsure []*search.Facet
	var filters []Node
	for i, bucket := range buckets {
		example := cmp.Or(examples[bucket.Example], &search.Keywords{})
		keyword, _ := example.Find(bucket.Value)
		facets[i] = search.Facet{Term: bucket.Value, Word: cmp.Or(keyword.Word, bucket.Value), Count: bucket.Count}
		// As a filter, a term that can be stemmed again also stands for that other term, and any for a key phrase of one word.
		if readings := c.keywordFilter(bucket.Value); !whole || len(readings) > 1 || len(example.Phrases) > 0 {
			unsure, filters = append(unsure, &facets[i]), append(filters, Scored{readings})
		}
	}
	if len(unsure) == 0 {
		return facets, nil
	}
	counts, err := c.engine.Count(ctx, set, filters)
	for i, byLanguage := range counts {
		unsure[i].Count = sum(byLanguage)
	}
	slices.SortFunc(facets, func(a, b search.Facet) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Term, b.Term))
	})
	return facets, err
}

func sum(counts map[string]int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}

// tallyWithExamples also returns the buckets' examples, which show how a value is written.
func (c *corpus) tallyWithExamples(ctx context.Context, set Set, request Tally) ([]Bucket, map[string]*search.Keywords, error) {
	request.Examples = true
	lists, err := c.engine.Tally(ctx, set, []Tally{request})
	if err != nil {
		return nil, nil, err
	}
	var ids []string
	for _, bucket := range lists[0] {
		ids = append(ids, bucket.Example)
	}
	examples, err := c.engine.Keywords(ctx, ids)
	return lists[0], examples, err
}

// facetValue is a value with its term in FieldFacet.
type facetValue struct {
	search.FacetValue
	term string
}

func valueOf(bucket Bucket, request Tally) facetValue {
	return facetValue{search.FacetValue{Value: strings.TrimPrefix(bucket.Value, request.Prefix), Count: bucket.Count}, bucket.Value}
}

func (c *corpus) fieldFacet(ctx context.Context, set Set, name string, size int) ([]facetValue, error) {
	switch {
	case c.Outdated:
		return nil, nil
	case name == search.FacetType || name == search.FacetLanguage:
		return c.firstSplit(ctx, set, []string{name}, size)
	case name == search.FacetFolder:
		return c.folderFacet(ctx, set, size)
	case name == search.FacetTime:
		return c.timeFacet(ctx, set)
	case c.hasName(c.metadataName(name)):
		return c.metadataFacet(ctx, set, c.metadataName(name), size)
	default:
		return nil, search.BadQuery("there is no field %.80q to count; %s", name, c.listNames(builtInFacets...))
	}
}

// firstSplit returns the values of the first level that tells the set's documents apart, or else of the last.
func (c *corpus) firstSplit(ctx context.Context, set Set, levels []string, size int) ([]facetValue, error) {
	requests := make([]Tally, len(levels))
	for i, level := range levels {
		requests[i] = Tally{Field: FieldFacet, Prefix: search.FacetPrefix(level), Size: size}
	}
	lists, err := c.engine.Tally(ctx, set, requests)
	if err != nil {
		return nil, err
	}
	level := 0
	for level+1 < len(lists) && len(lists[level]) == 1 && len(lists[level+1]) > 0 && lists[level][0].Count == lists[0][0].Count {
		level++
	}
	var values []facetValue
	for _, bucket := range lists[level] {
		values = append(values, valueOf(bucket, requests[level]))
	}
	return values, nil
}

func levelsOf(facet string, n int) []string {
	levels := make([]string, n)
	for i := range levels {
		levels[i] = search.FacetLevel(facet, i+1)
	}
	return levels
}

// folderFacet lists the folders just below the one that holds the whole set, which is no deeper than any one document's.
func (c *corpus) folderFacet(ctx context.Context, set Set, size int) ([]facetValue, error) {
	first, err := c.engine.Rank(ctx, set, search.ByRelevance, 0, 1)
	if err != nil {
		return nil, err
	}
	depth := min(strings.Count(strings.Join(first.ids(), ""), "/")+1, search.MaxFolderLevels)
	return c.firstSplit(ctx, set, levelsOf(search.FacetFolder, depth), size)
}

// timeFacet lists the set's years, or the months of its one year, or the days of its one month.
func (c *corpus) timeFacet(ctx context.Context, set Set) ([]facetValue, error) {
	values, err := c.firstSplit(ctx, set, levelsOf(search.FacetTime, len(search.TimeLevels)), maxPeriods)
	slices.SortFunc(values, func(a, b facetValue) int { return strings.Compare(a.Value, b.Value) })
	for i, value := range values {
		level := strings.Count(value.Value, "-")
		var length [3]int // in years, months and days
		length[level] = 1
		values[i].Since, _ = time.Parse(search.TimeLevels[level], value.Value) // which made it
		if until := values[i].Since.AddDate(length[0], length[1], length[2]); until.Year() <= 9999 {
			values[i].Until = until
		}
	}
	return values, err
}

// metadataFacet shows each value as its first document writes it.
func (c *corpus) metadataFacet(ctx context.Context, set Set, name string, size int) ([]facetValue, error) {
	request := Tally{Field: FieldFacet, Prefix: search.FacetPrefix(search.MetadataPrefix + name), Size: size}
	buckets, examples, err := c.tallyWithExamples(ctx, set, request)
	var values []facetValue
	for _, bucket := range buckets {
		value := valueOf(bucket, request)
		_, fields, _ := search.ParseMetadata(cmp.Or(examples[bucket.Example], &search.Keywords{}).Metadata) // it was, to be indexed
		if i := slices.IndexFunc(fields, func(f search.Field) bool { return f.FacetTerm() == bucket.Value }); i >= 0 {
			value.Value = fields[i].Value
		}
		values = append(values, value)
	}
	return values, err
}
