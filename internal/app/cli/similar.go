package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
)

func similarCommand() *cobra.Command {
	var options listingOptions
	cmd := &cobra.Command{
		Use: "similar ID", Short: "List the documents most like one, with the words they share",
		Long:    "The score is the cosine between two documents' whole TF-IDF vectors, so a copy scores 1.\nID may be a file's path.",
		Example: "  termflow similar docs/whales.txt",
		Args:    oneArgument("name one document, by its id or its path"),
	}
	config.Bind(cmd.Flags(), "Similar", &options)
	command.AddCommonFlags(cmd, "format limit elasticsearch")
	return withFinder(cmd, func(ctx context.Context, con *console, finder *query.Finder, args []string) error {
		neighbors, err := finder.Similar(ctx, args[0], options.Limit)
		if err != nil {
			return err
		}
		if len(neighbors.Hits) == 0 {
			con.say("No other document shares a term with it.")
		}
		if options.Output.Format == output.Table {
			return list(con, options.Output, columns("score document shared"), neighbors.Hits, func(hit search.Neighbor) []any {
				return []any{hit.Score, titled(hit.Header), words(hit.Shared)}
			})
		}
		return list(con, options.Output, columns("id title language score shared metadata type"), neighbors.Hits, func(hit search.Neighbor) []any {
			return []any{hit.ID, hit.Title, hit.Language, hit.Score, words(hit.Shared), string(hit.Metadata), hit.Type}
		})
	})
}
