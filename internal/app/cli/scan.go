package cli

import (
	"context"
	"time"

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
		Every  time.Duration `flag:"every" min:"0s" help:"How often a schedule runs this scan, so that status and the alerts notice when it stops."`
	}
	cmd := &cobra.Command{
		Use:   "scan [SOURCE...]",
		Short: "Ask the loader for everything that is new, changed or gone",
		Long: `Scans all of the corpus's sources, or the parts of them that are named. Running services do
the loading, and "termflow status --wait" tells when they are done. If the corpus is embedded
and nothing is running, scan does the loading itself. The last three counts are those of
"termflow status" as the scan ends.`,
	}
	config.Bind(cmd.Flags(), "Scan", &options)
	command.AddCommonFlags(cmd, "format allow-empty s3-endpoint")
	return withConnection(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		scopes, err := source.ParseAll(args)
		if err != nil {
			return command.Usage(err)
		}
		r, err := c.Scan(ctx, corpus.ScanRequest{Scopes: scopes, Options: options.Scan, Interval: options.Every})
		if err != nil {
			return err
		}
		counts := columns("listed changed deleted documents skipped failed")
		if err := printOne(con, options.Output, counts, r, r.Listed, r.Changed, r.Deleted, r.Documents, r.Skipped, r.Failed); err != nil {
			return err
		}
		return con.nameFailures(r.Failures)
	})
}
