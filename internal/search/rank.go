package search

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/termflow/termflow/pkg/nlp"
)

// Norm is the Euclidean length of the keywords' scores.
func (k *Keywords) Norm() float64 {
	var sum float64
	for _, keyword := range k.Keywords {
		sum += keyword.Score * keyword.Score
	}
	return math.Sqrt(sum)
}

// Find returns the keyword with the term.
func (k *Keywords) Find(term string) (Keyword, bool) {
	for _, keyword := range k.Keywords {
		if keyword.Term == term {
			return keyword, true
		}
	}
	return Keyword{}, false
}

// Hit presents the entry with a score and its best keywords.
func (k *Keywords) Hit(score float64) Hit {
	return Hit{Header: k.Header, Score: score, Keywords: append([]Keyword{}, k.Keywords[:min(HitKeywords, len(k.Keywords))]...)}
}

// newKeyword copies the strings, which would pin their whole vector.
func newKeyword(k nlp.Keyword) Keyword {
	return Keyword{Term: strings.Clone(k.Term), Word: strings.Clone(k.Word), Count: int64(k.Count), DF: k.DF, Score: k.Score}
}

// addKeywords gives the hit of each of a ranking's rows its published keywords.
func addKeywords[T any](ctx context.Context, index VectorReader, rows []T, hitOf func(*T) *Hit) error {
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = hitOf(&rows[i]).ID
	}
	published, err := index.Published(ctx, ids)
	for i, id := range ids {
		hitOf(&rows[i]).Keywords = cmp.Or(published[id], &Keywords{}).Hit(0).Keywords
	}
	return err
}

func compareHits(a, b *Hit) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.ID, b.ID))
}
