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
	if err != nil {
		return err
	}
	fields := c.expandFields(q.FacetFields)
	lists, err := faceting{c, set, q.Selection, search.FacetValues}.count(ctx, fields...)
	for i, values := range lists {
		facet := search.FieldFacet{Field: fields[i], Values: []search.FacetValue{}}
		for _, value := range values {
			facet.Values = append(facet.Values, value.FacetValue)
		}
		results.Fields = append(results.Fields, facet)
	}
	return err
}

// expandFields puts the corpus's commonest metadata names in the place of search.AllMetadata, as many as there is room for.
func (c *corpus) expandFields(fields []string) []string {
	at := slices.IndexFunc(fields, func(field string) bool { return search.Fold(field) == search.AllMetadata })
	if at < 0 {
		return fields
	}
	var names []string
	for _, name := range commonestFirst(c.Names) {
		field := search.MetadataPrefix + name
		if len(fields)+len(names) <= search.MaxFilters && c.canFilter(name) && !slices.Contains(fields, field) {
			names = append(names, field)
		}
	}
	return slices.Concat(fields[:at], names, fields[at+1:])
}

func sum(counts map[string]int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}

// faceting counts the set of a selection by fields, and lists so many values of each.
type faceting struct {
	*corpus
	set       Set
	selection search.Selection
	size      int
}

// facetValue is a value with the condition that picks its documents from the set.
type facetValue struct {
	search.FacetValue
	node Node
}

// facet is how one field is counted: its levels, outermost first, and what makes choices of a level's buckets.
type facet struct {
	levels []Tally
	finish func(context.Context, []Bucket, []facetValue) ([]facetValue, error)
}

// count returns each field's values. It has the set evaluated once for all of them.
func (f faceting) count(ctx context.Context, fields ...string) ([][]facetValue, error) {
	values := make([][]facetValue, len(fields))
	if f.Outdated || len(fields) == 0 {
		return values, nil
	}
	var facets []facet
	var requests []Tally
	for _, field := range fields {
		next, err := f.facet(ctx, search.Fold(field))
		if err != nil {
			return nil, err
		}
		facets, requests = append(facets, next), append(requests, next.levels...)
	}
	lists, err := f.engine.Tally(ctx, f.set, requests)
	for i := 0; err == nil && i < len(facets); i++ {
		levels := len(facets[i].levels)
		values[i], err = facets[i].values(ctx, lists[:levels])
		lists = lists[levels:]
	}
	return values, err
}

func (f faceting) facet(ctx context.Context, field string) (facet, error) {
	switch name := f.metadataName(field); {
	case field == search.FacetType || field == search.FacetLanguage:
		return facet{levels: []Tally{tallyOf(field, f.size)}}, nil
	case field == search.FacetFolder:
		// Those just below the folder that holds the whole set, which is no deeper than any one document's.
		first, err := f.engine.Rank(ctx, f.set, search.ByRelevance, 0, 1)
		depth := min(strings.Count(strings.Join(first.ids(), ""), "/")+1, search.MaxFolderLevels)
		return facet{levelsOf(field, depth, f.size), f.withinSources}, err
	case field == search.FacetTime:
		return facet{levelsOf(field, len(search.TimeLevels), maxPeriods), f.periods}, nil
	case f.hasName(name):
		request := tallyOf(search.MetadataPrefix+name, f.size)
		request.Examples = 1
		return facet{[]Tally{request}, f.asWritten}, nil
	}
	return facet{}, search.BadQuery("there is no field %.80q to count; %s", field, f.listNames(builtInFacets...))
}

func tallyOf(name string, size int) Tally {
	return Tally{Field: FieldFacet, Prefix: search.FacetPrefix(name), Size: size}
}

func levelsOf(field string, n, size int) []Tally {
	levels := make([]Tally, n)
	for i := range levels {
		levels[i] = tallyOf(search.FacetLevel(field, i+1), size)
	}
	return levels
}

// values returns those of the first level that tells the set's documents apart, or else of the last.
func (f facet) values(ctx context.Context, lists [][]Bucket) (values []facetValue, err error) {
	level := 0
	for level+1 < len(lists) && len(lists[level]) == 1 && len(lists[level+1]) > 0 && lists[level][0].Count == lists[0][0].Count {
		level++
	}
	for _, bucket := range lists[level] {
		value := search.FacetValue{Value: strings.TrimPrefix(bucket.Value, f.levels[level].Prefix), Count: bucket.Count}
		values = append(values, facetValue{value, has(FieldFacet, bucket.Value)})
	}
	if f.finish == nil || len(values) == 0 {
		return values, nil
	}
	return f.finish(ctx, lists[level], values)
}

// withinSources replaces a folder of which the selection has only parts by those parts.
// Chosen as the source, the folder itself would give more documents than its count.
func (f faceting) withinSources(ctx context.Context, _ []Bucket, folders []facetValue) (values []facetValue, err error) {
	sources := outermost(f.selection.Sources)
	var parts []string
	for _, folder := range folders {
		if len(sources) == 0 || slices.ContainsFunc(sources, func(source string) bool { return strings.HasPrefix(folder.Value, source) }) {
			values = append(values, folder)
			continue
		}
		parts = append(parts, slices.DeleteFunc(slices.Clone(sources), func(source string) bool { return !strings.HasPrefix(source, folder.Value) })...)
	}
	if len(parts) == 0 {
		return values, nil
	}
	nodes := make([]Node, len(parts))
	for i, part := range parts {
		nodes[i] = Under{part}
	}
	counts, err := f.engine.Count(ctx, f.set, nodes)
	for i, byLanguage := range counts {
		if count := sum(byLanguage); count > 0 {
			values = append(values, facetValue{search.FacetValue{Value: parts[i], Count: count}, nodes[i]})
		}
	}
	slices.SortFunc(values, func(a, b facetValue) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Value, b.Value))
	})
	return values[:min(len(values), f.size)], err
}

// outermost leaves out the prefixes that start with another.
func outermost(prefixes []string) (kept []string) {
	for _, prefix := range slices.Sorted(slices.Values(prefixes)) {
		if len(kept) == 0 || !strings.HasPrefix(prefix, kept[len(kept)-1]) {
			kept = append(kept, prefix)
		}
	}
	return kept
}

// periods puts years, months or days in order, and gives them their bounds.
func (f faceting) periods(_ context.Context, _ []Bucket, values []facetValue) ([]facetValue, error) {
	slices.SortFunc(values, func(a, b facetValue) int { return strings.Compare(a.Value, b.Value) })
	for i, value := range values {
		level := strings.Count(value.Value, "-")
		var length [3]int // in years, months and days
		length[level] = 1
		since, _ := time.Parse(search.TimeLevels[level], value.Value) // which made it
		values[i].Since, values[i].Until = clip(since, since.AddDate(length[0], length[1], length[2]), f.selection)
	}
	return values, nil
}

// asWritten shows each metadata value as its first document writes it.
func (f faceting) asWritten(ctx context.Context, buckets []Bucket, values []facetValue) ([]facetValue, error) {
	examples, err := f.examples(ctx, buckets)
	for i, bucket := range buckets {
		example := cmp.Or(examples[strings.Join(bucket.Examples, "")], &search.Keywords{}) // if it is scored yet
		_, fields, _ := search.ParseMetadata(example.Metadata)                             // it was, to be indexed
		if at := slices.IndexFunc(fields, func(field search.Field) bool { return field.FacetTerm() == bucket.Value }); at >= 0 {
			values[i].Value = fields[at].Value
		}
	}
	return values, err
}
