package search

import (
	"time"
)

// Limits of a series.
const (
	MaxSeriesTerms = 20
	MaxBuckets     = 1000
)

// Window is the documents whose own time is From or later and before To,
// compared to the millisecond. A document without a time is in no window.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Check refuses a window that is empty or beyond the calendar.
func (w Window) Check() error {
	if w.From.UnixMilli() >= w.To.UnixMilli() {
		return BadQuery("the window must start (%s) before it ends (%s)", w.From.Format(time.RFC3339), w.To.Format(time.RFC3339))
	}
	if w.From.UTC().Year() < 1 || w.To.UTC().Year() > 9999 {
		return BadQuery("the window must lie within the years 1 to 9999")
	}
	return nil
}

// SeriesQuery cuts a window into buckets of Step, starting at From. The last
// one ends at To.
type SeriesQuery struct {
	Window
	Selection Selection
	Step      time.Duration
	Terms     []string // distinct stems, of words or phrases; may be empty
}

// Bucket is one step of a series.
type Bucket struct {
	Window
	Documents int64   `json:"documents"`
	Counts    []int64 `json:"counts"` // documents that hold each of the query's terms
}

// Buckets checks the limits and returns the query's buckets with zero counts.
func (q SeriesQuery) Buckets() ([]Bucket, error) {
	if err := q.Check(); err != nil {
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
