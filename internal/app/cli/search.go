package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

func searchCommand() *cobra.Command {
	var options struct {
		listingOptions
		Offset   int      `flag:"offset" min:"0" placeholder:"N" help:"Pass over this many results, for the next page."`
		Source   string   `flag:"source" placeholder:"PREFIX" help:"Only documents in this folder, or whose id starts with this."`
		Keywords []string `flag:"keyword" placeholder:"TERMS" help:"Only documents with these keywords, given as the terms (stems) that the keywords command prints."`
		Type     string   `flag:"type" placeholder:"TYPES" help:"Only documents of this type, such as pdf, or of one of several, such as doc,docx."`
		languageOptions
	}
	var metadata []string
	cmd := &cobra.Command{
		Use: "search QUERY", Short: "Search the text of the documents",
		Long: `Finds the documents that hold every word, in any form, and every "quoted phrase".
With an empty query, it lists the documents that pass the filters.`,
		Example: `  termflow search page cache
  termflow search '"white whale" ship' --source books --metadata author=Melville`,
	}
	config.Bind(cmd.Flags(), "Search", &options)
	command.AddCommonFlags(cmd, "format limit offset source keyword type language metadata elasticsearch")
	// Not a list setting, which would split a value at its commas.
	cmd.Flags().Var((*repeated)(&metadata), "metadata", "Only documents with this metadata value. Give the flag once for each.")
	return withFinder(cmd, func(ctx context.Context, con *console, finder *query.Finder, args []string) (err error) {
		q := search.Query{Selection: search.Selection{Text: strings.Join(args, " "), Language: options.code(), Type: options.Type, Sources: []string{idPrefix(options.Source)}, Keywords: options.Keywords}, Offset: options.Offset, Limit: options.Limit}
		if q.Metadata, err = query.ParseFilters(metadata); err != nil {
			return err
		}
		if len(args) == 0 && options.Source+q.Language+q.Type == "" && len(q.Keywords)+len(metadata) == 0 {
			return command.Usage(errors.New("give some words to search for, or a filter"))
		}
		results, err := finder.Search(ctx, q)
		if err != nil {
			return err
		}
		if err := printHits(con, options.Output, results.Hits); err != nil {
			return err
		}
		switch shown := q.Offset + len(results.Hits); {
		case results.Total == 0:
			con.say("No document matches.")
		case len(results.Hits) == 0:
			con.say("No more results: there are %s.", display.Count(results.Total))
		case int64(shown) < results.Total:
			con.say("%d to %d of %s; --offset %d shows the next.", q.Offset+1, shown, display.Plural(results.Total, "document"), shown)
		}
		return nil
	})
}

// repeated is a flag that may be given several times.
type repeated []string

func (r *repeated) Type() string   { return "name=value" }
func (r *repeated) String() string { return strings.Join(*r, " ") }
func (r *repeated) Set(value string) error {
	*r = append(*r, value)
	return nil
}

// idPrefix turns a path into the start of its documents' ids. Anything else is
// such a start already.
func idPrefix(prefix string) string {
	place, err := source.Parse(prefix)
	if err != nil || strings.Contains(prefix, "://") {
		return prefix
	}
	info, err := os.Stat(prefix)
	if err == nil && info.IsDir() || filepath.IsAbs(prefix) && strings.HasSuffix(prefix, "/") {
		return strings.TrimSuffix(place.String(), "/") + "/"
	}
	_, parentErr := os.Stat(filepath.Dir(prefix))
	if err == nil || filepath.IsAbs(prefix) || parentErr == nil && strings.Contains(prefix, "/") {
		return place.String()
	}
	return prefix
}

func printHits(con *console, format output.Options, hits []search.Hit) error {
	if format.Format != output.Table {
		return list(con, format, columns("id title language time score keywords snippet metadata type"), hits, func(hit search.Hit) []any {
			var snippet string
			if len(hit.Snippets) > 0 {
				snippet = hit.Snippets[0].String()
			}
			return []any{hit.ID, hit.Title, hit.Language, hit.Time, hit.Score, words(hit.Keywords), snippet, string(hit.Metadata), hit.Type}
		})
	}
	// A snippet is too wide for a column, so each hit gets lines of its own.
	const width = 110
	w := output.New(con.out, format, columns("score document")...)
	for _, hit := range hits {
		w.Row(hit.Score, titled(hit.Header))
		if len(hit.Snippets) > 0 {
			w.Row(nil, "  "+display.Truncate(marked(hit.Snippets[0]), width))
		}
		if len(hit.Keywords) > 0 {
			w.Row(nil, "  "+display.Truncate("keywords: "+strings.Join(words(hit.Keywords), ", "), width))
		}
	}
	return w.Close()
}

// marked puts brackets round the matches, and starts shortly before the first.
func marked(snippet search.Snippet) string {
	const lead = 40
	var line strings.Builder
	for i, segment := range snippet {
		switch before := []rune(segment.Text); {
		case segment.Match:
			line.WriteString("[" + segment.Text + "]")
		case i == 0 && len(snippet) > 1 && len(before) > lead:
			line.WriteString("…" + string(before[len(before)-lead:]))
		default:
			line.WriteString(segment.Text)
		}
	}
	return line.String()
}
