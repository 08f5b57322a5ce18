package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/gc"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/s3"
)

func gcCommand() *cobra.Command {
	var options struct {
		Output output.Options
		GC     gc.Options
	}
	cmd := &cobra.Command{
		Use: "gc", Short: "Remove the offloaded values that no record names any more", Args: cobra.NoArgs,
		Long: `A value goes once two runs, a grace period apart, have both found it unused, so run gc regularly.
It is safe beside running services.`,
	}
	config.Bind(cmd.Flags(), "Collection", &options)
	command.AddCommonFlags(cmd, "format grace dry-run s3-endpoint")
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		w := output.New(con.out, options.Output, output.Column{Name: "topic"}, output.Column{Name: "in use", Right: true},
			output.Column{Name: "waiting", Right: true}, output.Column{Name: "removed", Right: true}, output.Column{Name: "bytes", Right: true})
		var total gc.Result
		con.progress.Set("reading the topics")
		err := c.Collect(ctx, options.GC, func(result gc.Result) error {
			total.Waiting, total.Removed = total.Waiting+result.Waiting, total.Removed+result.Removed
			total.RemovedBytes += result.RemovedBytes
			return w.Write(result, result.Topic, result.InUse, result.Waiting, result.Removed, output.Size(result.RemovedBytes))
		})
		con.progress.Clear()
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
		verb := "Would remove"
		if !options.GC.DryRun {
			verb = "Removed"
			if err := gc.Expire(ctx, c.Pipeline); err != nil {
				con.say("No lifecycle rule was set, so only gc removes the values of expired dead letters: %v", s3.Explain(err))
			}
		}
		con.say("%s %s, %s; %s unused but within the grace period.",
			verb, display.Plural(total.Removed, "offloaded value"), display.Bytes(total.RemovedBytes), display.Count(total.Waiting))
		return nil
	})
}
