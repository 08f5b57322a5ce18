package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

// trendLine is one line of `trending --format jsonl`.
type trendLine struct {
	search.Trend
	search.Window
}

func trendingCommand() *cobra.Command {
	var options struct {
		Period query.Period
		listingOptions
	}
	cmd := &cobra.Command{
		Use: "trending", Short: "List the terms that stand out in a time window",
		Long: `Compares the window's documents with the whole corpus, by the documents' own time.
By default the window is the week that ends with the latest document.`,
		Example: `  termflow trending
  termflow trending --window 30d
  termflow trending --since 2024-03-04 --until 2024-03-11`,
		Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Trending", &options)
	command.AddCommonFlags(cmd, "since until window format limit elasticsearch")
	withFinder(cmd, func(ctx context.Context, con *console, finder *query.Finder, _ []string) error {
		trending, err := finder.Trending(ctx, options.Period, options.Limit, false)
		if err != nil {
			return err
		}
		lines := make([]trendLine, len(trending.Terms))
		for i, trend := range trending.Terms {
			lines[i] = trendLine{trend, trending.Window}
		}
		err = list(con, options.Output, columns("word term documents corpus score"), lines, func(line trendLine) []any {
			return []any{line.Word, line.Term, line.Documents, line.Corpus, line.Score}
		})
		con.say("From %s until %s: %s of %s.", trending.From.Format(time.RFC3339), trending.To.Format(time.RFC3339),
			display.Count(trending.Documents), display.Plural(trending.Corpus, "document"))
		if trending.Note != "" {
			con.say("%s", trending.Note)
		}
		return err
	})
	cmd.Flags().SetNormalizeFunc(windowAliases)
	return cmd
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
