package query

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

// A series has up to seriesSteps windows, of which stepsAfter may be later ones.
const seriesSteps, stepsAfter = 24, 8

// TrendQuery asks what stands out in a period among a selection's documents, whose own bounds in time it replaces.
type TrendQuery struct {
	Selection search.Selection
	Period    Period
	Limit     int
	// Series also follows the terms through the neighbouring windows.
	Series bool
}

// Trending is the terms that stand out in a window, best first.
type Trending struct {
	search.Window
	standout.Sizes
	Terms []standout.Term `json:"terms"`

	// Note says why there are no terms.
	Note string `json:"note,omitempty"`
	// Series follows the first search.MaxSeriesTerms terms through this window
	// and its neighbours of the same length.
	Series []search.Bucket `json:"series,omitempty"`
}

// Trending sets a period's documents against the selection's others.
func (f *Finder) Trending(ctx context.Context, q TrendQuery) (answer Trending, err error) {
	index, err := f.index(ctx)
	if err != nil {
		return answer, err
	}
	whole := q.Selection
	whole.Since, whole.Until = time.Time{}, time.Time{}
	counts, latest, err := timesOf(ctx, index, whole)
	if err != nil {
		return answer, err
	}
	answer.Window, err = q.Period.window(time.Now(), latest)
	if err != nil {
		return answer, err
	}
	contrast, err := compare(ctx, index, search.Comparison{Whole: whole, Group: search.Selection{Since: answer.From, Until: answer.To}, Limit: q.Limit})
	if err != nil {
		return answer, err
	}
	answer.Sizes, answer.Terms = standout.Sizes{Documents: contrast.Groups[0].Documents, Corpus: contrast.Corpus}, contrast.Groups[0].Terms
	if len(answer.Terms) == 0 {
		var notes []string
		notes, err = whyNoTrends(ctx, index, whole, answer.Sizes, counts)
		answer.Note = strings.Join(append(notes, contrast.Notes...), " ")
	}
	if err == nil && q.Series && !counts.Latest.IsZero() {
		answer.Series, err = series(ctx, index, whole, seriesAround(answer.Window, answer.Terms, counts))
	}
	return answer, err
}

// timesOf returns the corpus's counts, and the time of a selection's latest document.
func timesOf(ctx context.Context, index search.Reader, selection search.Selection) (search.Counts, time.Time, error) {
	counts, err := index.Counts(ctx)
	if err != nil || selection.IsEverything() {
		return counts, counts.Latest, err
	}
	newest, err := index.Search(ctx, search.Query{Selection: selection, Sort: search.ByTime, Limit: 1})
	if len(newest.Hits) == 0 {
		return counts, counts.Latest, err
	}
	return counts, newest.Hits[0].Time, err
}

const noTimes = "No document has a time. Rows of a collection get theirs from --time-field."

func whyNoTrends(ctx context.Context, index search.Reader, selection search.Selection, sizes standout.Sizes, counts search.Counts) ([]string, error) {
	switch {
	case counts.Latest.IsZero():
		return []string{noTimes}, nil
	case sizes.Corpus == 0:
		return whyEmpty(ctx, index, selection)
	case sizes.Documents == 0:
		return []string{"No document falls in this window.", timeSpan(counts)}, nil
	case sizes.Documents < sizes.Corpus:
		return []string{"No term is commoner in this window than outside it."}, nil
	case selection.IsEverything():
		return []string{"The window holds the whole corpus, so nothing can stand out; choose a shorter one.", timeSpan(counts)}, nil
	}
	return []string{"The window holds the whole selection, so nothing can stand out; choose a shorter one."}, nil
}

func timeSpan(counts search.Counts) string {
	return "The documents' times run from " + counts.Earliest.Format(time.RFC3339) + " to " + counts.Latest.Format(time.RFC3339) + "."
}

func series(ctx context.Context, index search.Reader, selection search.Selection, q search.SeriesQuery) ([]search.Bucket, error) {
	q.Selection = selection
	buckets, err := index.Series(ctx, q)
	if _, unfit := errors.AsType[*search.QueryError](err); unfit {
		return nil, nil // a window of centuries, or of milliseconds, has no neighbours to show
	}
	for i, bucket := range buckets {
		buckets[i].Counts = listed(bucket.Counts)
	}
	return buckets, err
}

func seriesAround(window search.Window, trends []standout.Term, counts search.Counts) search.SeriesQuery {
	query := search.SeriesQuery{Window: window, Step: window.To.Sub(window.From)}
	steps := 1
	for ; steps <= stepsAfter && !query.To.After(counts.Latest); steps++ {
		query.To = query.To.Add(query.Step)
	}
	for ; steps < seriesSteps && query.From.After(counts.Earliest); steps++ {
		query.From = query.From.Add(-query.Step)
	}
	if !window.From.Add(query.Step).Equal(window.To) {
		query.Step = 0 // longer than a Duration can be
	}
	for _, trend := range trends[:min(len(trends), search.MaxSeriesTerms)] {
		query.Terms = append(query.Terms, trend.Term)
	}
	return query
}
