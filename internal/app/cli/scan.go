package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/loader"
)

func scanCommand() *cobra.Command {
	var options struct {
		Output output.Options
		Scan   loader.ScanOptions
	}
	cmd := &cobra.Command{
		Use:   "scan [SOURCE...]",
		Short: "Ask the loader for everything that is new, changed or gone",
		Long: `Scans all of the corpus's sources, or the parts of them that are named. Running services do
the loading, and "termflow status --wait" tells when they are done. If the corpus is embedded
and nothing is running, scan does the loading itself.`,
	}
	config.Bind(cmd.Flags(), "Scan", &options)
	command.AddCommonFlags(cmd, "format allow-empty s3-endpoint")
	return withStartingCorpus(cmd, hasSources, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		scopes, err := source.ParseAll(args)
		if err != nil {
			return command.Usage(err)
		}
		report, err := c.Scan(ctx, corpus.ScanRequest{Scopes: scopes, Options: options.Scan})
		if err != nil {
			return err
		}
		con.progress.Clear()
		w := output.New(con.out, options.Output,
			output.Column{Name: "listed", Right: true}, output.Column{Name: "changed", Right: true}, output.Column{Name: "deleted", Right: true})
		if err := errors.Join(w.Write(report, report.Listed, report.Changed, report.Deleted), w.Close()); err != nil {
			return err
		}
		return con.nameFailures(report.Failures)
	})
}

func hasSources(c *corpus.Corpus) error {
	if len(c.Pipeline.Settings.Definition().GetSources()) == 0 {
		return errors.New("the corpus has no sources; start a loader with --source, or use `termflow run`")
	}
	return nil
}
