package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
)

func statusCommand() *cobra.Command {
	var options struct {
		Output  output.Options
		Wait    bool          `flag:"wait" help:"Wait until the pipeline has settled. The exit status is then 3 if some documents failed."`
		Timeout time.Duration `flag:"timeout" min:"0s" help:"Give up waiting after this long; 0 means never."`
		Skipped bool          `flag:"skipped" help:"List every skipped object and why, in place of the status."`
		indexOptions
	}
	cmd := &cobra.Command{
		Use: "status", Short: "Show the corpus's size, each stage's lag, the last scans, and what is wrong", Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Status", &options)
	command.AddCommonFlags(cmd, "format wait timeout skipped no-index elasticsearch")
	return withConnection(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		c.Options.NoIndex = options.NoIndex
		if err := c.OpenOnceStarted(ctx, false); err != nil {
			return err
		}
		var waitErr error
		if options.Wait {
			waitErr = c.Wait(ctx, options.Timeout)
		}
		if waitErr != nil && !errors.Is(waitErr, corpus.ErrNotSettled) {
			return waitErr
		}
		view := c.Pipeline.NewManifestView()
		status, err := c.Status(ctx, view)
		if err != nil {
			return err
		}
		con.progress.Clear()
		if options.Skipped {
			err = printSkipped(ctx, con, options.Output, view)
		} else {
			err = printStatus(con, options.Output, status)
		}
		if err := errors.Join(err, waitErr); err != nil {
			return err
		}
		if status.Outdated && status.Rebuilding == 0 {
			con.say("An earlier release analysed this corpus. %s", c.UpgradeAdvice())
		}
		// What a listing could not read is no failed document.
		if err := con.nameFailures(status.Failures); options.Wait && len(status.PastListing()) > 0 {
			return err
		}
		return nil
	})
}

func printSkipped(ctx context.Context, con *console, format output.Options, view *manifest.View) error {
	skipped, err := view.Skipped(ctx)
	if err != nil {
		return err
	}
	return list(con, format, columns("id reason"), skipped, func(s manifest.Skipped) []any { return []any{s.ID, s.Reason} })
}

func printStatus(con *console, format output.Options, status *corpus.Status) error {
	w := output.New(con.out, format, columns("name value")...)
	if format.Format == output.JSONL {
		return errors.Join(w.Write(status), w.Close())
	}
	w.Row("pipeline", status.Pipeline)
	w.Row("settled", status.Settled)
	w.Row("healthy", status.Healthy)
	scans := map[string]corpus.LastScan{}
	for _, scan := range status.Scans {
		scans[scan.Source] = scan
	}
	for _, source := range status.Sources {
		w.Row("source", source)
		w.Row("last scan", describeScan(scans[source]))
	}
	w.Row("analysis", strings.Join(status.Analysis, " "))
	w.Row("partitions", status.Partitions)
	w.Row("epoch", status.Epoch)
	if status.Outdated {
		w.Row("outdated", true)
	}
	if status.Rebuilding > 0 {
		w.Row("rebuilding into epoch", status.Rebuilding)
	}
	w.Row("read", objectsDone(status.Objects))
	w.Row("documents", status.Documents)
	w.Row("bytes", output.Size(status.Bytes))
	w.Row("vocabulary", status.Vocabulary)
	w.Row("offloaded", status.Offloaded)
	w.Row("skipped", status.Skipped)
	w.Row("failed", status.Failed)
	if status.Kept > 0 {
		w.Row("kept at their last good version", status.Kept)
	}
	for _, stage := range status.Stages {
		w.Row(stage.Name+" lag", stage.Lag+stage.Unaccounted)
	}
	w.Row("partitions rescoring", status.Rescoring)
	for _, problem := range status.Problems {
		w.Row("problem", problem.Problem)
		w.Row("cause", problem.Cause)
		w.Row("fix", problem.Fix)
	}
	return w.Close()
}

func describeScan(scan corpus.LastScan) string {
	if scan.Time.IsZero() {
		return "none recorded"
	}
	text := fmt.Sprintf("%s (%s ago): %s listed, %s new or changed, %s deleted", scan.Time.Format(time.RFC3339),
		max(time.Since(scan.Time), 0).Round(time.Second), display.Count(scan.Listed), display.Count(scan.Changed), display.Count(scan.Deleted))
	if !scan.Complete {
		text += "; incomplete"
	}
	return text
}
