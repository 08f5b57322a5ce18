package embedded

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// BM25's parameters, as Elasticsearch sets them.
const (
	bm25K1 = 1.2
	bm25B  = 0.75

	// usualTitleWords stands in for an average that is not worth keeping.
	usualTitleWords = 4
)

// Search implements search.Reader.
func (x *Index) Search(ctx context.Context, q search.Query) (search.Results, error) {
	q, err := q.Normalize()
	if err != nil {
		return search.Results{}, err
	}
	if q.Text == "" {
		return read(ctx, x, func(_, keywords *view) (search.Results, error) { return browse(keywords, q), nil })
	}
	text, err := x.analyzers.Parse(q.Text)
	if err != nil {
		return search.Results{}, err
	}
	return read(ctx, x, func(documents, keywords *view) (search.Results, error) {
		s := textSearch{analyzers: &x.analyzers, documents: documents, keywords: keywords, query: q, text: text}
		return s.run(), nil
	})
}

// filter narrows the matches by the filters that both indices can answer.
func (v *view) filter(matches []match, q search.Query) []match {
	matches = v.withAnyOf(matches, fieldLanguage, search.Choices(q.Language))
	matches = v.withAnyOf(matches, fieldType, search.Choices(q.Type))
	for _, field := range q.Metadata {
		matches = intersect(matches, v.postings(fieldMetadata, field.FilterTerm()))
	}
	if len(q.Sources) > 0 {
		matches = slices.DeleteFunc(matches, func(m match) bool {
			return !slices.ContainsFunc(q.Sources, func(prefix string) bool { return strings.HasPrefix(v.id(m), prefix) })
		})
	}
	return matches
}

// withAnyOf keeps the matches whose field has one of the choices, if any are given.
func (v *view) withAnyOf(matches []match, field string, choices []string) []match {
	if len(choices) == 0 {
		return matches
	}
	var chosen []match
	for _, choice := range choices {
		if found := v.postings(field, choiceTerm(choice)); len(found) > 0 {
			chosen = union(chosen, found)
		}
	}
	return intersect(matches, chosen)
}

// withKeywords applies all of q's filters to the keywords index.
func withKeywords(keywords *view, q search.Query) []match {
	matches := keywords.postings(fieldLive, liveTerm)
	for _, term := range q.Keywords {
		matches = intersect(matches, keywords.postings(fieldScore, term))
	}
	return keywords.filter(matches, q)
}

func browse(keywords *view, q search.Query) search.Results {
	matches := withKeywords(keywords, q)
	results := search.Results{Total: int64(len(matches)), Hits: []search.Hit{}}
	best := keywords.best(matches, q.Offset+q.Limit)
	for _, r := range best[min(q.Offset, len(best)):] {
		results.Hits = append(results.Hits, keywords.keywords(r.id).Hit(0))
	}
	if q.Facets > 0 {
		results.FacetBase, results.Facets = results.Total, facets(keywords, matches, q.Facets)
	}
	return results
}

// facets takes each term's word from the first document that has it.
func facets(keywords *view, matches []match, size int) []search.Facet {
	counts := map[string]int64{}
	keywords.values(fieldScore, matches, func(_ match, term []byte) { counts[string(term)]++ })
	terms := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
	var list []search.Facet
	for _, term := range terms[:min(size, len(terms))] {
		for _, first := range keywords.best(intersect(keywords.postings(fieldScore, term), matches), 1) {
			keyword, _ := keywords.keywords(first.id).Find(term)
			list = append(list, search.Facet{Term: term, Word: keyword.Word, Count: counts[term]})
		}
	}
	return list
}

// textSearch is one search with text.
type textSearch struct {
	analyzers           *fulltext.Analyzers
	documents, keywords *view
	query               search.Query
	text                fulltext.Query
}

func (s *textSearch) run() search.Results {
	q := s.query
	allowed := s.documents.filter(s.documents.postings(fieldLive, liveTerm), q)
	if len(q.Keywords) > 0 {
		allowed = intersect(allowed, s.documents.find(s.keywords.ids(withKeywords(s.keywords, q))))
	}
	matches := s.inTitle(slices.Clone(allowed))
	clauses := map[string][]clause{}
	for _, language := range s.documents.languages() {
		if candidates := intersect(s.documents.postings(fieldLanguage, choiceTerm(language)), allowed); len(candidates) > 0 {
			clauses[language] = s.clauses(language, s.analyzers.Required(s.text, language))
			matches = union(matches, s.inText(candidates, clauses[language]))
		}
	}

	results := search.Results{Total: int64(len(matches)), Hits: []search.Hit{}}
	depth := q.Offset + q.Limit
	if q.Facets > 0 {
		depth = max(depth, search.FacetSample)
	}
	best := s.documents.best(matches, depth)
	for _, r := range best[min(q.Offset, len(best)):min(q.Offset+q.Limit, len(best))] {
		d, _ := s.documents.live(r.id)
		marks := slices.SortedStableFunc(d.layout.marks(clauses[d.Language]), func(a, b fulltext.Mark) int { return a.Start - b.Start })
		marks = slices.DeleteFunc(marks, func(m fulltext.Mark) bool { return m.End > len(d.text) }) // a damaged text
		hit := s.keywords.keywords(r.id).Hit(r.score)
		hit.Header, hit.Snippets = d.decoded().Header, fulltext.Snippets(d.text, marks)
		results.Hits = append(results.Hits, hit)
	}
	if q.Facets > 0 {
		var sample []string
		for _, r := range best[:min(search.FacetSample, len(best))] {
			sample = append(sample, r.id)
		}
		results.FacetBase, results.Facets = int64(len(sample)), facets(s.keywords, s.keywords.find(sample), q.Facets)
	}
	return results
}

// clauses reads the query's phrases and the given words in a language.
func (s *textSearch) clauses(language string, words []string) []clause {
	var clauses []clause
	for _, term := range s.analyzers.Terms(language, strings.Join(words, " ")) {
		clauses = append(clauses, clause{term})
	}
	for _, phrase := range s.text.Phrases {
		if terms := s.analyzers.Terms(language, phrase); len(terms) > 0 {
			clauses = append(clauses, terms)
		}
	}
	return clauses
}

func (s *textSearch) inText(candidates []match, clauses []clause) []match {
	words := s.documents.totals().words
	total := float64(s.documents.count(fieldLive, liveTerm))
	score := func(posting *bleve.TermFieldDoc, df uint64) float64 {
		count, _ := frequencyCount(posting.Freq)
		return bm25(float64(count), posting.Norm, float64(words)/total, float64(df), total)
	}
	return s.matchClauses(candidates, clauses, fieldText, score, func(d *stored, phrase clause) bool { return d.layout.has(phrase) })
}

func (s *textSearch) inTitle(candidates []match) []match {
	total := float64(s.documents.count(fieldLive, liveTerm))
	score := func(posting *bleve.TermFieldDoc, df uint64) float64 {
		return fulltext.TitleBoost * bm25(float64(posting.Freq), posting.Norm, usualTitleWords, float64(df), total)
	}
	return s.matchClauses(candidates, s.clauses("", s.text.Words), fieldTitle, score, func(d *stored, phrase clause) bool {
		for title := s.analyzers.Terms("", d.Title); len(title) >= len(phrase); title = title[1:] {
			if slices.Equal(title[:len(phrase)], phrase) {
				return true
			}
		}
		return false
	})
}

// matchClauses keeps and scores the candidates whose field has every clause. The
// postings say which have the terms, and hasPhrase whether they are in order.
func (s *textSearch) matchClauses(candidates []match, clauses []clause, field string,
	score func(*bleve.TermFieldDoc, uint64) float64, hasPhrase func(*stored, clause) bool,
) []match {
	if len(clauses) == 0 {
		return nil
	}
	for _, term := range slices.Concat(clauses...) {
		if len(candidates) > 0 {
			candidates = intersect(candidates, s.documents.scored(field, term, score))
		}
	}
	phrases := slices.DeleteFunc(slices.Clone(clauses), func(c clause) bool { return len(c) == 1 })
	if len(phrases) == 0 {
		return candidates
	}
	return slices.DeleteFunc(candidates, func(m match) bool {
		d, _ := s.documents.live(s.documents.id(m))
		return slices.ContainsFunc(phrases, func(phrase clause) bool { return !hasPhrase(d, phrase) })
	})
}

// bm25 takes the field's length as Bleve's norm, one over its square root.
func bm25(count, norm, averageLength, df, total float64) float64 {
	idf := math.Log(1 + (total-df+0.5)/(df+0.5))
	length := 1 / (norm * norm)
	return idf * count / (count + bm25K1*(1-bm25B+bm25B*length/averageLength))
}
