package find

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

const (
	day = 24 * time.Hour

	// A timeline has at most maxSteps that hold documents, and is read from its maxDays fullest days.
	maxSteps, maxDays = 400, 50_000
	// With documents on no more than hourlyDays, the steps are hours.
	hourlyDays = 3
	// In a step of under sparseStep documents, one holder counts: a spike may be spread over many such.
	sparseStep = 10
)

// spikes makes a group of each window in which something happened, strongest first.
func (c *comparison) spikes(ctx context.Context, whole search.Selection) (windows []*group, notes []string, err error) {
	c.whole.node = All{c.whole.node, During{Since: time.Time{}.Add(time.Millisecond)}} // documents without a time are no part of it
	days, err := c.days(ctx)
	if err != nil {
		return nil, nil, err
	}
	groups := timeline(days)
	corpus, err := c.nominate(ctx, groups, func(s standout.Sizes) int64 { return min(2, 1+s.Documents/sparseStep) })
	if err != nil {
		return nil, nil, err
	}
	steps := make([]standout.Step, len(groups))
	for i, g := range groups {
		length := g.Until.Unix() - g.Since.Unix()
		steps[i] = standout.Step{Number: int((g.Since.Unix() - groups[0].Since.Unix()) / length), Documents: g.Documents, Terms: g.Terms}
	}
	spikes := standout.Spikes(steps, corpus)
	if len(spikes) > search.MaxSpikes {
		notes = append(notes, fmt.Sprintf("These are the strongest %d of %d spikes; choose a shorter time to see others.", search.MaxSpikes, len(spikes)))
	}
	for _, spike := range spikes[:min(len(spikes), search.MaxSpikes)] {
		windows = append(windows, during(clip(groups[spike.First].Since, groups[spike.Last].Until, whole)))
	}
	return windows, notes, nil
}

// dayPrefix starts the facet term of a document's day.
var dayPrefix = search.FacetPrefix(search.FacetLevel(search.FacetTime, len(search.TimeLevels)))

// days lists, in order, the days on which the whole has documents.
func (c *comparison) days(ctx context.Context) (days []time.Time, err error) {
	lists, err := c.engine.Tally(ctx, Set{Index: search.KindVectors, Node: c.whole.node}, []Tally{{Field: FieldFacet, Prefix: dayPrefix, Size: maxDays}})
	for _, bucket := range slices.Concat(lists...) {
		at, _ := time.Parse(time.DateOnly, strings.TrimPrefix(bucket.Value, dayPrefix)) // which made it
		days = append(days, at)
	}
	slices.SortFunc(days, time.Time.Compare)
	return days, err
}

// timeline covers the days with hours, days, weeks from Monday, or the fewest weeks that make no more than maxSteps.
// Only steps with documents count, so a stray date in another decade does not coarsen them.
func timeline(days []time.Time) []*group {
	if len(days) <= hourlyDays {
		return hoursOf(days)
	}
	steps := stepsOver(days, day)
	for length := 7 * day; len(steps) > maxSteps; length *= 2 {
		steps = stepsOver(days, length)
	}
	return steps
}

func dayTerm(at time.Time) string { return dayPrefix + at.Format(time.DateOnly) }

func hoursOf(days []time.Time) (steps []*group) {
	for _, start := range days {
		for at := start; at.Sub(start) < day; at = at.Add(time.Hour) {
			steps = append(steps, during(at, at.Add(time.Hour)))
		}
	}
	return steps
}

// stepsOver names a step's documents by their days, which is much faster than comparing every document's time.
func stepsOver(days []time.Time, length time.Duration) (steps []*group) {
	var terms []string
	for i, at := range days {
		terms = append(terms, dayTerm(at))
		if start := at.Truncate(length); i+1 == len(days) || !days[i+1].Truncate(length).Equal(start) {
			steps = append(steps, &group{Group: search.Group{Since: start, Until: start.Add(length)}, node: has(FieldFacet, terms...)})
			terms = nil
		}
	}
	return steps
}
