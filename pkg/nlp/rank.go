package nlp

import (
	"cmp"
	"slices"
	"strings"
)

// Keyword is a scored term or phrase.
type Keyword struct {
	Term, Word string
	Count      int
	DF         int64
	Score      float64
	// Weight is a phrase's [Term.Weight].
	Weight float64 `json:",omitempty"`
}

// Compare orders keywords best first: by score, then count, both descending, then by term.
func (k Keyword) Compare(other Keyword) int {
	switch {
	case k.Score != other.Score:
		return cmp.Compare(other.Score, k.Score)
	case k.Count != other.Count:
		return cmp.Compare(other.Count, k.Count)
	default:
		return strings.Compare(k.Term, other.Term)
	}
}

// Keywords scores all the terms of one document in a corpus of n, and returns the best k in order,
// or all of them if k is 0. df is asked once for each term, in order, how many documents contain it.
// A phrase with a weight scores that times [PhraseIDF], and takes only its norm from the formula.
func (s Scorer) Keywords(terms []Term, n int64, df func(term string) int64, k int) []Keyword {
	dfs := make([]int64, len(terms))
	for i := range terms {
		dfs[i] = df(terms[i].Term)
	}
	best, _ := s.Rank(terms, n, dfs, k)
	return best
}

// Rank is [Scorer.Keywords] for a caller that has each term's df at hand, in the order of the terms.
// It also returns the norm that the scores were divided by.
func (s Scorer) Rank(terms []Term, n int64, dfs []int64, k int) (best []Keyword, norm float64) {
	if k <= 0 || k > len(terms) {
		k = len(terms)
	}
	maxCount := MaxCount(terms)
	order := func(a, b scoredTerm) int {
		if a.score != b.score { // which spares most comparisons the look at the terms
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(cmp.Compare(terms[b.index].Count, terms[a.index].Count), strings.Compare(terms[a.index].Term, terms[b.index].Term))
	}
	// Candidates gather until there are 2k, then the worse half goes and sets the bar for the rest.
	candidates := make([]scoredTerm, 0, 64)
	var bar, sumOfSquares float64
	for i := range terms {
		var score float64
		if term := &terms[i]; term.Weight > 0 {
			score = term.Weight * PhraseIDF(n, dfs[i])
		} else {
			score = s.TF(term.Count, maxCount) * s.IDF(n, dfs[i])
		}
		sumOfSquares += float64(score * score) // The conversion forbids a fused add, which only some processors have.
		if score < bar {
			continue
		}
		if len(candidates) == 2*k {
			slices.SortFunc(candidates, order)
			candidates, bar = candidates[:k], candidates[k-1].score
		}
		candidates = append(candidates, scoredTerm{score, i})
	}
	slices.SortFunc(candidates, order)
	best = make([]Keyword, k)
	for i, c := range candidates[:k] {
		term := &terms[c.index]
		best[i] = Keyword{Term: term.Term, Word: term.Word, Count: term.Count, DF: dfs[c.index], Score: c.score, Weight: term.Weight}
	}
	norm = s.Norm(sumOfSquares)
	if norm != 1 {
		for i := range best {
			best[i].Score /= norm
		}
		slices.SortFunc(best, Keyword.Compare) // Rounding may have made two scores equal.
	}
	return best, norm
}

// scoredTerm is a term's score and its index. A Keyword is four times as much to sort.
type scoredTerm struct {
	score float64
	index int
}

// MaxCount returns how often the commonest of the terms occurs.
func MaxCount(terms []Term) int {
	largest := 0
	for i := range terms {
		largest = max(largest, terms[i].Count)
	}
	return largest
}

// DistinctPhrases returns the first k of ranked, or all if k is 0, leaving out each phrase that
// shares two neighbouring words with one already taken: "page cache size" after "page cache".
// It also leaves out a single word that occurs only in such a phrase, if that occurs more than once.
// ranked is all of a document's phrases, best first, as [Scorer.Keywords] returns them for k = 0.
func DistinctPhrases(ranked []Keyword, k int) []Keyword {
	var distinct []Keyword
	distinct = slices.Grow(distinct, min(max(k, 0), len(ranked)))
	pairs := make([][2]string, 0, maxKatakanaTerms)
	taken := make(map[[2]string]bool, 2*cap(distinct))
	for _, phrase := range ranked {
		pairs = appendPairs(pairs[:0], phrase)
		repeats := slices.ContainsFunc(pairs, func(pair [2]string) bool { return taken[pair] })
		if repeats || len(pairs) == 0 && phrase.Weight > 0 && occursOnlyIn(distinct, phrase) {
			continue
		}
		for _, pair := range pairs {
			taken[pair] = true
		}
		distinct = append(distinct, phrase)
		if len(distinct) == k {
			break
		}
	}
	return distinct
}

func occursOnlyIn(phrases []Keyword, word Keyword) bool {
	for i := range phrases {
		if phrases[i].Count < max(word.Count, 2) {
			continue
		}
		for part := range strings.SplitSeq(phrases[i].Term, " ") {
			if part == word.Term {
				return true
			}
		}
	}
	return false
}

// appendPairs appends each two neighbouring words of a phrase, in byte order. It passes over an inner
// "of", or the Bank of England would hide the Bank of Japan. A phrase without a weight has none.
func appendPairs(pairs [][2]string, phrase Keyword) [][2]string {
	previous, rest, more := strings.Cut(phrase.Term, " ")
	for more {
		var word string
		word, rest, more = strings.Cut(rest, " ")
		if more && phrase.Weight > 0 && isLinkWord(word) {
			continue
		}
		pairs = append(pairs, [2]string{min(previous, word), max(previous, word)})
		previous = word
	}
	return pairs
}
