package duplicates

import (
	"cmp"
	"math"
	"slices"
)

// These keep the work for one text constant, however many share its template.
const (
	leadersPerShingle = 8
	maxGlances        = 32 // at sketches
	maxCandidates     = 4  // to align
)

// document is what stays in memory of a text and its exact copies.
type document struct {
	numbers []int32 // of those texts
	tokens  int
	// sampled is the size of its sketch, which newIndex cuts down to the shingles that others have too, as their numbers.
	sampled int
	sketch  []uint32
	// typicality is highest for the text of which others are variants, since each variant loses some of what they share.
	typicality float64
}

// index finds, for a document, the leaders of the groups that it may belong to.
type index struct {
	documents []document
	// The leaders that have a shingle are in leaders, from starts[shingle] on. There is a cell for each holder,
	// and those that no leader has taken are -1.
	starts, leaders []int32

	votes []tally // of the latest vote, by document
	voted []int32 // those that got any
}

type tally struct {
	shingles int32
	weight   float32
}

func newIndex(documents []document) *index {
	x := &index{documents: documents, starts: []int32{0}, votes: make([]tally, len(documents))}
	holdings := takeHoldings(documents)
	for len(holdings) > 0 {
		holders := 1
		for holders < len(holdings) && holdings[holders]>>32 == holdings[0]>>32 {
			holders++
		}
		if holders > 1 {
			x.addShingle(holdings[:holders])
		}
		holdings = holdings[holders:]
	}
	x.leaders = slices.Repeat([]int32{-1}, int(x.starts[len(x.starts)-1]))
	return x
}

// takeHoldings empties the sketches into one ordered list of shingle<<32 | document.
func takeHoldings(documents []document) []uint64 {
	total := 0
	for i := range documents {
		total += documents[i].sampled
	}
	holdings := make([]uint64, 0, total)
	for i := range documents {
		for _, shingle := range documents[i].sketch {
			holdings = append(holdings, uint64(shingle)<<32|uint64(i))
		}
		documents[i].sketch = documents[i].sketch[:0]
	}
	slices.Sort(holdings)
	return holdings
}

func (x *index) addShingle(holdings []uint64) {
	shingle, commonness := len(x.starts)-1, math.Log(float64(len(holdings)))
	x.starts = append(x.starts, x.starts[shingle]+int32(len(holdings)))
	for _, holding := range holdings {
		d := &x.documents[uint32(holding)]
		d.sketch = append(d.sketch, uint32(shingle))
		d.typicality += commonness / float64(d.sampled)
	}
}

// cells returns the places for a shingle's leaders, and how many documents have it.
func (x *index) cells(shingle uint32) (cells []int32, holders int) {
	cells = x.leaders[x.starts[shingle]:x.starts[shingle+1]]
	return cells[:min(len(cells), leadersPerShingle)], len(cells)
}

// addLeader lists a document under those of its shingles that have room, which the rare ones do.
func (x *index) addLeader(number int32) {
	for _, shingle := range x.documents[number].sketch {
		cells, _ := x.cells(shingle)
		if free := slices.Index(cells, -1); free >= 0 {
			cells[free] = number
		}
	}
}

// candidates returns the few leaders that are worth aligning with a document, likeliest first.
func (x *index) candidates(d *document, threshold float64) (likely []int32) {
	ranked := x.rankLeaders(d, fewestShared(d.sampled, threshold))
	for _, leader := range ranked[:min(len(ranked), maxGlances)] {
		if len(likely) < maxCandidates && mayReach(d, &x.documents[leader], threshold) {
			likely = append(likely, leader)
		}
	}
	return likely
}

// rankLeaders orders those that may share enough shingles with a document by their votes.
func (x *index) rankLeaders(d *document, fewest int) (ranked []int32) {
	crowded := x.vote(d)
	for _, leader := range x.voted {
		if int(x.votes[leader].shingles)+crowded >= fewest {
			ranked = append(ranked, leader)
		}
	}
	slices.SortFunc(ranked, func(a, b int32) int {
		return cmp.Or(cmp.Compare(x.votes[b].weight, x.votes[a].weight), cmp.Compare(a, b))
	})
	return ranked
}

// vote lets each of a document's shingles vote for its leaders, the rarer the louder.
// It counts the shingles that may have more leaders than they list.
func (x *index) vote(d *document) (crowded int) {
	for _, leader := range x.voted {
		x.votes[leader] = tally{}
	}
	x.voted = x.voted[:0]
	for _, shingle := range d.sketch {
		cells, holders := x.cells(shingle)
		if free := slices.Index(cells, -1); free >= 0 {
			cells = cells[:free]
		} else {
			crowded++
		}
		for _, leader := range cells {
			votes := &x.votes[leader]
			if votes.shingles == 0 {
				x.voted = append(x.voted, leader)
			}
			votes.shingles++
			votes.weight += 1 / float32(holders)
		}
	}
	return crowded
}

// fewestShared is how many of a sketch's shingles a copy must have. At the threshold, its
// cube of them is expected to survive, and a third of that leaves room for bad luck.
func fewestShared(sampled int, threshold float64) int {
	return int(math.Ceil(threshold * threshold * threshold / 3 * float64(sampled)))
}

// mayReach rules out a pair by its lengths and sketches.
func mayReach(a, b *document, threshold float64) bool {
	return max(a.tokens-b.tokens, b.tokens-a.tokens) <= maxEdits(a.tokens, b.tokens, threshold) &&
		overlap(a.sketch, b.sketch) >= fewestShared(max(a.sampled, b.sampled), threshold)
}
