package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

const termColumns = "word term documents corpus score"

func termCells(t standout.Term) []any { return []any{t.Word, t.Term, t.Documents, t.Corpus, t.Score} }

// distinctiveLine is one line of `distinctive --format jsonl`.
type distinctiveLine struct {
	Group string `json:"group"`
	standout.Term
}

func distinctiveCommand() *cobra.Command {
	var options struct {
		By string `flag:"by" placeholder:"FIELD" help:"For each value of folder, type, language, time or a metadata name."`
		listingOptions
	}
	cmd := &cobra.Command{
		Use: "distinctive [QUERY]", Short: "List the terms that set some documents apart from the rest",
		Long: `Compares the selected documents with all others. With --by, it compares each value's
documents with the rest of the selection, and --limit counts for each.`,
		Example: `  termflow distinctive --source contracts/2024
  termflow distinctive refund --type eml
  termflow distinctive --by author`,
	}
	config.Bind(cmd.Flags(), "Distinctive", &options)
	selector := bindSelection(cmd)
	command.AddCommonFlags(cmd, "by "+selectionFlags+" format limit elasticsearch")
	return withFinder(cmd, func(ctx context.Context, con *console, finder *query.Finder, args []string) error {
		selection, err := selector.selection(args)
		if err != nil {
			return err
		}
		con.Step("counting terms")
		contrast, err := finder.Distinctive(ctx, selection, options.By, options.Limit)
		if err != nil {
			return err
		}
		err = printDistinctive(con, options.Output, contrast)
		summary := display.Plural(int64(len(contrast.Groups)), "value") + " in "
		if isUngrouped(contrast) {
			summary = display.Count(contrast.Groups[0].Documents) + " of "
		}
		selector.sumUp(con, summary+display.Plural(contrast.Corpus, "document"), selection, contrast.Notes...)
		return err
	})
}

func isUngrouped(contrast search.Contrast) bool {
	return len(contrast.Groups) == 1 && contrast.Groups[0].Name == ""
}

func printDistinctive(con *console, format output.Options, contrast search.Contrast) error {
	switch {
	case format.Format == output.Table && isUngrouped(contrast):
		return list(con, format, columns(termColumns), contrast.Groups[0].Terms, termCells)
	case format.Format == output.Table:
		return printGroups(con, "group", contrast.Groups, func(g search.Group) string { return shortID(g.Name) })
	}
	var lines []distinctiveLine
	for _, group := range contrast.Groups {
		for _, term := range group.Terms {
			lines = append(lines, distinctiveLine{group.Name, term})
		}
	}
	return list(con, format, columns("group "+termColumns), lines, func(line distinctiveLine) []any {
		return slices.Concat([]any{line.Group}, termCells(line.Term))
	})
}

// printGroups prints a table with a row for each group, so that they can be read side by side.
func printGroups(con *console, heading string, groups []search.Group, name func(search.Group) string) error {
	return list(con, output.Options{Format: output.Table}, columns(heading+" documents words"), groups, func(g search.Group) []any {
		words := make([]string, len(g.Terms))
		for i, term := range g.Terms {
			words[i] = term.Word
		}
		return []any{name(g), g.Documents, words}
	})
}
