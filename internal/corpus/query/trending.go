package query

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/termflow/termflow/internal/search"
)

const (
	// A series has up to seriesSteps windows, of which stepsAfter may be later ones.
	seriesSteps, stepsAfter = 24, 8
)

// Period is a time window as a person gives it. Any two of its parts fix it.
// What is left out makes it a week long, or ends it with the latest document.
type Period struct {
	Since  string `flag:"since" placeholder:"TIME" help:"Start of the window: a date such as 2024-03-04 (UTC), an RFC 3339 time, or a time ago such as 30d. Also --from."`
	Until  string `flag:"until" placeholder:"TIME" help:"End of the window, itself left out. By default the window ends with the latest document. Also --to."`
	Length string `flag:"window" placeholder:"DURATION" help:"Length of the window, such as 24h, 30d or 2w; a week unless --since decides it."`
}

// Trending is the terms that stand out in a window.
type Trending struct {
	search.Window
	search.Trends

	// Note says why there are no terms.
	Note string `json:"note,omitempty"`
	// Series follows the first search.MaxSeriesTerms terms through this window
	// and its neighbours of the same length.
	Series []search.Bucket `json:"series,omitempty"`
}

// Trending finds the terms that stand out in a period against the whole corpus.
func (f *Finder) Trending(ctx context.Context, period Period, limit int, withSeries bool) (Trending, error) {
	index, err := f.index(ctx)
	if err != nil {
		return Trending{}, err
	}
	counts, err := index.Counts(ctx)
	if err != nil {
		return Trending{}, err
	}
	var answer Trending
	if answer.Window, err = period.window(time.Now(), counts.Latest); err != nil {
		return answer, err
	}
	if answer.Trends, err = index.Trending(ctx, search.TrendQuery{Window: answer.Window, Limit: limit}); err != nil {
		return answer, err
	}
	answer.Terms = listed(answer.Terms)
	if len(answer.Terms) == 0 {
		answer.Note = whyNoTrends(answer.Trends, counts)
	}
	if !withSeries || counts.Latest.IsZero() {
		return answer, nil
	}
	answer.Series, err = index.Series(ctx, seriesAround(answer.Window, answer.Terms, counts))
	for i, bucket := range answer.Series {
		answer.Series[i].Counts = listed(bucket.Counts)
	}
	if _, unfit := errors.AsType[*search.QueryError](err); unfit {
		return answer, nil // a window of centuries, or of milliseconds, has no neighbours to show
	}
	return answer, err
}

func whyNoTrends(trends search.Trends, counts search.Counts) string {
	span := "The documents' times run from " + counts.Earliest.Format(time.RFC3339) + " to " + counts.Latest.Format(time.RFC3339) + "."
	switch {
	case counts.Latest.IsZero():
		return "No document has a time. Rows of a collection get theirs from --time-field."
	case trends.Documents == 0:
		return "No document falls in this window. " + span
	case trends.Documents == trends.Corpus:
		return "The window holds the whole corpus, so nothing can stand out; choose a shorter one. " + span
	}
	return "No term is commoner in this window than in the whole corpus."
}

func seriesAround(window search.Window, trends []search.Trend, counts search.Counts) search.SeriesQuery {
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

func (p Period) window(now, latest time.Time) (search.Window, error) {
	from, fromErr := parseTime(p.Since, now)
	to, toErr := parseTime(p.Until, now)
	length, lengthErr := parseLength(cmp.Or(p.Length, "1w"))
	if err := cmp.Or(fromErr, toErr, lengthErr); err != nil {
		return search.Window{}, err
	}
	if latest.IsZero() {
		latest = now
	}
	end := latest.UTC().Truncate(time.Second).Add(time.Second)
	switch {
	case p.Since != "" && p.Until != "" && p.Length != "":
		return search.Window{}, search.BadQuery("since, until and window are all given; any two of them fix the window")
	case p.Since == "" && p.Until == "":
		from, to = end.Add(-length), end
	case p.Since == "":
		from = to.Add(-length)
	case p.Until == "" && p.Length == "" && end.After(from):
		to = end
	case p.Until == "":
		to = from.Add(length)
	}
	query, err := search.TrendQuery{Window: search.Window{From: from, To: to}}.Normalize()
	return query.Window, err
}
