// Package tfidfd gives the tfidf service its flags and its process.
package tfidfd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// Command returns the command of termflow-tfidf.
func Command() *cobra.Command {
	var analysisOptions daemon.AnalysisOptions
	var options tfidf.Options
	var exportOptions exporter.Options
	var registry avro.Options
	cmd := &cobra.Command{Use: "termflow-tfidf", Short: "Count document frequencies and keep scores in step"}
	config.Bind(cmd.Flags(), "Analysis", &analysisOptions)
	config.Bind(cmd.Flags(), "Scoring", &options)
	config.Bind(cmd.Flags(), "Export", &exportOptions)
	config.Bind(cmd.Flags(), "Schema Registry", &registry)
	command.AddCommonFlags(cmd, "top tolerance language phrases export")
	return daemon.Command(cmd, func(process daemon.Process) (daemon.Work, error) {
		daemon.DefaultGOGC(daemon.VocabularyGOGC)
		p := process.Pipeline
		options.FollowUnlessGiven(cmd.Flags())
		instance := tfidf.New(p, options, process.Options.CacheDir("tfidf"), p.Registry)
		process.Ops.Handle(tfidf.QueryRoute, instance)
		process.ServeLag(topology.TFIDF)
		analysis, analysisErr := analysisOptions.Analysis()
		export, exportErr := exportOptions.Export(registry)
		// Scoring must not wait for a Schema Registry. Starting without an export retires it.
		exporting := exporter.Service(p)
		exporting.Prepare = func(ctx context.Context) error { return exporter.Set(ctx, p, export, registry) }
		scoring := instance.Service(analysis)
		scoring.Follow = analysisOptions.Follows(cmd.Flags())
		work := func(ctx context.Context) error { return p.Run(ctx, scoring, exporting, p.UpgradeFinisher()) }
		return work, errors.Join(analysisErr, exportErr)
	})
}
