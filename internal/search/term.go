package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/pkg/nlp"
)

// NormedDepth is how many of a term's documents are scored under a formula with a norm.
// That depends on every df, so no index can rank by it. Those with the largest share of the term are taken.
const NormedDepth = 2000

// TermQuery asks where a term or phrase (as stems) scores highest.
type TermQuery struct {
	Term    string
	Formula nlp.Formula
	Corpus  scoring.Frequencies
	Limit   int // 0 means DefaultLimit
}

// PhraseReadings returns the phrases of several terms that typed words may stand for: all the words,
// since the "us" of "us dollar" only looks like a stop word, and then those from the first that counts
// to the last, as in "the Bank of England".
func PhraseReadings(tokens []nlp.Token) []string {
	var terms, readings []string
	first, end := len(tokens), 0
	for i, token := range tokens {
		terms = append(terms, token.Term)
		if token.Kind == nlp.Content {
			first, end = min(first, i), i+1
		}
	}
	for _, reading := range [][]string{terms, terms[min(first, end):end]} {
		if len(reading) > 1 {
			readings = append(readings, strings.Join(reading, " "))
		}
	}
	return slices.Compact(readings)
}

// TermRanking is the answer to a TermQuery, and what it leaves out.
type TermRanking struct {
	TermResults

	// KeywordsOnly means that the epoch has no vectors, so only published scores count.
	KeywordsOnly bool
	// Partial means that only NormedDepth of the documents were scored.
	Partial bool
}

// RankByTerm ranks the documents that hold a term by its exact score there,
// whether or not it is among their published keywords.
func RankByTerm(ctx context.Context, index VectorReader, q TermQuery) (TermRanking, error) {
	limit, limitErr := NormalizeLimit(q.Limit)
	scorer, formulaErr := q.Formula.Scorer()
	if err := cmp.Or(limitErr, formulaErr); err != nil || q.Term == "" {
		return TermRanking{}, err
	}
	nomination := q.nomination(limit)
	nominees, err := index.Nominate(ctx, nomination)
	if err != nil {
		return TermRanking{}, err
	}
	var scored map[string]TermHit
	if nominees.KeywordsOnly {
		scored, err = q.publishedScores(ctx, index, nominees.IDs)
	} else {
		scored, err = q.exactScores(ctx, index, nominees.IDs, scorer)
	}
	if err != nil {
		return TermRanking{}, err
	}
	hits := []TermHit{}
	for _, id := range nominees.IDs {
		if hit, found := scored[id]; found {
			hits = append(hits, hit)
		}
	}
	// Stable, since the nominees' order by tf and id is the best there is if an idf of 0 levels the scores.
	slices.SortStableFunc(hits, func(a, b TermHit) int { return cmp.Compare(b.Score, a.Score) })
	hits = hits[:min(limit, len(hits))]
	ranking := TermRanking{
		TermResults:  TermResults{Total: nominees.Total, Hits: hits},
		KeywordsOnly: nominees.KeywordsOnly,
		Partial:      nomination.Divisor == ByLength && nominees.Total > NormedDepth,
	}
	return ranking, addKeywords(ctx, index, hits, func(hit *TermHit) *Hit { return &hit.Hit })
}

// nomination orders by tf or by weight, since the idf is the same in every document. Its
// limit leaves room for the engine's rounding.
func (q TermQuery) nomination(limit int) Nomination {
	n := Nomination{Unit: frequency.UnitOf(q.Term), Terms: []WeightedTerm{{Term: q.Term, Weight: 1}}, Limit: limit + limit/2 + 5}
	switch {
	case q.Formula.Norm == "l2":
		n.Divisor, n.Limit = ByLength, NormedDepth
	case n.Unit == frequency.Terms && cmp.Or(q.Formula.TF, "max") == "max":
		n.Divisor = ByMaxCount
	}
	return n
}

func (q TermQuery) exactScores(ctx context.Context, index VectorReader, ids []string, scorer nlp.Scorer) (map[string]TermHit, error) {
	hits, unit := map[string]TermHit{}, frequency.UnitOf(q.Term)
	return hits, index.Vectors(ctx, ids, func(v *Vector) error {
		if keyword, held := scoring.One(scorer, q.Term, v.Of(unit), q.Corpus); held {
			hits[v.ID] = TermHit{Hit: Hit{Header: v.Header, Score: keyword.Score}, Keyword: newKeyword(keyword)}
		}
		return nil
	})
}

func (q TermQuery) publishedScores(ctx context.Context, index VectorReader, ids []string) (map[string]TermHit, error) {
	published, err := index.Published(ctx, ids)
	hits := map[string]TermHit{}
	for id, entry := range published {
		if keyword, held := entry.Find(q.Term); held {
			hits[id] = TermHit{Hit: entry.Hit(keyword.Score), Keyword: keyword}
		}
	}
	return hits, err
}
