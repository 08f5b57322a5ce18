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

// searcher is one `termflow search`.
type searcher struct {
	*console

	selector *selector
	flags    struct {
		listingOptions
		query.Listing
		Offset int `flag:"offset" min:"0" placeholder:"N" help:"Pass over this many results, for the next page."`
	}
}

func searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search [QUERY]", Short: "Search the titles, names and text of the documents",
		Long: `A query has words in any form, "a phrase", this OR that, -without, prefix*, and title:word,
type:pdf, language:de or author:"Ann Lee" for any metadata name. Put '…' round a query with "…".
--match best ranks without needing every word, forgives typos, and takes a whole paragraph.`,
		Example: `  termflow search '"white whale" ship OR boat -harpoon' --since 2024 --facets type,folder
  termflow search --match best why does the printer keep jamming`,
	}
	s := &searcher{}
	config.Bind(cmd.Flags(), "Search", &s.flags)
	s.selector = bindSelection(cmd)
	command.AddCommonFlags(cmd, "sort facets "+selectionFlags+" format limit")
	return withFinder(cmd, s.run)
}

func (s *searcher) run(ctx context.Context, con *console, finder *query.Finder, args []string) error {
	s.console = con
	q, err := s.query(args)
	if err != nil {
		return err
	}
	results, err := finder.Search(ctx, q)
	if err != nil {
		return err
	}
	shown := results
	// Only a table, which people read, shows other documents: a program would take them for matches.
	if results.Total == 0 && s.flags.Output.Format == output.Table && strings.TrimSpace(q.Text) != "" {
		q.Match = search.MatchClosest
		shown, err = finder.Search(ctx, q)
	}
	if err != nil {
		return err
	}
	if err := printResults(con, s.flags.Output, shown, hasFacets(q)); err != nil {
		return err
	}
	s.sayHowMany(shown)
	if results.Total == 0 {
		s.explainEmpty(q.Selection, len(shown.Hits) > 0)
	}
	s.advise(results)
	return nil
}

func (s *searcher) query(args []string) (search.Query, error) {
	selection, err := s.selector.selection(args)
	if err != nil {
		return search.Query{}, err
	}
	q, err := s.flags.Query(selection, s.flags.Offset, s.flags.Limit)
	if len(args) == 0 && s.selector.inForce(selection) == "" && !hasFacets(q) && q.Sort != search.ByTime {
		return q, command.Usage(errors.New("give some words to search for, or a filter"))
	}
	return q, err
}

func (s *searcher) sayHowMany(results search.Results) {
	switch last := s.flags.Offset + len(results.Hits); {
	case results.Total > 0 && len(results.Hits) == 0:
		s.say("No more results: there are %s.", display.Count(results.Total))
	case int64(last) < results.Total:
		s.say("%d to %d of %s; --offset %d shows the next.", s.flags.Offset+1, last, display.Plural(results.Total, "document"), last)
	}
}

func (s *searcher) explainEmpty(selection search.Selection, closestShown bool) {
	if closestShown {
		s.say("No document matches. Those above are the closest matches, and lack some of the query.")
	} else {
		s.say("No document matches.")
	}
	if filters := s.selector.inForce(selection); filters != "" {
		s.say("Filters in force: %s.", filters)
	}
	if quoted := requoted(selection.Text); quoted != selection.Text {
		s.say("If those words belong together, keep their quotes from the shell: %s.", display.ShellWord(quoted))
	}
}

func (s *searcher) advise(results search.Results) {
	for _, note := range results.Notes {
		s.say("%s", note)
	}
	if results.Suggestion != "" {
		s.say("Did you mean %s?", display.ShellWord(results.Suggestion))
	}
}

func hasFacets(q search.Query) bool { return q.Facets > 0 || len(q.FacetFields) > 0 }
