package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// Limits of Trending and Series.
const (
	MaxTrends      = 100
	MaxSeriesTerms = 20
	MaxBuckets     = 1000
)

// Window is the documents whose own time is From or later and before To,
// compared to the millisecond. A document without a time is in no window.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (w Window) check() error {
	if w.From.UnixMilli() >= w.To.UnixMilli() {
		return BadQuery("the window must start (%s) before it ends (%s)", w.From.Format(time.RFC3339), w.To.Format(time.RFC3339))
	}
	if w.From.UTC().Year() < 1 || w.To.UTC().Year() > 9999 {
		return BadQuery("the window must lie within the years 1 to 9999")
	}
	return nil
}

// TrendQuery asks for the terms that stand out in a window.
type TrendQuery struct {
	Window
	Limit int // 0 means DefaultLimit
}

// Normalize fills in the defaults and checks the limits.
func (q TrendQuery) Normalize() (TrendQuery, error) {
	if q.Limit < 0 || q.Limit > MaxTrends {
		return q, BadQuery("the limit must be between 1 and %d, not %d", MaxTrends, q.Limit)
	}
	q.Limit = cmp.Or(q.Limit, DefaultLimit)
	return q, q.check()
}

// Trends is a window's outstanding terms, best first. A window that holds the
// whole corpus has none.
type Trends struct {
	Documents int64   `json:"documents"` // in the window
	Corpus    int64   `json:"corpus"`    // in all
	Terms     []Trend `json:"terms"`
}

// Trend is a term and the documents that hold it.
type Trend struct {
	Term      string  `json:"term"`
	Word      string  `json:"word"`
	Documents int64   `json:"documents"` // in the window
	Corpus    int64   `json:"corpus"`    // in all
	Score     float64 `json:"score"`
}

// Score rates a term by how many documents hold it. With w and c as its share
// of the window and of the corpus, the score is (w-c) * w/c, known as JLH: the
// difference favors common terms and the ratio rare ones.
func (t *Trends) Score(inWindow, inCorpus int64) float64 {
	w, c := float64(inWindow)/float64(t.Documents), float64(inCorpus)/float64(t.Corpus)
	return (w - c) * w / c
}

// Rank scores the counted Terms and keeps the best.
func (t *Trends) Rank(limit int) {
	ranked := []Trend{}
	for _, term := range t.Terms {
		if term.Documents < t.MinDocuments() || term.Corpus == 0 {
			continue
		}
		term.Score = t.Score(term.Documents, term.Corpus)
		if term.Score > 0 {
			ranked = append(ranked, term)
		}
	}
	slices.SortFunc(ranked, func(a, b Trend) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Term, b.Term))
	})
	t.Terms = ranked[:min(limit, len(ranked))]
}

// SetWords gives each trend its word in the document that exampleOf names for its term.
// vectors is VectorReader.Vectors, or what stands in for it.
func (t *Trends) SetWords(ctx context.Context, exampleOf map[string]string, vectors func(context.Context, []string, func(*Vector) error) error) error {
	var ids []string
	trends := map[string]*Trend{}
	for i, trend := range t.Terms {
		t.Terms[i].Word = trend.Term // should the document be gone by now
		trends[trend.Term] = &t.Terms[i]
		ids = append(ids, exampleOf[trend.Term])
	}
	slices.Sort(ids)
	return vectors(ctx, slices.Compact(ids), func(v *Vector) error {
		for _, term := range v.Terms {
			if trend := trends[term.Term]; trend != nil && exampleOf[term.Term] == v.ID {
				trend.Word = strings.Clone(term.Word)
			}
		}
		return nil
	})
}

// MinDocuments is how many of the window's documents must hold a term. One is
// no trend, unless it is all there is.
func (t *Trends) MinDocuments() int64 { return min(2, max(1, t.Documents)) }

// SeriesQuery cuts a window into buckets of Step, starting at From. The last
// one ends at To.
type SeriesQuery struct {
	Window
	Step  time.Duration
	Terms []string // as in Trend.Term; may be empty
}

// Bucket is one step of a series.
type Bucket struct {
	Window
	Documents int64   `json:"documents"`
	Counts    []int64 `json:"counts"` // documents that hold each of the query's terms
}

// Buckets checks the limits and returns the query's buckets with zero counts.
func (q SeriesQuery) Buckets() ([]Bucket, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	if q.Step < time.Second {
		return nil, BadQuery("the step must be a second or more, not %s", q.Step)
	}
	if len(q.Terms) > MaxSeriesTerms {
		return nil, BadQuery("a series takes at most %d terms, not %d", MaxSeriesTerms, len(q.Terms))
	}
	var buckets []Bucket
	end, step := q.To.UnixMilli(), q.Step.Milliseconds()
	for from := q.From.UnixMilli(); from < end; from += step {
		if len(buckets) == MaxBuckets {
			return nil, BadQuery("the window holds more than %d steps of %s; choose a longer step", MaxBuckets, q.Step)
		}
		window := Window{From: time.UnixMilli(from).UTC(), To: time.UnixMilli(min(from+step, end)).UTC()}
		buckets = append(buckets, Bucket{Window: window, Counts: make([]int64, len(q.Terms))})
	}
	return buckets, nil
}
