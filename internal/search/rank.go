package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// The engines hold scores at reduced precision. So they only nominate
// candidates, which are ranked here by the exact scores stored with them.

// maxSimilarityTerms bounds the clauses of a similarity query when a document's keywords
// are its whole vocabulary.
const maxSimilarityTerms = 100

// Candidates is how many entries to fetch for a ranking of limit.
func Candidates(limit int) int { return limit + limit/2 + 5 }

// Norm is the Euclidean length of the keywords' scores.
func (k *Keywords) Norm() float64 {
	var sum float64
	for _, keyword := range k.Keywords {
		sum += keyword.Score * keyword.Score
	}
	return math.Sqrt(sum)
}

// SimilarityTerms returns the keywords by which similar documents are looked for.
func (k *Keywords) SimilarityTerms() []Keyword {
	best := slices.Clone(k.Keywords[:min(maxSimilarityTerms, len(k.Keywords))])
	return slices.DeleteFunc(best, func(keyword Keyword) bool { return keyword.Score <= 0 })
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

// RankNeighbors orders the candidates by their cosine with k.
func (k *Keywords) RankNeighbors(candidates []*Keywords, limit int) []Neighbor {
	scores := make(map[string]float64, len(k.Keywords))
	for _, keyword := range k.Keywords {
		scores[keyword.Term] = keyword.Score
	}
	norm := k.Norm()
	neighbors := []Neighbor{}
	for _, candidate := range candidates {
		var dot float64
		var shared []Keyword
		for _, keyword := range candidate.Keywords {
			if product := keyword.Score * scores[keyword.Term]; product > 0 {
				dot += product
				shared = append(shared, keyword)
			}
		}
		if dot == 0 || candidate.ID == k.ID {
			continue
		}
		slices.SortStableFunc(shared, func(a, b Keyword) int {
			return cmp.Compare(b.Score*scores[b.Term], a.Score*scores[a.Term])
		})
		cosine := min(1, dot/(norm*candidate.Norm()))
		neighbors = append(neighbors, Neighbor{Hit: candidate.Hit(cosine), Shared: shared[:min(HitKeywords, len(shared))]})
	}
	slices.SortFunc(neighbors, func(a, b Neighbor) int { return compareHits(&a.Hit, &b.Hit) })
	return neighbors[:min(limit, len(neighbors))]
}

// RankByTerm orders the candidates by their score for term.
func RankByTerm(term string, candidates []*Keywords, limit int) []TermHit {
	hits := []TermHit{}
	for _, candidate := range candidates {
		if keyword, ok := candidate.Find(term); ok {
			hits = append(hits, TermHit{Hit: candidate.Hit(keyword.Score), Keyword: keyword})
		}
	}
	slices.SortFunc(hits, func(a, b TermHit) int { return compareHits(&a.Hit, &b.Hit) })
	return hits[:min(limit, len(hits))]
}

func compareHits(a, b *Hit) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.ID, b.ID))
}
