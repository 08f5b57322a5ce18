package elastic

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// maxJoined is the most ids that a keyword filter carries from one index to
// the other. A terms query takes 65,536.
const maxJoined = 60000

// Search implements search.Reader. Text lives in one index and keywords in the
// other, so it takes two round trips, and one more to filter text by keyword.
func (x *Index) Search(ctx context.Context, q search.Query) (search.Results, error) {
	q, err := q.Normalize()
	if err != nil {
		return search.Results{}, err
	}
	if q.Text == "" {
		return x.browse(ctx, q)
	}
	text, err := x.analyzers.Parse(q.Text)
	if err != nil {
		return search.Results{}, err
	}
	filters := headerFilters(q)
	if len(q.Keywords) > 0 {
		ids, err := x.filterIDs(ctx, q)
		if err != nil {
			return search.Results{}, err
		}
		filters = []object{{"terms": object{"_id": ids}}}
	}
	query := object{"bool": object{"should": x.textClauses(text, q.Language), "minimum_should_match": 1, "filter": filters}}

	var results search.Results
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		results.Total, results.Hits, err = x.page(ctx, q, query, x.highlight(text, q.Language))
		return err
	})
	if q.Facets > 0 {
		group.Go(func() (err error) {
			results.FacetBase, results.Facets, err = x.sampleFacets(ctx, query, q.Facets)
			return err
		})
	}
	err = group.Wait()
	return results, err
}

// exact is a term or prefix query for a user's value. One that is longer than
// Lucene can index matches nothing, and Elasticsearch 8 would refuse it.
func exact(kind, field, value string) object {
	if len(value) > search.MaxTermBytes {
		return object{"match_none": object{}}
	}
	return object{kind: object{field: value}}
}

func anyOf(field string, values []string) object {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) > search.MaxTermBytes })
	return object{"terms": object{field: values}}
}

func headerFilters(q search.Query) []object {
	filters := []object{}
	if languages := search.Choices(q.Language); len(languages) > 0 {
		filters = append(filters, anyOf("language", languages))
	}
	if types := search.Choices(q.Type); len(types) > 0 {
		filters = append(filters, anyOf("type", types))
	}
	var prefixes []object
	for _, prefix := range q.Sources {
		prefixes = append(prefixes, exact("prefix", "id", prefix))
	}
	if len(prefixes) > 0 {
		filters = append(filters, object{"bool": object{"should": prefixes}})
	}
	for _, field := range q.Metadata {
		filters = append(filters, exact("term", "fields", field.FilterTerm()))
	}
	return filters
}

// keywordsQuery applies all of q's filters to the keywords index.
func keywordsQuery(q search.Query) object {
	filters := headerFilters(q)
	for _, term := range q.Keywords {
		filters = append(filters, exact("term", "keywords.term", term))
	}
	return object{"bool": object{"filter": filters}}
}

func fieldsToSearch(languages string) []string {
	var fields []string
	for _, language := range search.Choices(languages) {
		fields = append(fields, textField(language))
	}
	if fields == nil {
		return textFields
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// textClauses are alternatives: the title, and one for each set of languages
// that agree on which of the query's words are stop words.
func (x *Index) textClauses(text fulltext.Query, languages string) []object {
	var wordLists []string
	fields := map[string][]string{}
	for _, language := range fieldsToSearch(languages) {
		words := strings.Join(x.analyzers.Required(text, language), " ")
		if fields[words] == nil {
			wordLists = append(wordLists, words)
		}
		fields[words] = append(fields[words], "text."+language)
	}
	clauses := []object{matchEvery(strings.Join(text.Words, " "), text.Phrases, []string{"title"}, fulltext.TitleBoost)}
	for _, words := range wordLists {
		clauses = append(clauses, matchEvery(words, text.Phrases, fields[words], 1))
	}
	return clauses
}

// matchEvery uses only query types that analyze their input and never parse it.
func matchEvery(words string, phrases, fields []string, boost float64) object {
	var must []object
	if words != "" {
		must = append(must, object{"multi_match": object{"query": words, "fields": fields, "operator": "and"}})
	}
	for _, phrase := range phrases {
		must = append(must, object{"multi_match": object{"query": phrase, "fields": fields, "type": "phrase"}})
	}
	return object{"bool": object{"must": must, "boost": boost}}
}

func byScoreThenID() []any { return []any{"_score", object{"id": "asc"}} }

func (x *Index) page(ctx context.Context, q search.Query, query, highlight object) (int64, []search.Hit, error) {
	r, err := x.searchIn(ctx, object{
		"query": query, "from": q.Offset, "size": q.Limit, "sort": byScoreThenID(), "track_total_hits": true,
		"_source": sourceFields(), "highlight": highlight,
	}, search.KindDocuments)
	if err != nil {
		return 0, nil, err
	}
	ids := make([]string, len(r.Hits.Hits))
	for i := range ids {
		ids[i] = r.Hits.Hits[i].EntryID
	}
	scored, err := x.fetch(ctx, search.KindKeywords, ids)
	if err != nil {
		return 0, nil, err
	}
	page := make([]search.Hit, len(ids))
	for i, h := range r.Hits.Hits {
		entry := h.Source.decoded()
		if found := scored[h.EntryID]; found != nil {
			entry.Keywords = found.decoded().Keywords
		}
		page[i] = entry.Hit(h.Score)
		for _, fragment := range h.fragments() {
			if snippet := parseFragment(fragment); len(snippet) > 0 {
				page[i].Snippets = append(page[i].Snippets, snippet)
			}
		}
	}
	return r.Hits.Total.Value, page, nil
}

// ids runs a search for nothing but document ids. It reads them from doc
// values, since an _id is stored compressed together with the text.
func (x *Index) ids(ctx context.Context, kind search.Kind, body object) ([]string, error) {
	body["stored_fields"], body["docvalue_fields"], body["track_total_hits"] = "_none_", []string{"id"}, false
	r, err := x.searchIn(ctx, body, kind)
	if err != nil {
		return nil, err
	}
	return r.Hits.ids(), nil
}

func entryIDs(ids []string) []string {
	hashed := make([]string, len(ids))
	for i, id := range ids {
		hashed[i] = entryID(id)
	}
	return hashed
}

// filterIDs returns the _ids of the documents that pass q's filters.
func (x *Index) filterIDs(ctx context.Context, q search.Query) ([]string, error) {
	body := object{"query": keywordsQuery(q), "size": search.MaxDepth, "sort": []string{"id"}}
	all := []string{}
	for {
		ids, err := x.ids(ctx, search.KindKeywords, body)
		if err != nil {
			return nil, err
		}
		all = append(all, entryIDs(ids)...)
		if len(all) > maxJoined {
			return nil, search.BadQuery("over %d documents have that keyword, too many to combine with text; "+
				"add another filter, or search for the word instead", maxJoined)
		}
		if len(ids) < search.MaxDepth {
			return all, nil
		}
		body["search_after"] = ids[len(ids)-1:]
	}
}

// browse serves a search without text from the keywords index alone.
func (x *Index) browse(ctx context.Context, q search.Query) (search.Results, error) {
	body := object{"query": keywordsQuery(q), "from": q.Offset, "size": q.Limit, "sort": []string{"id"}, "track_total_hits": true}
	if q.Facets > 0 {
		body["aggs"] = facetAggregation(q.Facets)
	}
	r, err := x.searchIn(ctx, body, search.KindKeywords)
	if err != nil {
		return search.Results{}, err
	}
	results := search.Results{Total: r.Hits.Total.Value, Hits: []search.Hit{}}
	for _, entry := range r.Hits.keywords() {
		results.Hits = append(results.Hits, entry.Hit(0))
	}
	if q.Facets > 0 {
		results.FacetBase, results.Facets = results.Total, r.Aggregations.facets()
	}
	return results, nil
}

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

// The highlighter's marks are runs of code points that Unicode keeps out of
// interchanged text.
const (
	matchStart = "\ufdd0\ufde7\ufdd0"
	matchEnd   = "\ufdd1\ufde7\ufdd1"
)

// highlight asks for the snippets of a search.
func (x *Index) highlight(text fulltext.Query, languages string) object {
	fields := object{}
	for _, language := range fieldsToSearch(languages) {
		field, options := "text."+language, object{}
		// Since 8.10, Elasticsearch marks a phrase as a whole, and fails the search if one runs from
		// a passage into the next. Without require_field_match it marks word by word, like the other
		// servers. It would then mark other fields' words too, so each field gets its own query.
		if len(text.Phrases) > 0 {
			words := strings.Join(x.analyzers.Required(text, language), " ")
			options = object{"require_field_match": false, "highlight_query": matchEvery(words, text.Phrases, []string{field}, 1)}
		}
		fields[field] = options
	}
	return object{
		"fields": fields, "pre_tags": []string{matchStart}, "post_tags": []string{matchEnd}, "order": "score",
		"number_of_fragments": search.MaxSnippets, "fragment_size": fulltext.SnippetBytes, "no_match_size": fulltext.SnippetBytes,
	}
}

func (h *hit) fragments() []string { return h.Highlight["text."+textField(h.Source.Language)] }

func parseFragment(fragment string) search.Snippet {
	var segments []search.Segment
	for fragment != "" {
		var plain, match string
		plain, fragment, _ = strings.Cut(fragment, matchStart)
		match, fragment, _ = strings.Cut(fragment, matchEnd)
		segments = append(segments, search.Segment{Text: plain}, search.Segment{Text: match, Match: true})
	}
	return fulltext.Tidy(segments)
}
