package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/searches"
)

// queryList is one of a report's lists, under the name that --only gives it.
type queryList struct {
	name, heading string
	rows          []searches.Row
}

func printSearches(con *console, format output.Options, only string, found query.Searches) error {
	lists := slices.DeleteFunc([]queryList{
		{"commonest", "Commonest", found.Commonest},
		{"empty", "Found nothing", found.EmptyQueries},
		{"unopened", "Found something, but nothing was opened", found.Unopened},
	}, func(l queryList) bool { return only != "" && l.name != only })
	if format.Format != output.Table {
		return list(con, format, columns("query searches clicked empty mean_rank next next_searches"), lists[0].rows, queryCells)
	}
	con.progress.Clear()
	if found.Searches == 0 {
		return nil
	}
	for _, l := range lists {
		if err := printQueryTable(con, l); err != nil {
			return err
		}
	}
	return nil
}

// queryCells is for CSV, which has room only for the commonest next query.
func queryCells(row searches.Row) []any {
	var meanRank, next, nextSearches any
	if row.Clicked > 0 {
		meanRank = row.MeanRank
	}
	if len(row.Next) > 0 {
		next, nextSearches = row.Next[0].Query, row.Next[0].Searches
	}
	return []any{row.Query, row.Searches, row.Clicked, row.Empty, meanRank, next, nextSearches}
}

const queryWidth = 40

var queryColumns = []output.Column{
	{Name: "query", MaxWidth: queryWidth}, {Name: "searches", Right: true}, {Name: "clicked", Right: true}, {Name: "empty", Right: true},
	{Name: "mean rank", Right: true}, {Name: "tried next"},
}

func printQueryTable(con *console, l queryList) error {
	if len(l.rows) == 0 {
		_, err := fmt.Fprintf(con.out, "%s: none\n\n", l.heading)
		return err
	}
	fmt.Fprintf(con.out, "%s:\n", l.heading)
	defer fmt.Fprintln(con.out)
	return list(con, output.Options{Format: output.Table}, queryColumns, l.rows, func(row searches.Row) []any {
		var meanRank string
		if row.Clicked > 0 {
			meanRank = fmt.Sprintf("%.1f", row.MeanRank)
		}
		return []any{row.Query, row.Searches, row.Clicked, row.Empty, meanRank, triedNext(row.Next)}
	})
}

// triedNext names as many queries as fit a column, and at least one.
func triedNext(all []searches.Next) string {
	var named []string
	for i, next := range all {
		named = append(named, fmt.Sprintf("%s (%d)", display.Truncate(display.Visible(next.Query), queryWidth), next.Searches))
		if i > 0 && display.Width(strings.Join(named, ", ")) > queryWidth {
			return strings.Join(named[:i], ", ") + ", …"
		}
	}
	return strings.Join(named, ", ")
}

func sumUpSearches(con *console, q query.SearchesQuery, found query.Searches) {
	if found.Searches > 0 || found.Waiting == 0 { // or it would say that none was logged
		con.say("%s.", summarizeSearches(found.Report, describePeriod(q.Since, q.Until)))
	}
	if found.Late > 0 {
		con.say("Not counted: %s that came too late to be joined.", display.Plural(found.Late, "event"))
	}
	if found.Dropped > 0 {
		con.say("Not counted: %s that a server could not write.", display.Plural(found.Dropped, "event"))
	}
	if found.Waiting > 0 {
		con.say("Not counted yet: %s waiting for the joiner, which termflow-indexer and `termflow run --watch` run.", display.Plural(found.Waiting, "event"))
	}
}

func summarizeSearches(r searches.Report, period string) string {
	if r.Searches == 0 {
		return "No searches were logged" + period
	}
	share := func(n int64) string {
		return fmt.Sprintf("%s (%.0f%%)", display.Count(n), 100*float64(n)/float64(r.Searches))
	}
	summary := fmt.Sprintf("%s for %s in %s%s: %s found nothing, and %s had a hit opened",
		display.Counted(r.Searches, "search", "searches"), display.Counted(r.Queries, "query", "queries"), display.Plural(r.Sessions, "session"), period, share(r.Empty), share(r.Clicked))
	if r.Clicked > 0 {
		summary += fmt.Sprintf(", at a mean rank of %.1f", r.MeanRank)
	}
	return summary
}

// describePeriod returns the end of a sentence, which is "" for all time.
func describePeriod(since, until time.Time) string {
	switch {
	case since.IsZero() && until.IsZero():
		return ""
	case until.IsZero():
		return " since " + briefTime(since)
	case since.IsZero():
		return " before " + briefTime(until)
	}
	return " (" + describeWindow(since, until) + ")"
}
