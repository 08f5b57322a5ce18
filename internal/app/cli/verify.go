package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/verify"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
)

func verifyCommand() *cobra.Command {
	var options struct {
		Output  output.Options
		Repair  bool          `flag:"repair" help:"Have what differs published again, then verify once more."`
		Timeout time.Duration `flag:"timeout" default:"10m" min:"1s" help:"How long a repair waits for running services to settle."`
		indexOptions
	}
	cmd := &cobra.Command{
		Use:   "verify [SOURCE...]",
		Short: "Recount from the sources, and name what differs in frequencies, scores and indices",
		Long: `Reads every source again, or the parts that are named; other documents then count as they were
published. The exit status is 1 if there are differences, and 0 once --repair has mended them.`,
		Example: "  termflow verify\n  termflow verify s3://bucket/reports --repair",
	}
	config.Bind(cmd.Flags(), "Verify", &options)
	command.AddCommonFlags(cmd, "format repair timeout no-index elasticsearch s3-endpoint")
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		named, err := source.ParseAll(args)
		if err != nil {
			return command.Usage(err)
		}
		if err := verify.MendDamage(ctx, c, options.Repair); err != nil {
			return err
		}
		indexer, err := c.Indexer(ctx)
		if err != nil {
			return err
		}
		if options.NoIndex {
			indexer = topology.NoIndexer
		}
		if !c.CanReach(indexer) {
			return command.Usage(errors.New("verify checks the indices too; set --elasticsearch, or --no-index to leave them out"))
		}
		catalog, _, err := c.OpenScopes(named)
		if err != nil {
			return err
		}
		defer catalog.Close()
		verifier := &verify.Verifier{Corpus: c, Catalog: catalog, Scopes: named, Indexer: indexer}
		found, err := verifier.Verify(ctx)
		if err != nil {
			return err
		}
		if !options.Repair || len(found.Differences) == 0 {
			return errors.Join(printDifferences(con, options.Output, found.Differences, nil), summarizeVerify(con, c, found, "mend them with --repair"))
		}
		left, err := verifier.Repair(ctx, found, options.Timeout)
		if err != nil {
			return errors.Join(printDifferences(con, options.Output, found.Differences, nil), err)
		}
		if err := printDifferences(con, options.Output, left.Differences, found.Differences); err != nil {
			return err
		}
		if len(left.Differences) == 0 {
			con.say("Repaired %s.", display.Plural(len(found.Differences), "difference"))
		}
		return summarizeVerify(con, c, left, "the repair left them; if the sources are at rest, see `termflow dead-letters`, then try `termflow rebuild`")
	})
}

// printDifferences lists the earlier differences that are gone, as repaired, and then those that are left.
func printDifferences(con *console, format output.Options, left, earlier []verify.Difference) error {
	type row struct {
		verify.Difference

		Repaired bool `json:"repaired"`
	}
	isLeft := map[[2]string]bool{}
	for _, difference := range left {
		isLeft[[2]string{string(difference.Place), difference.Subject}] = true
	}
	var rows []row
	for _, difference := range earlier {
		if !isLeft[[2]string{string(difference.Place), difference.Subject}] {
			rows = append(rows, row{difference, true})
		}
	}
	for _, difference := range left {
		rows = append(rows, row{difference, false})
	}
	return list(con, format, columns("place subject repaired problem"), rows, func(r row) []any {
		return []any{string(r.Place), idCell(format, r.Subject), r.Repaired, r.Problem}
	})
}

// idCell shortens an id for people only.
func idCell(format output.Options, id string) string {
	if format.Format == output.Table {
		return shortID(id)
	}
	return id
}

func summarizeVerify(con *console, c *corpus.Corpus, report *verify.Report, advice string) error {
	outcome := "no differences"
	if len(report.Differences) > 0 {
		outcome = display.Plural(len(report.Differences), "difference")
	}
	con.say("Recounted %s of %s, with %s: %s.",
		display.Count(report.Recounted), display.Plural(report.Documents, "document"), display.Plural(report.Terms, "term"), outcome)
	if report.Earlier > 0 {
		con.say("Checked against their stored terms and not their sources, since an earlier release read them: %s. %s",
			display.Plural(report.Earlier, "document"), earlierAdvice(c, report))
	}
	if report.KnownFailures > 0 {
		con.say("Not counted as differences: %s, which `termflow dead-letters` lists.", display.Plural(report.KnownFailures, "known failure"))
	}
	if !report.Settled {
		con.say("The pipeline was not settled, so a difference may be work in progress; see `termflow status`.")
	}
	for _, unread := range report.Unread {
		con.say("not checked: %s: %s", shortID(unread.ID), unread.Reason)
	}
	var err error
	for _, unlisted := range report.Unlisted {
		err = errors.Join(err, fmt.Errorf("not checked: %w", unlisted))
	}
	switch {
	case len(report.Differences) > 0:
		return errors.Join(err, fmt.Errorf("the corpus has differences from its sources; %s", advice))
	case err == nil && len(report.Unread) > 0:
		return command.ErrSomeFailed
	}
	return err
}

func earlierAdvice(c *corpus.Corpus, report *verify.Report) string {
	if report.Outdated {
		return c.UpgradeAdvice()
	}
	return "`termflow scan` reads again those that come from a source."
}
