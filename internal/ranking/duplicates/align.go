package duplicates

import (
	"slices"
	"sort"
)

const (
	// maxRoundEdits bounds the time and memory of Myers' algorithm, which grow with the square of the edits.
	maxRoundEdits = 1024

	// An anchor is a run of anchorTokens that each text has once. Only one run in anchorEvery is tried.
	anchorTokens = 5
	anchorEvery  = 16
)

// place is a position in each of two texts.
type place struct{ a, b int }

// aligner finds the tokens that two texts have in the same order. It reuses its memory.
type aligner struct {
	a, b         Text
	keptA, keptB []bool
	editsLeft    int
	// furthest holds a row for each number of edits d: how far into a they get on the diagonals -d, -d+2 … d.
	furthest []int32
}

// align marks the tokens in common, unless more than maxEdits of the two texts' are not.
func (l *aligner) align(a, b Text, maxEdits int) bool {
	l.a, l.b, l.editsLeft = a, b, maxEdits
	l.keptA, l.keptB = append(l.keptA[:0], make([]bool, len(a))...), append(l.keptB[:0], make([]bool, len(b))...)
	var stops []place
	if maxEdits > maxRoundEdits {
		stops = anchors(a, b)
	}
	var at place
	for _, stop := range append(stops, place{len(a), len(b)}) {
		for at.a < stop.a && at.b < stop.b && l.editsLeft >= 0 {
			at = l.round(at, stop)
		}
		l.editsLeft -= stop.a - at.a + stop.b - at.b
		at = stop
	}
	return l.editsLeft >= 0
}

// round is Myers' algorithm. If its edits do not reach the stop, it takes the path that got furthest.
func (l *aligner) round(from, stop place) (reached place) {
	a, b := l.a[from.a:stop.a], l.b[from.b:stop.b]
	l.furthest = l.furthest[:0]
	var best place
	edits := 0
	for d := 0; d <= min(maxRoundEdits, l.editsLeft+1) && best != (place{len(a), len(b)}); d++ {
		for i := range d + 1 {
			x, _ := l.afterEdit(d, i)
			y := x - (2*i - d)
			for x < len(a) && y < len(b) && spelling(a[x]) == spelling(b[y]) {
				x, y = x+1, y+1
			}
			l.furthest = append(l.furthest, int32(x))
			if x <= len(a) && y <= len(b) && x+y > best.a+best.b {
				best, edits = place{x, y}, d
			}
		}
	}
	l.editsLeft -= edits
	l.markPath(from, best, edits)
	return place{from.a + best.a, from.b + best.b}
}

// afterEdit returns where in a the d-th edit leaves the best path to a row's i-th diagonal, and that path's cell in the row before.
func (l *aligner) afterEdit(d, i int) (x, before int) {
	row := l.furthest[d*(d-1)/2:]
	switch {
	case d == 0:
		return 0, 0
	case i == 0 || i < d && row[i-1] < row[i]:
		return int(row[i]), i
	}
	return int(row[i-1]) + 1, i - 1
}

// markPath walks a round's path back from its end.
func (l *aligner) markPath(from, end place, edits int) {
	i := (end.a - end.b + edits) / 2
	for d := edits; d >= 0; d-- {
		start, before := l.afterEdit(d, i)
		for x := start; x < int(l.furthest[d*(d+1)/2+i]); x++ {
			l.keptA[from.a+x], l.keptB[from.b+x-(2*i-d)] = true, true
		}
		i = before
	}
}

// anchors cuts long texts into short stretches, as patience diff does. So the
// time is linear, and an added chapter of any length does not throw the rest off.
func anchors(a, b Text) []place {
	inB := uniqueRuns(b)
	var shared []place
	for run, i := range uniqueRuns(a) {
		j, found := inB[run]
		if found && i >= 0 && j >= 0 {
			shared = append(shared, place{i, j})
		}
	}
	slices.SortFunc(shared, func(p, q place) int { return p.a - q.a })
	return longestRising(shared)
}

// uniqueRuns gives the position of each run that is tried as an anchor, or -1 if it repeats.
func uniqueRuns(text Text) map[uint64]int {
	positions := map[uint64]int{}
	for i := range len(text) - anchorTokens + 1 {
		run := text[i : i+anchorTokens].hash()
		if run%anchorEvery != 0 {
			continue
		}
		_, repeats := positions[run]
		positions[run] = i
		if repeats {
			positions[run] = -1
		}
	}
	return positions
}

// longestRising keeps as many of the places, which rise in a, as can also rise in b.
func longestRising(places []place) []place {
	var ends []int // of the best sequence of each length
	before := make([]int, len(places))
	for i, p := range places {
		length := sort.Search(len(ends), func(n int) bool { return places[ends[n]].b >= p.b })
		if length > 0 {
			before[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, 0)
		}
		ends[length] = i
	}
	rising := make([]place, len(ends))
	for n := range slices.Backward(rising) {
		rising[n] = places[ends[n]]
		if n > 0 {
			ends[n-1] = before[ends[n]]
		}
	}
	return rising
}
