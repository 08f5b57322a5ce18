package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

// trendLine is one line of `trending --format jsonl`.
type trendLine struct {
	standout.Term
	search.Window
}

// spikeLine is one line of `trending --spikes --format jsonl`.
type spikeLine struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	standout.Term
}

func trendingCommand() *cobra.Command {
	var options struct {
		Length string `flag:"window" placeholder:"DURATION" help:"Length of the window, such as 24h, 30d or 2w."`
		Spikes bool   `flag:"spikes" help:"Find the windows in which something happened."`
		listingOptions
	}
	cmd := &cobra.Command{
		Use: "trending [QUERY]", Short: "List the terms that stand out in a time window",
		Long: `Compares the window's documents with the other selected ones, by the documents' own time.
By default the window is the seven days that end with the latest document.`,
		Example: `  termflow trending --window 30d --type eml
  termflow trending --since 2024-03-04 --through 2024-03-10
  termflow trending --spikes`,
	}
	config.Bind(cmd.Flags(), "Trending", &options)
	selector := bindSelection(cmd)
	command.AddCommonFlags(cmd, "spikes window "+selectionFlags+" format limit elasticsearch")
	withFinder(cmd, func(ctx context.Context, con *console, finder *query.Finder, args []string) error {
		selection, err := selector.selection(args)
		if err != nil {
			return err
		}
		con.Step("counting terms")
		q := query.TrendQuery{Selection: selection, Period: query.Period{Bounds: selector.filters.Bounds, Length: options.Length}, Limit: options.Limit}
		if options.Spikes {
			return printSpikes(ctx, con, options.Output, finder, selector, q)
		}
		return printTrending(ctx, con, options.Output, finder, selector, q)
	})
	cmd.Flags().SetNormalizeFunc(windowAliases)
	return cmd
}

func printTrending(ctx context.Context, con *console, format output.Options, finder *query.Finder, selector *selector, q query.TrendQuery) error {
	trending, err := finder.Trending(ctx, q)
	if err != nil {
		return err
	}
	lines := make([]trendLine, len(trending.Terms))
	for i, term := range trending.Terms {
		lines[i] = trendLine{term, trending.Window}
	}
	err = list(con, format, columns(termColumns), lines, func(line trendLine) []any { return termCells(line.Term) })
	summary := fmt.Sprintf("%s: %s of %s", describeWindow(trending.From, trending.To), display.Count(trending.Documents), display.Plural(trending.Corpus, "document"))
	q.Selection.Since, q.Selection.Until = time.Time{}, time.Time{} // the summary has them
	selector.sumUp(con, summary, q.Selection, trending.Note)
	return err
}

func printSpikes(ctx context.Context, con *console, format output.Options, finder *query.Finder, selector *selector, q query.TrendQuery) error {
	spikes, err := finder.Spikes(ctx, q)
	if err != nil {
		return err
	}
	defer selector.sumUp(con, display.Plural(int64(len(spikes.Groups)), "spike")+" in "+display.Plural(spikes.Corpus, "dated document"), q.Selection, spikes.Notes...)
	if format.Format == output.Table {
		return printGroups(con, "window", spikes.Groups, func(g search.Group) string { return describeWindow(g.Since, g.Until) })
	}
	var lines []spikeLine
	for _, spike := range spikes.Groups {
		for _, term := range spike.Terms {
			lines = append(lines, spikeLine{spike.Since, spike.Until, term})
		}
	}
	return list(con, format, columns("since until "+termColumns), lines, func(line spikeLine) []any {
		return slices.Concat([]any{line.Since, line.Until}, termCells(line.Term))
	})
}

// describeWindow uses the flags' words: through names the last day, and until the first moment left out.
func describeWindow(since, until time.Time) string {
	const day = 24 * time.Hour
	switch last := until.Add(-day); {
	case !since.Truncate(day).Equal(since) || !until.Truncate(day).Equal(until):
		return since.UTC().Format(time.RFC3339Nano) + " until " + until.UTC().Format(time.RFC3339Nano)
	case last.Equal(since):
		return briefTime(since)
	default:
		return briefTime(since) + " through " + briefTime(last)
	}
}

func windowAliases(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "from":
		return "since"
	case "to":
		return "until"
	}
	return pflag.NormalizedName(name)
}
