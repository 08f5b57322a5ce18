package elastic

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// translation turns conditions into queries on one index. It uses only query types
// that analyze or compare their input, and never parse it.
type translation struct {
	*engine
	ctx   context.Context
	index search.Kind
	err   error // of a join
}

func (e *engine) translate(ctx context.Context, index search.Kind, node find.Node) (object, error) {
	t := translation{engine: e, ctx: ctx, index: index}
	query := t.query(node)
	return query, t.err
}

var matchNone = object{"match_none": object{}}

func (t *translation) query(node find.Node) object {
	switch node := node.(type) {
	case find.All:
		return t.all(node)
	case find.Any:
		var should []object
		for _, part := range node {
			should = append(should, t.query(part))
		}
		return anyQuery(should)
	case find.Not, find.Optional, find.Bonus:
		return t.all(find.All{node})
	case find.Words:
		return t.words(node)
	default:
		return constantScore(t.filter(node), 0)
	}
}

func anyQuery(should []object) object {
	switch len(should) {
	case 0:
		return matchNone
	case 1:
		return should[0]
	}
	return object{"bool": object{"should": should}}
}

func constantScore(filter object, score float64) object {
	return object{"constant_score": object{"filter": filter, "boost": score}}
}

func (t *translation) all(parts find.All) object {
	clauses := map[string][]object{}
	add := func(occur string, query object) { clauses[occur] = append(clauses[occur], query) }
	for _, part := range parts {
		switch part := part.(type) {
		case find.Not:
			add("must_not", t.query(part.Node))
		case find.Optional:
			add("should", t.query(part.Node))
		case find.Bonus:
			add("should", constantScore(t.query(part.Node), find.BonusScore))
		case find.All, find.Any, find.Words:
			add("must", t.query(part))
		default:
			add("filter", t.filter(part))
		}
	}
	if len(parts) == 1 && len(clauses["must"]) == 1 {
		return clauses["must"][0]
	}
	if len(clauses["must"])+len(clauses["filter"]) == 0 { // or one of those that should match would have to
		add("filter", object{"match_all": object{}})
	}
	return object{"bool": clauses}
}

var fieldOf = map[find.Field]string{
	find.FieldLanguage: "language", find.FieldType: "type", find.FieldFacet: "facets",
	find.FieldMetadata: "fields", find.FieldKeyword: "keywords.term", find.FieldPhrase: "phrases.term",
}

func (t *translation) filter(node find.Node) object {
	switch node := node.(type) {
	case find.Has:
		if node.Field == find.FieldID {
			return withIDs(node.Values)
		}
		return anyOf(fieldOf[node.Field], node.Values)
	case find.Under:
		var prefixes []object
		for _, prefix := range node {
			prefixes = append(prefixes, exact("prefix", "id", prefix))
		}
		return anyQuery(prefixes)
	case find.During:
		return during(node)
	case find.Scored:
		return t.join(search.KindKeywords, node.Node)
	case find.Holds:
		return t.holds(node)
	default:
		panic(fmt.Sprintf("a condition of type %T cannot be translated", node))
	}
}

// exact is a term or prefix query for a user's value. One that is longer than
// Lucene can index matches nothing, and Elasticsearch 8 would refuse it.
func exact(kind, field, value string) object {
	if len(value) > search.MaxTermBytes {
		return matchNone
	}
	return object{kind: object{field: value}}
}

func anyOf(field string, values []string) object {
	values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return len(value) > search.MaxTermBytes })
	if len(values) == 0 {
		return matchNone
	}
	return object{"terms": object{field: values}}
}

// maxTerms is the most values that one terms query takes.
const maxTerms = 65536

func withIDs(ids []string) object {
	var should []object
	for chunk := range slices.Chunk(entryIDs(ids), maxTerms) {
		should = append(should, object{"terms": object{"_id": chunk}})
	}
	return anyQuery(should)
}

func entryIDs(ids []string) []string {
	hashed := make([]string, len(ids))
	for i, id := range ids {
		hashed[i] = entryID(id)
	}
	return hashed
}

func during(d find.During) object {
	bounds := object{}
	for name, at := range map[string]time.Time{"gte": d.Since, "lt": d.Until} {
		if !at.IsZero() {
			bounds[name] = at.UTC().Format("2006-01-02T15:04:05.000Z")
		}
	}
	return object{"range": object{"time": bounds}}
}

func (t *translation) holds(node find.Holds) object {
	switch {
	case t.schema.Outdated: // whose texts have their terms, but no phrases
		return exact("term", "terms", node.Term)
	case t.index == search.KindVectors:
		return exact("term", vectorFields[frequency.UnitOf(node.Term)]+".term", node.Term)
	}
	return t.join(search.KindVectors, node)
}

// join carries the ids of a condition's matches over from the index that can evaluate it.
func (t *translation) join(from search.Kind, node find.Node) object {
	if t.index == from {
		return t.query(node)
	}
	key := fmt.Sprintf("%#v", node)
	if t.joined[key] == nil && t.err == nil {
		var ids []string
		ids, t.err = t.IDs(t.ctx, find.Set{Index: from, Node: node})
		t.joined[key] = withIDs(ids)
	}
	return t.joined[key]
}

// prefixCompletions is how many of the words with a prefix count towards the score. All of them match.
const prefixCompletions = "top_terms_blended_freqs_12"

func (t *translation) words(node find.Words) object {
	spellings := fieldSpellings
	if node.Parts == find.InTitle {
		spellings = "title"
	}
	switch node.Mode {
	case fulltext.AsSpelt:
		return object{"match_phrase": object{spellings: node.Text}}
	case fulltext.AsPrefix:
		return object{"bool": object{
			"must": constantScore(exact("prefix", spellings, node.Text), 0.1),
			"should": []object{
				{"prefix": object{spellings: object{"value": node.Text, "rewrite": prefixCompletions}}},
				constantScore(exact("prefix", "title", node.Text), node.TitleWeight),
			},
		}}
	default:
		return t.inAnyForm(node)
	}
}

func (t *translation) inAnyForm(node find.Words) object {
	var fields []string
	add := func(field string, weight float64) {
		if weighted := fmt.Sprintf("%s^%.3f", field, weight); !slices.Contains(fields, weighted) {
			fields = append(fields, weighted)
		}
	}
	words := t.x.searcher.Analyzers.Split(node.Text)
	for _, language := range node.Languages {
		language = textField(language)
		weight := t.rarity.correction(words, language)
		if node.Parts != find.InTitle {
			add(partText+"."+language, weight)
		}
		if node.Parts == find.Everywhere {
			add(partPath+"."+language, weight)
		}
		switch {
		case node.Parts == find.InText:
		case t.schema.Outdated:
			add("title", node.TitleWeight)
		default:
			add(partTitle+"."+language, weight*node.TitleWeight)
		}
	}
	if len(fields) == 0 {
		return matchNone
	}
	match := object{"query": node.Text, "fields": fields, "type": "phrase", "tie_breaker": find.OtherParts, "boost": node.Weight}
	// Few titles have a word, however common it is. This type gives it the same rarity in every part.
	if len(t.x.searcher.Analyzers.Lookups("", node.Text)) == 1 {
		match["type"], match["operator"] = "cross_fields", "and"
	}
	return object{"multi_match": match}
}
