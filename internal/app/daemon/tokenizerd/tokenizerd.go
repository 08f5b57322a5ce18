// Package tokenizerd gives the tokenizer service its flags and its process.
package tokenizerd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/tokenizer"
)

// Command returns the command of termflow-tokenizer.
func Command() *cobra.Command {
	var options settings.AnalysisOptions
	bind := func(cmd *cobra.Command) { config.Bind(cmd.Flags(), "Analysis", &options) }
	return daemon.Command("tokenizer", "Turn documents into term vectors", bind, func(process daemon.Process) (daemon.Work, error) {
		daemon.DefaultGOGC(daemon.VocabularyGOGC)
		p := process.Pipeline
		analysis, err := options.Analysis()
		return func(ctx context.Context) error { return p.Run(ctx, tokenizer.Service(p, analysis)) }, err
	})
}
