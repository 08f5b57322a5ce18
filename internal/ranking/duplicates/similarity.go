package duplicates

import "math"

const (
	// figureWords is the most words that one replaced figure counts for, so
	// that a book with a new date on its cover is still a near-copy.
	figureWords = 50

	// In a text that differs in so many places, one replaced figure is an edit like the others.
	editedPlaces = 3

	// Similarities have four decimals.
	precision = 10_000
)

// maxEdits is how many of two texts' tokens may lack a partner before their alignment is given up.
// It is twice what the threshold allows, since that counts words, and one word may be many tokens.
func maxEdits(a, b int, threshold float64) int { return int(2 * (1 - threshold) * float64(a+b)) }

// similarity is the share of words that two texts have in common and in the same order, in the
// text where that is lower. If a smaller share of their figures has stayed, it is that.
// Only the same tokens give 1. Well below the threshold it may give 0.
func (l *aligner) similarity(a, b Text, threshold float64) float64 {
	if !l.align(a, b, maxEdits(len(a), len(b), threshold)) {
		return 0
	}
	share := min(keptShare(a, l.keptA), keptShare(b, l.keptB), l.figureShare())
	if share == 1 {
		return 1
	}
	return min(math.Round(share*precision), precision-1) / precision
}

// keptShare is the share of a text's words that are kept. A word of several tokens may be kept in part.
func keptShare(text Text, kept []bool) float64 {
	var words, lost float64
	for i := 0; i < len(text); words++ {
		var tokens, missing float64
		for ; i < len(text) && (tokens == 0 || text[i]&startsWord == 0); i++ {
			tokens++
			if !kept[i] {
				missing++
			}
		}
		lost += missing / tokens
	}
	return 1 - lost/words
}

// figureShare is the share of figures in whose place the other text has no other figure. Texts of one
// template differ in few words, but in many of their figures. An added one, such as a page number, does not count.
func (l *aligner) figureShare() float64 {
	replaced, changes := 0, 0
	for at := (place{}); at.a < len(l.a) && at.b < len(l.b); {
		next := place{nextKept(l.keptA, at.a), nextKept(l.keptB, at.b)}
		replaced += min(l.a[at.a:next.a].count(isFigure), l.b[at.b:next.b].count(isFigure))
		if next != at {
			changes++
		}
		at = place{next.a + 1, next.b + 1}
	}
	if replaced == 0 || replaced == 1 && changes >= editedPlaces {
		return 1
	}
	words := max(l.a.count(startsWord), l.b.count(startsWord))
	figures := max(l.a.count(isFigure), l.b.count(isFigure), words/figureWords)
	return 1 - float64(replaced)/float64(figures)
}

func nextKept(kept []bool, i int) int {
	for i < len(kept) && !kept[i] {
		i++
	}
	return i
}
