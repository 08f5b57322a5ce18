package embedded

import (
	"math"
	"slices"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search/find"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// BM25's parameters, as Elasticsearch sets them.
const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// part is one of the three parts of a document that are searched.
type part struct {
	number int
	field  string
	// usualWords stands in for an average length that is not worth keeping. The text's is kept.
	usualWords float64
	of         func(*stored) string
}

var (
	textPart  = &part{field: fieldText, of: func(s *stored) string { return s.text }}
	titlePart = &part{number: 1, field: fieldTitleTerms, usualWords: 6, of: func(s *stored) string { return s.Title }}
	pathPart  = &part{number: 2, field: fieldPathTerms, usualWords: 5, of: func(s *stored) string { return s.Path }}

	everyPart = []*part{textPart, titlePart, pathPart}
	partsOf   = map[find.Parts][]*part{find.Everywhere: everyPart, find.InTitle: {titlePart}, find.InText: {textPart}}
)

// words finds a clause in each language by that language's stems.
func (e *evaluator) words(node find.Words, within scope) []match {
	if node.Mode != fulltext.AnyForm {
		if words := e.analyzers.Sequence("", node.Text); len(words) == 1 {
			return scaled(keep(e.bySpelling(node, words[0].Spelling), within), node.Weight)
		}
	}
	lists := make([][]match, len(node.Languages))
	for i, language := range node.Languages {
		lists[i] = e.remembered(language, node, within)
	}
	return scaled(unionOf(lists), node.Weight)
}

// wordKey is all that decides the matches of a word.
type wordKey struct {
	fulltext.Clause
	language    string
	parts       find.Parts
	titleWeight float64
}

// remembered is wordsIn, worked out once for a word that is counted, ranked and ranked again.
func (e *evaluator) remembered(language string, node find.Words, within scope) []match {
	key := wordKey{node.Clause, language, node.Parts, node.TitleWeight}
	if matches, known := e.matches[key]; known {
		return keep(slices.Clone(matches), within)
	}
	matches := e.wordsIn(language, node, e.inLanguage(language, within))
	if within == nil {
		e.matches[key] = slices.Clone(matches)
	}
	return matches
}

func (e *evaluator) wordsIn(language string, node find.Words, within scope) []match {
	if within != nil && within.IsEmpty() {
		return nil
	}
	var best, sum []match
	lookups := e.analyzers.Lookups(language, node.Text)
	for _, p := range partsOf[node.Parts] {
		field := p.field
		if e.outdated {
			field, lookups = e.outdatedLookups(p, language, node.Text)
		}
		matches := e.withEvery(lookups, field, p, within)
		if len(lookups) > 1 || node.Mode == fulltext.AsSpelt {
			matches = slices.DeleteFunc(matches, func(m match) bool { return !e.phrase(node.Text).isIn(m, p, node.Mode) })
		}
		if p == titlePart {
			matches = scaled(matches, node.TitleWeight)
		}
		best, sum = merge(best, matches, math.Max), union(sum, matches)
	}
	for i := range sum {
		sum[i].score = find.Blend(best[i].score, sum[i].score)
	}
	return sum
}

// outdatedLookups follows an index of format 1, which keeps accents and dotted words, and does not stem titles.
func (e *evaluator) outdatedLookups(p *part, language, text string) (field string, lookups [][]string) {
	field = p.field
	if p == titlePart {
		field, language = fieldTitle, ""
	}
	for _, term := range e.analyzers.Terms(language, text) {
		lookups = append(lookups, []string{term})
	}
	return field, lookups
}

// withEvery returns the entries whose field has one term of each lookup, scored by BM25.
func (e *evaluator) withEvery(lookups [][]string, field string, p *part, within scope) (matches []match) {
	for i, terms := range lookups {
		var either []match
		for _, term := range terms {
			postings := e.termPostings(field, term)
			if len(postings) == 0 {
				continue
			}
			// Few titles have a word, however common it is.
			df := max(len(postings), len(e.termPostings(fieldText, term)))
			either = merge(either, e.bm25(postings, df, p, within), math.Max)
		}
		if i > 0 {
			either = intersect(matches, either)
		}
		matches = either
		if len(matches) == 0 {
			break
		}
	}
	return matches
}

// posting is how often an entry's field has a term, and how long that field is.
type posting struct {
	number        uint32
	count, length float64
	spelt         bool
}

func (v *view) readPostings(field, term string) (postings []posting) {
	v.visit(field, term, true, func(p *bleve.TermFieldDoc, total uint64) {
		if postings == nil {
			postings = make([]posting, 0, total)
		}
		count, spelt := frequencyCount(p.Freq)
		// Bleve's norm is one over the square root of the length.
		postings = append(postings, posting{uint32(p.ID.Value()), float64(max(count, 1)), 1 / (p.Norm * p.Norm), spelt})
	})
	return postings
}

func (e *evaluator) termPostings(field, term string) []posting {
	postings, known := e.terms[[2]string{field, term}]
	if !known {
		postings = e.readPostings(field, term)
		e.terms[[2]string{field, term}] = postings
	}
	return postings
}

func (e *evaluator) bm25(postings []posting, df int, p *part, within scope) []match {
	documents, usualWords := e.averages()
	b := bm25B
	if p != textPart {
		usualWords, b = p.usualWords, find.NameLengthEffect
	}
	weight := find.IDF(documents, float64(df))
	matches := make([]match, 0, len(postings))
	for _, posting := range postings {
		if within == nil || within.Contains(posting.number) {
			count, length := posting.count, posting.length
			matches = append(matches, match{uint64(posting.number), weight * count / (count + bm25K1*(1-b+b*length/usualWords))})
		}
	}
	return matches
}

// averages returns the number of live documents, and of the words in each.
func (e *evaluator) averages() (documents, words float64) {
	if e.documents == 0 {
		e.documents = float64(max(1, e.count(fieldLive, liveTerm)))
		e.usualWords = max(1, float64(e.totals().words)/e.documents)
	}
	return e.documents, e.usualWords
}

// bySpelling finds one word as it is spelt, or all that start so, which score as if they were one.
func (e *evaluator) bySpelling(node find.Words, spelling string) []match {
	in := func(field string) []string {
		if node.Mode == fulltext.AsPrefix {
			return e.termsUnder(field, spelling)
		}
		return []string{spelling}
	}
	var inTitle []posting
	for _, term := range in(fieldTitle) {
		inTitle = append(inTitle, e.readPostings(fieldTitle, term)...)
	}
	anywhere := addUp(inTitle)
	if node.Parts != find.InTitle {
		anywhere = e.spelt(in(fieldText), in(fieldSpellings))
	}
	best := scaled(e.bm25(addUp(inTitle), len(anywhere), titlePart, nil), node.TitleWeight)
	if node.Parts == find.InTitle {
		return best
	}
	return merge(best, e.bm25(anywhere, len(anywhere), textPart, nil), func(a, b float64) float64 { return find.Blend(max(a, b), a+b) })
}

// spelt returns the documents that spell a word as one of the terms, or have one of the other spellings.
func (e *evaluator) spelt(terms, spellings []string) []posting {
	var postings []posting
	for _, term := range terms {
		postings = append(postings, slices.DeleteFunc(e.readPostings(fieldText, term), func(p posting) bool { return !p.spelt })...)
	}
	for _, spelling := range spellings {
		postings = append(postings, e.readPostings(fieldSpellings, spelling)...)
	}
	return addUp(postings)
}

// addUp makes one posting of each entry's, in order.
func addUp(postings []posting) (sums []posting) {
	slices.SortFunc(postings, func(a, b posting) int { return int(a.number) - int(b.number) })
	for _, p := range postings {
		if last := len(sums) - 1; last >= 0 && sums[last].number == p.number {
			sums[last].count += p.count
		} else {
			sums = append(sums, p)
		}
	}
	return sums
}
