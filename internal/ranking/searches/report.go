package searches

import (
	"cmp"
	"slices"
	"strings"
)

// maxNext bounds a row's Next.
const maxNext = 5

// Counts describes some searches.
type Counts struct {
	Searches int64 `json:"searches"`
	// Clicked searches had a hit opened, and Empty ones had no hit.
	Clicked int64 `json:"clicked"`
	Empty   int64 `json:"empty"`
	// MeanRank is that of the opened hits, or 0 if there are none.
	MeanRank float64 `json:"mean_rank,omitempty"`
}

// Row is one query, as it was most often typed.
type Row struct {
	Query string `json:"query"`
	Counts
	// Next has the other queries that most often came straight after it in a session.
	Next []Next `json:"next"`
}

// Next counts the searches for a query that came straight after another.
type Next struct {
	Query    string `json:"query"`
	Searches int64  `json:"searches"`
	Clicked  int64  `json:"clicked"`
}

// Report sums up a tally.
type Report struct {
	Counts
	Sessions int64 `json:"sessions"`
	Queries  int64 `json:"queries"`
	Late     int64 `json:"late"`
	Dropped  int64 `json:"dropped"`

	Commonest []Row `json:"commonest"`
	// EmptyQueries found nothing at least once, and are ordered by how often.
	EmptyQueries []Row `json:"empty_queries"`
	// Unopened queries found something at least once, and no hit of theirs was ever opened.
	Unopened []Row `json:"unopened"`
}

// Report lists so many queries in each list, or all if limit is 0.
func (t *Tally) Report(limit int) Report {
	var asked, empty, unopened []*query
	for _, q := range t.queries {
		if q.searches > 0 { // and not only withdrawn, or before the period
			asked = append(asked, q)
		}
		if q.empty > 0 {
			empty = append(empty, q)
		}
		if q.clicked == 0 && q.empty < q.searches {
			unopened = append(unopened, q)
		}
	}
	bySearches := func(q *query) int64 { return q.searches }
	report := Report{Counts: t.all.public(), Sessions: t.sessions, Queries: int64(len(asked)), Late: t.late, Dropped: t.dropped}
	asked, unopened = top(asked, bySearches, limit), top(unopened, bySearches, limit)
	empty = top(empty, func(q *query) int64 { return q.empty }, limit)
	next := t.nextOf(slices.Concat(asked, empty, unopened))
	report.Commonest, report.EmptyQueries, report.Unopened = rows(asked, next), rows(empty, next), rows(unopened, next)
	return report
}

func top(queries []*query, count func(*query) int64, limit int) []*query {
	slices.SortFunc(queries, func(a, b *query) int {
		return cmp.Or(cmp.Compare(count(b), count(a)), strings.Compare(a.commonest.text, b.commonest.text))
	})
	return queries[:min(cmp.Or(limit, len(queries)), len(queries))]
}

func (t *Tally) nextOf(listed []*query) map[*query][]Next {
	next := make(map[*query][]Next, len(listed))
	for _, q := range listed {
		next[q] = []Next{}
	}
	for s, taken := range t.steps {
		if others, wanted := next[s.from]; wanted {
			next[s.from] = append(others, Next{Query: s.to.commonest.text, Searches: taken.searches, Clicked: taken.clicked})
		}
	}
	for q, all := range next {
		slices.SortFunc(all, func(a, b Next) int {
			return cmp.Or(cmp.Compare(b.Searches, a.Searches), strings.Compare(a.Query, b.Query))
		})
		next[q] = slices.Clone(all[:min(maxNext, len(all))]) // so that a report does not hold the rest
	}
	return next
}

func rows(queries []*query, next map[*query][]Next) []Row {
	all := make([]Row, len(queries))
	for i, q := range queries {
		all[i] = Row{Query: q.commonest.text, Counts: q.public(), Next: next[q]}
	}
	return all
}

func (c *counts) public() Counts {
	return Counts{Searches: c.searches, Clicked: c.clicked, Empty: c.empty, MeanRank: float64(c.rankSum) / float64(max(c.opened, 1))}
}
