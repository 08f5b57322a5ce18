package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

func duplicatesCommand() *cobra.Command {
	var options struct {
		Threshold string `flag:"threshold" default:"0.9" placeholder:"SHARE" help:"The lowest similarity of a copy, from 0.5 to 1."`
		Output    output.Options
		Limit     int `flag:"limit" short:"n" default:"0" min:"0" placeholder:"N" help:"How many groups to print; 0 means all."`
	}
	cmd := &cobra.Command{
		Use: "duplicates [QUERY]", Short: "List groups of copies and near-copies, in any format",
		Long: `Similarity is the share of words that two texts have in common, in the same order, or the
share of their figures that are unchanged if that is lower. A group's is the lowest that
any of its documents has with the first. The largest groups come first.`,
		Example: `  termflow duplicates
  termflow duplicates --threshold 1 --source contracts/`,
	}
	config.Bind(cmd.Flags(), "Duplicates", &options)
	selector := bindSelection(cmd)
	command.AddCommonFlags(cmd, "threshold format limit elasticsearch "+selectionFlags)
	return withExplorer(cmd, func(ctx context.Context, con *console, explorer *query.Explorer, args []string) error {
		selection, err := selector.selection(args)
		if err != nil {
			return err
		}
		threshold, err := query.ParseThreshold(options.Threshold)
		if err != nil {
			return err
		}
		found, err := explorer.Duplicates(ctx, query.DuplicatesQuery{Selection: selection, Threshold: threshold, Limit: options.Limit}, query.Unlimited)
		if err != nil {
			return err
		}
		err = printDuplicates(con, options.Output, found.Groups)
		selector.sumUp(con, summarizeDuplicates(found), selection, found.Notes...)
		return err
	})
}

// printDuplicates gives a JSON line to each group, and a row of a table or of CSV to each document.
func printDuplicates(con *console, format output.Options, groups []query.DuplicateGroup) error {
	if format.Format == output.JSONL {
		return list(con, format, nil, groups, func(query.DuplicateGroup) []any { return nil })
	}
	names := "group similarity document"
	if format.Format == output.CSV {
		names = "group similarity id"
	}
	con.progress.Clear()
	w := output.New(con.out, format, columns(names)...)
	for i, group := range groups {
		for member, id := range group.IDs {
			switch {
			case format.Format == output.CSV:
				w.Row(i+1, group.Similarity, id)
			case member == 0:
				w.Row(i+1, belowOne(group.Similarity), titled(search.Header{ID: id, Title: group.Title}))
			default:
				w.Row(nil, nil, shortID(id))
			}
		}
	}
	return w.Close()
}

// belowOne keeps a table from rounding a near-copy up to a copy.
func belowOne(similarity float64) float64 {
	if similarity == 1 {
		return 1
	}
	return min(similarity, 0.999)
}

func summarizeDuplicates(found query.Duplicates) string {
	among := fmt.Sprintf("among %s at a threshold of %v", display.Plural(found.Documents, "document"), found.Threshold)
	if found.Total == 0 {
		return "No copies " + among
	}
	groups := display.Plural(found.Total, "group")
	if len(found.Groups) < found.Total {
		groups = display.Count(len(found.Groups)) + " of " + groups
	}
	return fmt.Sprintf("%s %s; keeping one of each would leave %s", groups, among, display.Count(found.Documents-found.Copies))
}
