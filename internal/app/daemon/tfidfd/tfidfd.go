// Package tfidfd gives the tfidf service its flags and its process.
package tfidfd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// Command returns the command of termflow-tfidf.
func Command() *cobra.Command {
	var analysis pipeline.AnalysisOptions
	var options tfidf.Options
	var export exporter.Options
	var registry avro.Options
	bind := func(cmd *cobra.Command) {
		config.Bind(cmd.Flags(), "Analysis", &analysis)
		config.Bind(cmd.Flags(), "Scoring", &options)
		config.Bind(cmd.Flags(), "Export", &export)
		config.Bind(cmd.Flags(), "Schema Registry", &registry)
	}
	return daemon.Command("tfidf", "Count document frequencies and keep scores in step", bind, func(process daemon.Process) (daemon.Work, error) {
		daemon.PaceCollector(daemon.TightGrowth)
		p := process.Pipeline
		service := tfidf.New(p, options, process.Options.CacheDir("tfidf"), p.Registry)
		process.Ops.Handle(tfidf.QueryRoute, service)
		score, scoreErr := daemon.WithAnalysis(p, &analysis, service.Run)
		publish, exportErr := exporting(p, &export, registry)
		return daemon.Together(score, publish), errors.Join(scoreErr, exportErr)
	})
}

// exporting returns the work of tfidf's exporter. It runs beside the scoring,
// which must not wait for a Schema Registry. Starting without an export retires it.
func exporting(p *pipeline.Pipeline, options *exporter.Options, registry avro.Options) (daemon.Work, error) {
	export, err := options.Export(registry)
	return func(ctx context.Context) error {
		if err := exporter.Set(ctx, p, export, registry); err != nil {
			return err
		}
		return p.EachEpoch(ctx, nil, func(ctx context.Context, epoch pipeline.Epoch) error { return exporter.Run(ctx, p, epoch.Number) })
	}, err
}
