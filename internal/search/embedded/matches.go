package embedded

// match is an entry's number within a view, and its score so far. Lists of them are in order of number.
type match struct {
	number uint64
	score  float64
}

// intersect keeps the entries that are in both lists and adds their scores. It
// overwrites a.
func intersect(a, b []match) []match {
	both := a[:0]
	for _, m := range a {
		for len(b) > 0 && b[0].number < m.number {
			b = b[1:]
		}
		if len(b) > 0 && b[0].number == m.number {
			both = append(both, match{number: m.number, score: m.score + b[0].score})
		}
	}
	return both
}

// union keeps the entries that are in either list and adds their scores.
func union(a, b []match) []match {
	return merge(a, b, func(x, y float64) float64 { return x + y })
}

// unionOf joins any number of lists, in pairs, so that no entry is copied more often than it must be.
func unionOf(lists [][]match) []match {
	switch len(lists) {
	case 0:
		return nil
	case 1:
		return lists[0]
	}
	return union(unionOf(lists[:len(lists)/2]), unionOf(lists[len(lists)/2:]))
}

// merge keeps the entries that are in either list, and combines the scores of those in both.
func merge(a, b []match, combine func(x, y float64) float64) []match {
	either := make([]match, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].number < b[0].number:
			either, a = append(either, a[0]), a[1:]
		case a[0].number > b[0].number:
			either, b = append(either, b[0]), b[1:]
		default:
			either = append(either, match{number: a[0].number, score: combine(a[0].score, b[0].score)})
			a, b = a[1:], b[1:]
		}
	}
	return append(append(either, a...), b...)
}

// withScore gives every match the same score.
func withScore(matches []match, score float64) []match {
	for i := range matches {
		matches[i].score = score
	}
	return matches
}

func scaled(matches []match, factor float64) []match {
	for i := range matches {
		matches[i].score *= factor
	}
	return matches
}
