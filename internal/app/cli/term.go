package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
)

func termCommand() *cobra.Command {
	var options struct {
		listingOptions
		languageOptions
	}
	cmd := &cobra.Command{
		Use: "term WORD", Short: "Show how common a word or phrase is, and the documents in which it matters most",
		Long: `The word is stemmed as the corpus is. Its df and idf are live, and need no search index.
Every document that holds it counts, whether or not it is among that document's keywords.
A phrase needs a corpus that was loaded with --phrases.`,
		Example: `  termflow term whales
  termflow term "white whale"`,
		Args: oneArgument("give one word to look up, or a phrase in quotes"),
	}
	config.Bind(cmd.Flags(), "Term", &options)
	command.AddCommonFlags(cmd, "format limit language elasticsearch")
	return withExplorer(cmd, func(ctx context.Context, con *console, explorer *query.Explorer, args []string) error {
		term, err := explorer.Term(ctx, query.TermQuery{Word: args[0], Language: options.code(), Limit: options.Limit})
		if err != nil {
			return err
		}
		if err := printTerm(con, options.Output, &term); err != nil {
			return err
		}
		if term.Note != "" {
			con.say("%s", term.Note)
		} else if term.Total == 0 && term.DF > 0 {
			con.say("The index has none of them yet; `termflow status` shows how far it is.")
		}
		return nil
	})
}

func printTerm(con *console, format output.Options, term *query.Term) error {
	switch format.Format {
	case output.JSONL:
		return printOne(con, format, nil, term)
	case output.CSV:
		hits := term.Hits
		if len(hits) == 0 {
			hits = make([]search.TermHit, 1) // a row for the term itself
		}
		return list(con, format, columns("word term df n idf id title count score"), hits, func(hit search.TermHit) []any {
			if hit.ID == "" {
				return []any{term.Word, term.Term, term.DF, term.N, term.IDF, nil, nil, nil, nil}
			}
			return []any{term.Word, term.Term, term.DF, term.N, term.IDF, hit.ID, hit.Title, hit.Keyword.Count, hit.Score}
		})
	}
	err := printOne(con, format, columns("word term df n idf"), term, term.Word, term.Term, term.DF, term.N, term.IDF)
	if err != nil || len(term.Hits) == 0 {
		return err
	}
	fmt.Fprintln(con.out)
	return list(con, format, columns("score count document"), term.Hits, func(hit search.TermHit) []any {
		return []any{hit.Score, hit.Keyword.Count, titled(hit.Header)}
	})
}
