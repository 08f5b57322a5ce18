package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

// This file holds what the commands that answer questions share.

type listingOptions struct {
	Output output.Options
	Limit  int `flag:"limit" short:"n" default:"10" min:"1" placeholder:"N" help:"How many results to print."`
}

type languageOptions struct {
	Language string `flag:"language" placeholder:"CODES" help:"The language of the word or text given, such as en, or a choice such as de,en."`
}

func (o languageOptions) code() string { return query.Languages(o.Language) }

// withFinder is withConsole for a command that needs only the index.
func withFinder(cmd *cobra.Command, run func(ctx context.Context, con *console, finder *query.Finder, args []string) error) *cobra.Command {
	return withConsole(cmd, func(ctx context.Context, con *console, args []string) error {
		err := corpus.WithIndex(ctx, con.options, func(index search.Index) error {
			finder := query.NewFinder(index)
			finder.Progress = con.counted
			return run(ctx, con, finder, args)
		})
		if err != nil {
			return err
		}
		for _, problem := range corpus.IndexProblems(ctx, con.options) {
			con.warn(problem)
		}
		return nil
	})
}

// withExplorer is withCorpus for a command that needs the live frequencies.
func withExplorer(cmd *cobra.Command, run func(ctx context.Context, con *console, explorer *query.Explorer, args []string) error) *cobra.Command {
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		explorer := query.New(c)
		explorer.Progress = con.counted
		return run(ctx, con, explorer, args)
	})
}

// oneArgument accepts exactly one argument, and otherwise says what to give.
func oneArgument(advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New(advice)
		}
		return nil
	}
}

// printOne prints a value as a JSON line, or its cells as a row.
func printOne(con *console, format output.Options, columns []output.Column, value any, cells ...any) error {
	return list(con, format, columns, []any{value}, func(any) []any { return cells })
}

// list prints each item as a JSON line, or its cells as a row.
func list[T any](con *console, format output.Options, columns []output.Column, items []T, cells func(T) []any) error {
	con.progress.Clear()
	w := output.New(con.out, format, columns...)
	for _, item := range items {
		if err := w.Write(item, cells(item)...); err != nil {
			return err
		}
	}
	return w.Close()
}

func columns(names string) []output.Column {
	numeric := strings.Fields("score count tf df n idf norm documents corpus listed changed deleted skipped failed partition offset page start end size theme similarity")
	var all []output.Column
	for name := range strings.FieldsSeq(names) {
		all = append(all, output.Column{Name: name, Right: slices.Contains(numeric, name)})
	}
	return all
}

func words(keywords []search.Keyword) []string {
	all := make([]string, len(keywords))
	for i, keyword := range keywords {
		all[i] = keyword.Word
	}
	return all
}

// titled names a document by its id, and by its title if that says more.
func titled(document search.Header) string {
	const longestTitle = 60
	if strings.HasSuffix(document.ID, document.Title) {
		return shortID(document.ID)
	}
	return shortID(document.ID) + " (" + display.Truncate(document.Title, longestTitle) + ")"
}
