// Package tokenizerd gives the tokenizer service its flags and its process.
package tokenizerd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/tokenizer"
)

// Command returns the command of termflow-tokenizer.
func Command() *cobra.Command {
	var analysis pipeline.AnalysisOptions
	bind := func(cmd *cobra.Command) { config.Bind(cmd.Flags(), "Analysis", &analysis) }
	return daemon.Command("tokenizer", "Turn documents into term vectors", bind, func(process daemon.Process) (daemon.Work, error) {
		daemon.PaceCollector(daemon.TightGrowth)
		return daemon.WithAnalysis(process.Pipeline, &analysis, func(ctx context.Context, epoch pipeline.Epoch) error {
			return tokenizer.Run(ctx, process.Pipeline, epoch)
		})
	})
}
