package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// TermQuery asks about a word as a person writes it, or about a term as the
// corpus holds it. Stemming a term again could give another.
type TermQuery struct {
	Word, Term string
	// Language lists whose stemmers to try; by default the corpus's own are.
	Language string
	Limit    int
}

// Term is how common a term is, and where it matters most.
type Term struct {
	Word string `json:"word"`
	Term string `json:"term"`
	// Language is whose rules made the term of the word.
	Language string  `json:"language,omitempty"`
	DF       int64   `json:"df"`
	N        int64   `json:"n"`
	IDF      float64 `json:"idf"`
	Formula  Formula `json:"formula"`

	search.TermResults

	// Note says what the answer leaves out, and why.
	Note string `json:"note,omitempty"`
}

// Term looks a word up. Its df and idf are live, and need no index.
func (e *Explorer) Term(ctx context.Context, query TermQuery) (answer Term, err error) {
	if query, err = query.normalize(); err != nil {
		return answer, err
	}
	answer, err = withEpoch(ctx, e, func(ctx context.Context, active *epoch) (Term, error) {
		term, err := e.identify(ctx, active, query)
		if err == nil {
			e.listDocuments(ctx, active, &term, query.Limit)
		}
		return term, cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return answer, err
	}
	answer.Hits = listed(answer.Hits)
	for i := range answer.Hits {
		complete(&answer.Hits[i].Hit)
	}
	answer.Word = cmp.Or(query.Word, commonestWord(answer.Hits), answer.Term)
	return answer, nil
}

func (e *Explorer) identify(ctx context.Context, active *epoch, query TermQuery) (Term, error) {
	if query.Term != "" {
		return active.measure(query.Term), nil
	}
	languages, err := e.languages(ctx, active, query)
	if err != nil {
		return Term{}, err
	}
	return active.stem(query.Word, languages)
}

// listDocuments adds where the term scores highest, or else a note that says why not.
func (e *Explorer) listDocuments(ctx context.Context, active *epoch, term *Term, limit int) {
	var ranking search.TermRanking
	index, err := e.index(ctx)
	if err == nil {
		query := search.TermQuery{Term: term.Term, Formula: scoring.Formula(active.Analysis), Corpus: liveFrequencies{active}, Limit: limit}
		ranking, err = search.RankByTerm(ctx, index, query)
	}
	switch {
	case err != nil:
		term.addNote("Documents are not listed: " + err.Error() + ".")
		return
	case ranking.KeywordsOnly:
		term.addNote("Until the upgrade has replaced the index, only documents that have it among their published keywords are listed.")
	case ranking.Partial:
		term.addNote(fmt.Sprintf("With --norm l2, only the %s documents in which it has the largest share of the counts were scored.",
			display.Count(search.NormedDepth)))
	}
	term.TermResults = ranking.TermResults
}

func (t *Term) addNote(sentence string) { t.Note = strings.TrimSpace(t.Note + " " + sentence) }

// liveFrequencies locks an epoch's frequencies for one look-up at a time, and so never while the index is asked.
type liveFrequencies struct{ *epoch }

func (l liveFrequencies) Size() (n int64) {
	l.frequencies.View(func(corpus frequency.View) { n = corpus.Size() })
	return n
}

func (l liveFrequencies) AppendDFs(dfs []int64, unit frequency.Unit, terms []nlp.Term) []int64 {
	l.frequencies.View(func(corpus frequency.View) { dfs = corpus.AppendDFs(dfs, unit, terms) })
	return dfs
}

func (q TermQuery) normalize() (TermQuery, error) {
	var limitErr, languageErr error
	q.Limit, limitErr = search.NormalizeLimit(q.Limit)
	_, languageErr = parseLanguages(q.Language)
	q.Word, q.Term = strings.TrimSpace(strings.ToValidUTF8(q.Word, " ")), strings.ToValidUTF8(q.Term, " ")
	switch {
	case (q.Word == "") == (q.Term == ""):
		return q, search.BadQuery("give a word to look up, or else its term")
	case len(q.Word)+len(q.Term) > nlp.MaxTermBytes:
		return q, search.BadQuery("no term is longer than %d bytes; give one word or phrase", nlp.MaxTermBytes)
	}
	return q, cmp.Or(limitErr, languageErr)
}

func commonestWord(hits []search.TermHit) string {
	counts, best := map[string]int{}, ""
	for _, hit := range hits {
		word := hit.Keyword.Word
		counts[word]++
		if counts[word] > counts[best] {
			best = word
		}
	}
	return best
}

// languages lists whose rules to try on a word, which is too short for its own
// language to be told: those that are listed, or the corpus's, commonest first.
func (e *Explorer) languages(ctx context.Context, active *epoch, query TermQuery) ([]string, error) {
	if listed := settings.Languages(active.Analysis, search.Choices(query.Language)...); len(listed) > 0 {
		return listed, nil
	}
	if active.Analysis.GetLanguage() == "none" {
		return []string{""}, nil
	}
	counts, err := e.Counts(ctx)
	documents := counts.Languages
	if err != nil || len(documents) == 0 {
		if documents, err = active.sampleLanguages(ctx); err != nil {
			return nil, err
		}
	}
	languages := slices.SortedFunc(maps.Keys(documents), func(a, b string) int {
		return cmp.Or(cmp.Compare(documents[b], documents[a]), cmp.Compare(a, b))
	})
	return append(languages, nlp.DetectLanguage([]byte(query.Word))), nil
}

// stem takes the first reading of a word that some document holds, and failing
// that the first language's.
func (e *epoch) stem(word string, languages []string) (Term, error) {
	phrases, readings := e.read(word, languages)
	for i, language := range languages {
		for _, phrase := range phrases[i] {
			if term := e.measure(phrase); term.DF > 0 {
				term.Language = language
				return term, nil
			}
		}
	}
	for i, terms := range readings {
		if term := e.measure(strings.Join(terms, " ")); term.DF > 0 {
			term.Language = languages[i]
			if len(readings[0]) == 0 {
				term.Note = "It is a stop word in the corpus's main language (" + languages[0] + "), so only other documents count."
			}
			return term, nil
		}
	}
	if term := e.measure(word); term.DF > 0 {
		return term, nil // a term, copied from a list of keywords
	}
	switch terms := readings[0]; {
	case len(terms) == 0:
		return Term{}, search.BadQuery("%q is not counted, as stop words, numbers, single letters and symbols are not; try another word", word)
	case len(terms) > 1 && !e.Analysis.GetPhrases():
		return Term{}, search.BadQuery("%q is %d terms (%s); look up one at a time, or load the corpus with --phrases", word, len(terms), strings.Join(terms, ", "))
	}
	term := e.measure(readings[0][0])
	if len(readings[0]) > 1 {
		term = e.measure(phrases[0][len(phrases[0])-1])
		term.Note = "No document has it among its likeliest phrases; search for it in quotes to find every mention."
	}
	term.Language = languages[0]
	return term, nil
}

// read returns for each language the phrases that a word may stand for, and its terms that count.
func (e *epoch) read(word string, languages []string) (phrases, counted [][]string) {
	analyzer := e.analyzers.Take()
	defer e.analyzers.Give(analyzer)
	phrases, counted = make([][]string, len(languages)), make([][]string, len(languages))
	for i, language := range languages {
		tokens := slices.Collect(analyzer.Tokens([]byte(word), language))
		phrases[i] = search.PhraseReadings(tokens)
		for _, token := range tokens {
			if token.Kind == nlp.Content {
				counted[i] = append(counted[i], strings.Clone(token.Term))
			}
		}
	}
	return phrases, counted
}

func (e *epoch) measure(term string) Term {
	answer := Term{Term: term, Formula: e.formula()}
	e.frequencies.View(func(corpus frequency.View) {
		answer.N, answer.DF = corpus.Size(), corpus.DF(frequency.UnitOf(term), term)
	})
	answer.IDF = e.scorer.IDF(answer.N, answer.DF)
	if frequency.UnitOf(term) == frequency.Phrases && !e.Outdated() {
		answer.IDF, answer.Formula.IDFText = nlp.PhraseIDF(answer.N, answer.DF), nlp.DescribePhraseIDF()
	}
	return answer
}
