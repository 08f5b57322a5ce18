package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
)

type keywordsOptions struct {
	Output output.Options
	Top    int    `flag:"top" default:"10" min:"0" placeholder:"K" help:"How many keywords to print; 0 means all terms."`
	Text   string `flag:"text" placeholder:"TEXT" help:"Score this text instead of a document, without storing it; - reads standard input."`
	languageOptions
}

// explainedLine is one line of `keywords --format jsonl`.
type explainedLine struct {
	Kind string `json:"kind"`
	query.ExplainedKeyword

	// Type is the document's. A pasted text has none.
	Type string `json:"type,omitempty"`
}

func keywordsCommand() *cobra.Command {
	var options keywordsOptions
	cmd := &cobra.Command{
		Use: "keywords [ID]", Short: "Explain the keywords of a document, or of any text",
		Long: `Shows how each score comes about, from the corpus's frequencies at this moment. ID may be a
file's path. Without one, it scores --text or standard input, which does not join the corpus.`,
		Example: `  termflow keywords docs/whales.txt --top 20
  termflow keywords --text "The white whale sank the ship."
  termflow keywords < draft.txt`,
		Args: cobra.MaximumNArgs(1),
	}
	config.Bind(cmd.Flags(), "Keywords", &options)
	command.AddCommonFlags(cmd, "format top text language")
	return withExplorer(cmd, func(ctx context.Context, con *console, explorer *query.Explorer, args []string) error {
		answer, err := options.ask(ctx, explorer, cmd.InOrStdin(), args)
		if err != nil {
			return err
		}
		return printExplained(con, options.Output, &answer)
	})
}

func (o *keywordsOptions) ask(ctx context.Context, explorer *query.Explorer, input io.Reader, args []string) (query.Explanation, error) {
	switch named := len(args) == 1 && args[0] != "-"; {
	case named && o.Text != "":
		return query.Explanation{}, command.Usage(errors.New("give a document or --text, not both"))
	case named:
		return explorer.Explain(ctx, args[0], o.Top, query.Unlimited)
	case o.Text != "" && o.Text != "-":
		input = strings.NewReader(o.Text)
	case len(args) == 0 && o.Text == "" && isDevice(input):
		return query.Explanation{}, command.Usage(errors.New("name a document, or give a text with --text or on standard input"))
	}
	text, err := query.ReadText(input)
	if err != nil {
		return query.Explanation{}, err
	}
	return explorer.ExplainText(ctx, text, o.code(), o.Top, query.Unlimited)
}

// isDevice reports whether input is a terminal, or nothing, rather than a pipe or a file.
func isDevice(input io.Reader) bool {
	file, ok := input.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func printExplained(con *console, format output.Options, answer *query.Explanation) error {
	var lines []explainedLine
	for _, keyword := range answer.Keywords {
		lines = append(lines, explainedLine{"keyword", keyword, answer.Type})
	}
	for _, phrase := range answer.Phrases {
		lines = append(lines, explainedLine{"phrase", phrase, answer.Type})
	}
	if len(lines) == 0 {
		con.say("There are no terms: the text is empty, or only stop words, numbers and symbols.")
	}
	all := columns("word term count tf df n idf score norm kind")
	if format.Format == output.Table {
		all = slices.DeleteFunc(all, func(c output.Column) bool { return c.Name == "kind" || c.Name == "norm" && answer.Formula.Norm != "l2" })
	}
	err := list(con, format, all, lines, func(k explainedLine) []any {
		return []any{k.Word, k.Term, k.Count, k.TF, k.DF, k.N, k.IDF, k.Score, k.Norm, k.Kind}[:len(all)]
	})
	if format.Format == output.Table && len(lines) > 0 {
		con.say("%s.", answer.Working)
	}
	if format.Format == output.Table && answer.PhraseWorking != "" {
		con.say("Key phrases come after the keywords, with a weight in the place of tf: %s.", answer.PhraseWorking)
	}
	return err
}
