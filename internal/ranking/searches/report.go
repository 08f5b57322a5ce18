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
	report := Report{Counts: t.all.public(), Sessions: t.sessions, Late: t.late, Dropped: t.dropped}
	limit = cmp.Or(limit, len(t.queries))
	var asked, empty, unopened ranking
	for _, q := range t.queries {
		if q.searches == 0 { // it was withdrawn, or came only before the period
			continue
		}
		report.Queries++
		asked.offer(q, q.searches, limit)
		if q.empty > 0 {
			empty.offer(q, q.empty, limit)
		}
		if q.clicked == 0 && q.empty < q.searches {
			unopened.offer(q, q.searches, limit)
		}
	}
	asked.cut(limit)
	empty.cut(limit)
	unopened.cut(limit)
	next := t.nextOf(slices.Concat(asked, empty, unopened))
	report.Commonest, report.EmptyQueries, report.Unopened = asked.rows(next), empty.rows(next), unopened.rows(next)
	return report
}

type ranked struct {
	count int64
	text  string
	query *query
}

// ranking keeps the queries with the highest counts. It is in order after cut.
type ranking []ranked

// offer cuts as it goes, since sorting all queries would take longer than counting them.
func (r *ranking) offer(q *query, count int64, limit int) {
	*r = append(*r, ranked{count, q.commonest.text, q})
	if len(*r)/2 > limit {
		r.cut(limit)
	}
}

func (r *ranking) cut(limit int) {
	slices.SortFunc(*r, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.text, b.text)) })
	*r = (*r)[:min(limit, len(*r))]
}

func (r *ranking) rows(next map[*query][]Next) []Row {
	all := make([]Row, len(*r))
	for i, listed := range *r {
		all[i] = Row{Query: listed.text, Counts: listed.query.public(), Next: next[listed.query]}
	}
	return all
}

func (t *Tally) nextOf(all ranking) map[*query][]Next {
	next := make(map[*query][]Next, len(all))
	for _, listed := range all {
		next[listed.query] = []Next{}
	}
	for s, taken := range t.steps {
		if others, wanted := next[s.from]; wanted {
			next[s.from] = append(others, Next{Query: s.to.commonest.text, Searches: taken.searches, Clicked: taken.clicked})
		}
	}
	for q, others := range next {
		slices.SortFunc(others, func(a, b Next) int {
			return cmp.Or(cmp.Compare(b.Searches, a.Searches), strings.Compare(a.Query, b.Query))
		})
		next[q] = slices.Clone(others[:min(maxNext, len(others))]) // so that a report does not hold the rest
	}
	return next
}

func (c *counts) public() Counts {
	return Counts{Searches: c.searches, Clicked: c.clicked, Empty: c.empty, MeanRank: float64(c.rankSum) / float64(max(c.opened, 1))}
}
