// Package standout finds the terms that set a group of documents apart from the rest,
// and the stretches of a timeline in which some do.
package standout

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Sizes counts the documents of a group, and of the whole that it is part of.
type Sizes struct {
	Documents int64 `json:"documents"`
	Corpus    int64 `json:"corpus"`
}

// Term is a word or a phrase, with the documents that hold it in a group and in the whole.
type Term struct {
	Term      string  `json:"term"`
	Word      string  `json:"word"`
	Documents int64   `json:"documents"`
	Corpus    int64   `json:"corpus"`
	Score     float64 `json:"score"`
	// Uses is its occurrences in the group, if they are known. They order equal scores.
	Uses int64 `json:"-"`
}

// MinDocuments is how many of a group's documents must hold a term. One is
// no pattern, unless it is all there is.
func (s Sizes) MinDocuments() int64 { return min(2, max(1, s.Documents)) }

// Score is the root of a term's evidence times the cube of its excess, or 0 if it is no commoner in the group
// than in the rest. Evidence alone would favor "said", of which a slight excess is certain, and excess alone a word of two documents.
func (s Sizes) Score(t Term) float64 {
	excess := s.excess(t)
	if excess <= 0 || t.Documents < s.MinDocuments() {
		return 0
	}
	return math.Sqrt(s.Evidence(t)) * excess * excess * excess
}

// excess is the share of the group's holders that the rest's rate leaves unexplained. One more
// holder is taken as explained, which weighs little on many and much on few.
func (s Sizes) excess(t Term) float64 {
	if !s.possible(t) {
		return 0
	}
	expected := float64(t.Corpus-t.Documents) * float64(s.Documents) / float64(s.Corpus-s.Documents)
	return (float64(t.Documents) - expected) / float64(t.Documents+1)
}

// possible reports whether there is a rest, and the counts fit together. Those of a changing corpus may not.
func (s Sizes) possible(t Term) bool {
	rest, outside := s.Corpus-s.Documents, t.Corpus-t.Documents
	return rest > 0 && t.Documents <= s.Documents && 0 <= outside && outside <= rest
}

// Evidence is Dunning's log-likelihood ratio G²: how much better two rates explain a term's holders than one.
func (s Sizes) Evidence(t Term) float64 {
	apart := logLikelihood(t.Documents, s.Documents) + logLikelihood(t.Corpus-t.Documents, s.Corpus-s.Documents)
	return max(0, 2*(apart-logLikelihood(t.Corpus, s.Corpus)))
}

// logLikelihood is that of k holders among n documents, at the rate k/n.
func logLikelihood(k, n int64) float64 {
	if k <= 0 || k >= n {
		return 0
	}
	rate := float64(k) / float64(n)
	// The conversions forbid a fused add, which only some processors have.
	return float64(float64(k)*math.Log(rate)) + float64(float64(n-k)*math.Log1p(-rate))
}

// Rank scores the terms and returns the best of those that stand out. A term gives way
// to a longer phrase that accounts for it, as "jones" does to "dow jones", and a phrase to a better one that it nearly repeats.
func (s Sizes) Rank(terms []Term, limit int) []Term {
	scored := []Term{}
	for _, term := range terms {
		term.Score = s.Score(term)
		if term.Score > 0 {
			scored = append(scored, term)
		}
	}
	slices.SortFunc(scored, func(a, b Term) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Uses, a.Uses), strings.Compare(a.Term, b.Term))
	})
	rivals := scored[:min(len(scored), rivalsPerPlace*limit)]
	ranked := []Term{}
	for _, term := range rivals {
		if len(ranked) < limit && !slices.ContainsFunc(rivals, term.isPartOf) && !slices.ContainsFunc(ranked, term.repeats) {
			ranked = append(ranked, term)
		}
	}
	return ranked
}

const (
	rivalsPerPlace = 4
	// A phrase accounts for a part of it if it has this share of the part's documents and of its score.
	accountingShare = 0.7
)

func (t Term) isPartOf(phrase Term) bool {
	return len(phrase.Term) > len(t.Term) &&
		float64(phrase.Documents) >= accountingShare*float64(t.Documents) && phrase.Score >= accountingShare*t.Score &&
		holds(phrase.Term, t.Term)
}

// repeats reports whether one of two phrases is within the other.
func (t Term) repeats(other Term) bool {
	return strings.Contains(t.Term, " ") && strings.Contains(other.Term, " ") && (holds(t.Term, other.Term) || holds(other.Term, t.Term))
}

func holds(phrase, words string) bool { return strings.Contains(" "+phrase+" ", " "+words+" ") }
