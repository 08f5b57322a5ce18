package find

import (
	"context"
	"time"

	"github.com/termflow/termflow/internal/search"
)

// Timeline does the work of search.Reader's.
func (s *Searcher) Timeline(ctx context.Context, engine Engine, selection search.Selection) (timeline search.Timeline, err error) {
	c, err := s.open(ctx, engine)
	if err != nil {
		return timeline, err
	}
	m, err := c.matches(ctx, search.Query{Selection: selection})
	if err != nil {
		return timeline, err
	}
	span, err := engine.Span(ctx, m.set)
	timeline = search.Timeline{Step: daily.name, Undated: span.Undated, Notes: m.notes(m.query, span.Dated+span.Undated)}
	if err != nil || span.Dated == 0 {
		return timeline, err
	}
	step, edges := finestStep(span.First.UTC(), span.Last.UTC())
	timeline.Step = step.name
	counts, err := engine.Histogram(ctx, m.set, edges[:len(edges)-1])
	for i, count := range counts {
		since, until := clip(edges[i], edges[i+1], selection)
		timeline.Buckets = append(timeline.Buckets, search.Period{Since: since, Until: until, Documents: count})
	}
	return timeline, err
}

// step is a length of the calendar, in UTC: a fixed one, or some months.
type step struct {
	name   string
	length time.Duration
	months int
}

var (
	hourly = step{name: "hour", length: time.Hour}
	daily  = step{name: "day", length: day}
	weekly = step{name: "week", length: 7 * day} // from Monday, as the zero time is one

	// The last covers the years 1 to 9999 in search.MaxPeriods.
	calendarSteps = []step{hourly, daily, weekly, {name: "month", months: 1}, years(1), years(2), years(5), years(10), years(20), years(50)}
)

func years(n int) step { return step{name: "year", months: 12 * n} }

// start returns that of the nth step after the one that holds a time.
func (s step) start(at time.Time, n int) time.Time {
	if s.months == 0 {
		return at.Truncate(s.length).Add(time.Duration(n) * s.length)
	}
	months := 12*at.Year() + int(at.Month()) - 1
	return time.Date(0, time.Month(1+(months/s.months+n)*s.months), 1, 0, 0, 0, 0, time.UTC)
}

// finestStep returns the step of a timeline, with the start of each bucket and the end of the last.
func finestStep(first, last time.Time) (chosen step, edges []time.Time) {
	for _, chosen = range calendarSteps {
		if chosen.start(first, search.MaxPeriods).After(last) && (chosen != hourly || last.Sub(first) < hourlyDays*day) {
			break
		}
	}
	for n := 0; n == 0 || !edges[n-1].After(last); n++ {
		edges = append(edges, chosen.start(first, n))
	}
	return chosen, edges
}

// clip keeps a period within a selection's bounds, so that it can take their place. An end after the year 9999 is no bound.
func clip(since, until time.Time, s search.Selection) (_, _ time.Time) {
	if s.Since.After(since) { // also if that is before the year 1, and there is no bound
		since = s.Since.UTC()
	}
	if !s.Until.IsZero() && s.Until.Before(until) || until.Year() > 9999 {
		until = s.Until.UTC()
	}
	return since, until
}
