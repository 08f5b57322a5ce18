// Package cosine measures how alike two documents are, by the angle between
// their whole TF-IDF vectors.
package cosine

import (
	"cmp"
	"math"
	"slices"

	"github.com/termflow/termflow/pkg/nlp"
)

// The weights do not follow the corpus's formula, which picks keywords. Under
// that, one rare and repeated name would decide what a document is like.
var formula, _ = nlp.Formula{TF: "log", IDF: "smooth"}.Scorer()

// rarity is a root, so that a shared term adds its idf to a dot product once and not squared.
func rarity(n, df int64) float64 { return math.Sqrt(formula.IDF(n, df)) }

// Vector is a document's terms with their scores.
type Vector []nlp.Keyword

// Weigh scores a document's terms in a corpus of n, given the df of each.
func Weigh(terms []nlp.Term, dfs []int64, n int64) Vector {
	v := make(Vector, len(terms))
	for i, term := range terms {
		score := formula.TF(term.Count, 0) * rarity(n, dfs[i])
		v[i] = nlp.Keyword{Term: term.Term, Word: term.Word, Count: term.Count, DF: dfs[i], Score: score}
	}
	return v
}

func (v Vector) length() float64 {
	var squares float64
	for _, term := range v {
		squares += term.Score * term.Score
	}
	return math.Sqrt(squares)
}

// Leads returns the k terms by which to look for documents like this one. Each
// is scored by what one occurrence in another document adds to their dot product.
func (v Vector) Leads(n int64, k int) []nlp.Keyword {
	var leads []nlp.Keyword
	for _, term := range v {
		if term.DF > 1 {
			term.Score *= rarity(n, term.DF)
			leads = append(leads, term)
		}
	}
	// The rarest terms weigh most, but they may lead to nothing except a copy.
	promise := func(term nlp.Keyword) float64 { return term.Score * (1 - 1/float64(term.DF)) }
	slices.SortStableFunc(leads, func(a, b nlp.Keyword) int { return cmp.Compare(promise(b), promise(a)) })
	return leads[:min(k, len(leads))]
}

// Reference is a vector to compare many others with: its scores by term, scaled to length 1.
type Reference map[string]float64

// Reference prepares the vector for comparisons.
func (v Vector) Reference() Reference {
	r, length := make(Reference, len(v)), v.length()
	for _, term := range v {
		r[term.Term] = term.Score / length
	}
	return r
}

// Compare returns the cosine, and the other's terms that make it up, those that add most first.
func (r Reference) Compare(other Vector) (cosine float64, shared []nlp.Keyword) {
	var dot float64
	for _, term := range other {
		if product := term.Score * r[term.Term]; product > 0 {
			dot += product
			shared = append(shared, term)
		}
	}
	if dot == 0 {
		return 0, nil
	}
	slices.SortStableFunc(shared, func(a, b nlp.Keyword) int { return cmp.Compare(b.Score*r[b.Term], a.Score*r[a.Term]) })
	// Without the sums' rounding errors a copy scores exactly 1, and equal cosines tie.
	const precision = 1e11
	return math.Round(dot/other.length()*precision) / precision, shared
}
