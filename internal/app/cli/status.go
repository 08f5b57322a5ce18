package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/platform/config"
)

func statusCommand() *cobra.Command {
	var options struct {
		Output  output.Options
		Wait    bool          `flag:"wait" help:"Wait until the pipeline has settled. The exit status is then 3 if some documents failed."`
		Timeout time.Duration `flag:"timeout" min:"0s" help:"Give up waiting after this long; 0 means never."`
		indexOptions
	}
	cmd := &cobra.Command{
		Use: "status", Short: "Show each stage's lag, the corpus's size and failures, and whether it has settled", Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Status", &options)
	command.AddCommonFlags(cmd, "format wait timeout no-index elasticsearch")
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
		status, err := c.Status(ctx, c.Pipeline.NewManifestView())
		if err != nil {
			return err
		}
		con.progress.Clear()
		if err := errors.Join(printStatus(con, options.Output, status), waitErr); err != nil {
			return err
		}
		if status.Outdated && status.Rebuilding == 0 {
			con.say("An earlier release analysed this corpus. %s", c.UpgradeAdvice())
		}
		if err := con.nameFailures(status.Failures); options.Wait {
			return err
		}
		return nil
	})
}

func printStatus(con *console, format output.Options, status *corpus.Status) error {
	w := output.New(con.out, format, columns("name value")...)
	if format.Format == output.JSONL {
		return errors.Join(w.Write(status), w.Close())
	}
	w.Row("pipeline", status.Pipeline)
	w.Row("settled", status.Settled)
	for _, source := range status.Sources {
		w.Row("source", source)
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
	return w.Close()
}
