package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

// themeLine is one line of `themes --format jsonl`. Titles are those of the examples.
type themeLine struct {
	Theme    int      `json:"theme"`
	Size     int      `json:"size"`
	Words    []string `json:"words"`
	Examples []string `json:"examples"`
	Titles   []string `json:"titles"`
}

// memberLine is one line of `themes --documents --format jsonl`.
type memberLine struct {
	ID    string `json:"id"`
	Theme int    `json:"theme"`
}

func themesCommand() *cobra.Command {
	var options struct {
		Output    output.Options
		Count     int  `flag:"count" min:"0" placeholder:"K" help:"How many themes, up to 100; 0 lets termflow choose."`
		Documents bool `flag:"documents" help:"Print each document with its theme."`
	}
	cmd := &cobra.Command{
		Use: "themes [QUERY]", Short: "Group the documents by what they are about, and name the groups",
		Long: `Each theme has its size, the words that set it apart and its typical documents.
The same documents always give the same themes.`,
		Example: `  termflow themes
  termflow themes printer --since 30d --count 5
  termflow themes --documents --format csv`,
	}
	config.Bind(cmd.Flags(), "Themes", &options)
	selector := bindSelection(cmd)
	command.AddCommonFlags(cmd, "count documents "+selectionFlags+" format")
	return withFinder(cmd, func(ctx context.Context, con *console, finder *query.Finder, args []string) error {
		selection, err := selector.selection(args)
		if err != nil {
			return err
		}
		answer, err := finder.Themes(ctx, query.ThemeQuery{Selection: selection, Count: options.Count}, query.Unlimited)
		if err != nil {
			return err
		}
		switch {
		case options.Documents:
			err = printMembers(con, options.Output, answer.Themes)
		case options.Output.Format == output.Table:
			err = printThemeTable(con, options.Output, answer.Themes)
		default:
			err = printThemeLines(con, options.Output, answer.Themes)
		}
		selector.sumUp(con, themesSummary(answer), selection, answer.Notes...)
		return err
	})
}

func themesSummary(answer query.Themes) string {
	summary := "The themes of " + display.Plural(int64(answer.Documents), "document")
	if answer.Sample < answer.Documents {
		summary += ", found in a sample of " + display.Count(int64(answer.Sample))
	}
	return summary
}

func printMembers(con *console, format output.Options, themes []query.Theme) error {
	var lines []memberLine
	for _, theme := range themes {
		for _, id := range theme.IDs {
			lines = append(lines, memberLine{id, theme.Theme})
		}
	}
	return list(con, format, columns("id theme"), lines, func(line memberLine) []any {
		if format.Format == output.Table {
			line.ID = shortID(line.ID)
		}
		return []any{line.ID, line.Theme}
	})
}

// printThemeTable gives each example a line of its own, as they are too wide for a column.
func printThemeTable(con *console, format output.Options, themes []query.Theme) error {
	con.progress.Clear()
	w := output.New(con.out, format, columns("theme size words")...)
	for _, theme := range themes {
		w.Row(theme.Theme, theme.Size, theme.Words)
		for _, example := range theme.Examples {
			w.Row(nil, nil, "  "+titled(search.Header{ID: example.ID, Title: example.Title}))
		}
	}
	return w.Close()
}

func printThemeLines(con *console, format output.Options, themes []query.Theme) error {
	lines := make([]themeLine, len(themes))
	for i, theme := range themes {
		lines[i] = themeLine{theme.Theme, theme.Size, theme.Words, []string{}, []string{}}
		for _, example := range theme.Examples {
			lines[i].Examples, lines[i].Titles = append(lines[i].Examples, example.ID), append(lines[i].Titles, example.Title)
		}
	}
	return list(con, format, columns("theme size words examples"), lines, func(line themeLine) []any {
		return []any{line.Theme, line.Size, line.Words, line.Examples}
	})
}
