// Package standout finds the terms that set a group of documents apart from the rest.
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
}

// Score is above 0 if a term stands out.
func (s Sizes) Score(t Term) float64 {
	inside, outside := float64(t.Documents)+0.5, float64(t.Corpus-t.Documents)+0.5
	if t.Documents == 0 || s.Corpus <= s.Documents {
		return 0
	}
	ratio := math.Log(inside/float64(s.Documents+1)) - math.Log(outside/float64(s.Corpus-s.Documents+1))
	return float64(t.Documents) / float64(s.Documents) * (ratio - 2*math.Sqrt(1/inside+1/outside))
}

// Rank scores the terms and returns the best of those that stand out.
func (s Sizes) Rank(terms []Term, limit int) []Term {
	ranked := []Term{}
	for _, term := range terms {
		term.Score = s.Score(term)
		if term.Score > 0 {
			ranked = append(ranked, term)
		}
	}
	slices.SortFunc(ranked, func(a, b Term) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Term, b.Term))
	})
	return ranked[:min(limit, len(ranked))]
}
