// Package report sets measurements beside their peers and targets, as Markdown tables.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Samples are repeated measurements of one thing.
type Samples []float64

// Quantile interpolates between the two nearest samples.
func (s Samples) Quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	index, fraction := math.Modf(q * float64(len(s)-1))
	below, above := sorted[int(index)], sorted[min(int(index)+1, len(s)-1)]
	return below + fraction*(above-below)
}

// Median returns the middle of the samples.
func (s Samples) Median() float64 { return s.Quantile(0.5) }

func (s Samples) format(unit string) string {
	if len(s) == 0 {
		return ""
	}
	median := strings.TrimSpace(number(s.Median()) + " " + unit)
	if len(s) == 1 {
		return median
	}
	return fmt.Sprintf("%s (%s to %s, n=%d)", median, number(slices.Min(s)), number(slices.Max(s)), len(s))
}

// number keeps three significant digits, and all those before the point.
func number(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// Target is a condition on our median and the peer's.
type Target struct {
	text  string
	holds func(ours, peer float64) bool
}

// Faster wants the peer to take at least this many times as long.
func Faster(times float64) Target {
	return Target{number(times) + "× less or better", func(ours, peer float64) bool { return peer >= times*ours }}
}

// AtMost wants our figure to be at most this multiple of the peer's.
func AtMost(times float64) Target {
	return Target{"at most " + number(times) + "×", func(ours, peer float64) bool { return ours <= times*peer }}
}

// AtLeast is for a rate, and wants ours to be at least this multiple of the peer's.
func AtLeast(times float64) Target {
	return Target{"at least " + number(times) + "×", func(ours, peer float64) bool { return ours >= times*peer }}
}

// Under wants our figure to be less than a limit.
func Under(limit float64) Target {
	return Target{"under " + number(limit), func(ours, _ float64) bool { return ours < limit }}
}

// UpTo wants our figure to be no more than a limit.
func UpTo(limit float64) Target {
	return Target{"at most " + number(limit), func(ours, _ float64) bool { return ours <= limit }}
}

// Row is one figure, of which less is better unless it is a rate. The peer and the target are optional.
type Row struct {
	Work, Unit string
	Ours       Samples
	Peer       string
	Theirs     Samples
	Target     Target
}

func (r Row) cells() []string {
	var ratio string
	ours, peer := r.Ours.Median(), math.NaN()
	if len(r.Theirs) > 0 {
		peer = r.Theirs.Median()
		if ratio = number(ours/peer) + "×"; ours < peer {
			ratio = number(peer/ours) + "× less"
		}
	}
	cells := []string{r.Work, r.Ours.format(r.Unit), r.Peer, r.Theirs.format(r.Unit), ratio}
	switch {
	case r.Target.holds == nil:
		return cells
	case r.Target.holds(ours, peer):
		return append(cells, r.Target.text, "yes")
	}
	return append(cells, r.Target.text, "**no**")
}

// Markdown returns a table of the rows that have a target, and one of the rest.
func Markdown(rows []Row) string {
	var targets, others [][]string
	for _, row := range rows {
		if row.Target.holds != nil {
			targets = append(targets, row.cells())
		} else {
			others = append(others, row.cells())
		}
	}
	return Table(targets, "Work", "termflow", "Peer", "Its figure", "Ratio", "Target", "Holds") +
		Table(others, "Also measured", "termflow", "Peer", "Its figure", "Ratio")
}

// Table returns a Markdown table, or nothing if there are no rows.
func Table(rows [][]string, header ...string) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, cells := range rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String()
}
