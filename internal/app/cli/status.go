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

type statusOptions struct {
	Output  output.Options
	Wait    bool          `flag:"wait" help:"Wait until the pipeline has settled. The exit status is then 3 if some documents failed."`
	Timeout time.Duration `flag:"timeout" min:"0s" help:"Give up waiting after this long; 0 means never."`
	indexOptions
}

func statusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use: "status", Short: "Show each stage's lag, the corpus's size and failures, and whether it has settled", Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Status", &options)
	command.AddCommonFlags(cmd, "format wait timeout no-index elasticsearch")
	anyState := func(*corpus.Corpus) error { return nil }
	return withStartingCorpus(cmd, anyState, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		c.Options.NoIndex = options.NoIndex
		if err := c.Pipeline.Settings.Check(ctx); err != nil {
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
		if err := con.nameFailures(status.Failures); options.Wait {
			return err
		}
		return nil
	})
}

func printStatus(con *console, format output.Options, status *corpus.Status) error {
	w := output.New(con.out, format, output.Column{Name: "name"}, output.Column{Name: "value"})
	if format.Format == output.JSONL {
		return errors.Join(w.Write(status), w.Close())
	}
	var err error
	row := func(name string, value any) { err = errors.Join(err, w.Write(nil, name, value)) }
	row("pipeline", status.Pipeline)
	row("settled", status.Settled)
	for _, source := range status.Sources {
		row("source", source)
	}
	row("analysis", strings.Join(status.Analysis, " "))
	row("partitions", status.Partitions)
	row("epoch", status.Epoch)
	if status.Rebuilding > 0 {
		row("rebuilding into epoch", status.Rebuilding)
	}
	row("documents", status.Documents)
	row("bytes", output.Size(status.Bytes))
	row("vocabulary", status.Vocabulary)
	row("offloaded", status.Offloaded)
	row("skipped", status.Skipped)
	row("failed", status.Failed)
	if status.Kept > 0 {
		row("kept at their last good version", status.Kept)
	}
	for _, stage := range status.Stages {
		row(stage.Name+" lag", stage.Lag+stage.Unaccounted)
	}
	row("partitions rescoring", status.Rescoring)
	return errors.Join(err, w.Close())
}
