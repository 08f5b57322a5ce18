package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/reset"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
)

type searchesOptions struct {
	query.Bounds
	Only   string `flag:"only" enum:"commonest,empty,unopened" placeholder:"LIST" help:"Print this list alone."`
	Output output.Options
	Limit  int  `flag:"limit" short:"n" default:"0" min:"0" placeholder:"N" help:"Queries for each list; 0 means ten in a table, and otherwise all."`
	Erase  bool `flag:"erase" help:"Delete the whole search log, and nothing else. It asks first."`
	consentOptions
}

func searchesCommand() *cobra.Command {
	var options searchesOptions
	cmd := &cobra.Command{
		Use: "searches", Short: "Report what people search for, what finds nothing, and what they never open", Args: cobra.NoArgs,
		Long: "Reads the log that `termflow serve --search-log` keeps; by default, all of it.\nJSON Lines and CSV have one row for each query.",
		Example: `  termflow searches --since 7d
  termflow searches --only empty --format csv`,
	}
	config.Bind(cmd.Flags(), "Searches", &options)
	command.AddCommonFlags(cmd, "since until through only format limit erase yes")
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		if options.Erase {
			return options.erase(ctx, con, c)
		}
		return options.report(ctx, con, c)
	})
}

func (o *searchesOptions) report(ctx context.Context, con *console, c *corpus.Corpus) error {
	const tableRows = 10
	q, err := o.Searches(o.Limit, time.Now())
	if err != nil {
		return err
	}
	if o.Output.Format == output.Table {
		q.Limit = cmp.Or(q.Limit, tableRows)
	}
	if err := c.JoinSearches(ctx); err != nil {
		return err
	}
	con.Step("reading the search log")
	found, err := query.New(c).Searches(ctx, q, query.Unlimited)
	if err != nil {
		return err
	}
	err = printSearches(con, o.Output, o.Only, found)
	sumUpSearches(con, q, found)
	return err
}

// erase goes by the topics that exist, so that it also finishes a job that was interrupted.
func (o *searchesOptions) erase(ctx context.Context, con *console, c *corpus.Corpus) error {
	if o.Bounds != (query.Bounds{}) || o.Only != "" || o.Limit != 0 {
		return command.Usage(errors.New("--erase deletes the whole log, never a part; leave out --since, --until, --through, --only and --limit"))
	}
	topics := topology.TopicNames(c.Pipeline.TopicsOf(searchlog.Joiner))
	cluster, err := c.Pipeline.Kafka.Describe(ctx, topics...)
	if err != nil {
		return err
	}
	var items []reset.Item
	for _, topic := range topics {
		if _, exists := cluster.Topics[topic]; exists {
			items = append(items, reset.Item{Kind: "topic", Name: topic})
		}
	}
	if len(items) == 0 {
		con.say("There is no search log, so nothing to delete.")
		return nil
	}
	if err := listItems(con, o.Output, items); err != nil {
		return err
	}
	if err := o.ask(ctx, con); err != nil {
		return err
	}
	if err := c.Pipeline.Settings.Disable(ctx, searchlog.Joiner); err != nil {
		return fmt.Errorf("%w\nthe log is not yet erased; the same command goes on from here", err)
	}
	con.say("Erased the search log. A server with --search-log begins a new one with its next search.")
	return nil
}
