package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

type showOptions struct {
	Output output.Options
	Page   int  `flag:"page" min:"0" placeholder:"N" help:"Only this page, slide or sheet, counted from 1; 0 means all."`
	List   bool `flag:"list" help:"List the query's matches with their places, instead of the text."`
	query.Matching
}

func showCommand() *cobra.Command {
	var options showOptions
	cmd := &cobra.Command{
		Use: "show ID [QUERY]", Short: "Print a document's text, or where a query matches in it",
		Long: `ID may be a file's path. A terminal shows the pages' numbers and marks the query's matches.
A file or a pipe gets the text exactly as it was indexed.`,
		Example: `  termflow show docs/manual.pdf --page 12
  termflow show docs/manual.pdf paper jam --list
  termflow show docs/manual.pdf > manual.txt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a document, by its id or its path")
			}
			return nil
		},
	}
	config.Bind(cmd.Flags(), "Show", &options)
	command.AddCommonFlags(cmd, "page list match format elasticsearch")
	command.TakeQuery(cmd)
	return withFinder(cmd, options.show)
}

func (o *showOptions) show(ctx context.Context, con *console, finder *query.Finder, args []string) error {
	match, err := o.Mode()
	if err != nil {
		return err
	}
	// Each piece is a request, and has the query planned anew, so they are as large as may be.
	q := search.PieceQuery{ID: args[0], Text: strings.TrimSpace(queryOf(args[1:])), Match: match, Page: o.Page, Size: search.MaxPieceBytes}
	if o.List && q.Text == "" {
		return command.Usage(errors.New("--list lists a query's matches; give some words after the document"))
	}
	printer := o.printer(con)
	var size, shown, total int
	err = finder.EachPiece(ctx, q, func(piece *search.Piece) error {
		size, shown, total = piece.Size, shown+len(piece.Matches), piece.TotalMatches
		return printer.print(piece)
	})
	if err != nil {
		return err
	}
	if err := printer.Close(); err != nil {
		return err
	}
	switch {
	case size == 0:
		con.say("The document has no text.")
	case q.Text != "" && o.Page > 0:
		con.say("Matches: %s on this page, %s in the whole text.", display.Count(shown), display.Count(total))
	case q.Text != "":
		con.say("Matches: %s.", display.Count(total))
	}
	return nil
}

func (o *showOptions) printer(con *console) piecePrinter {
	switch {
	case o.List && o.Output.Format == output.Table:
		return &matchList{output.New(con.out, o.Output, columns("page start snippet")...), true}
	case o.List:
		return &matchList{output.New(con.out, o.Output, columns("id page start end text snippet")...), false}
	case o.Output.Format == output.Table:
		return &wholeText{Text: output.NewText(con.out)}
	}
	return &pieceRows{Writer: output.New(con.out, o.Output, columns("id page from to text")...), perPage: o.Output.Format == output.CSV}
}
