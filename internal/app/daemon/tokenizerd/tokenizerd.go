// Package tokenizerd gives the tokenizer service its flags and its process.
package tokenizerd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/tokenizer"
)

// Command returns the command of termflow-tokenizer.
func Command() *cobra.Command {
	var options daemon.AnalysisOptions
	cmd := &cobra.Command{Use: "termflow-tokenizer", Short: "Turn documents into term vectors"}
	config.Bind(cmd.Flags(), "Analysis", &options)
	command.AddCommonFlags(cmd, "analyzer language stop-words phrases")
	return daemon.Command(cmd, func(process daemon.Process) (daemon.Work, error) {
		daemon.DefaultGOGC(daemon.VocabularyGOGC)
		p := process.Pipeline
		process.ServeLag(topology.Tokenizer)
		analysis, err := options.Analysis()
		service := tokenizer.Service(p, analysis)
		service.Follow = options.Follows(cmd.Flags())
		return func(ctx context.Context) error { return p.Run(ctx, service) }, err
	})
}
