package daemon

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/config"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/schemas"
	"github.com/termflow/termflow/internal/search/elastic"
	"github.com/termflow/termflow/internal/source"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
	"github.com/termflow/termflow/services/tokenizer"
)

type loaderOptions struct {
	Sources      []string      `flag:"source" placeholder:"LOCATION" help:"A bucket prefix or folder that the loader may read. It reads nothing else, whatever a record names."`
	ScanInterval time.Duration `flag:"scan-interval" min:"0s" help:"Scan the sources at start and then this often. With 0, only termflow scan and bucket events load anything."`
	loader.ScanOptions
	loader.Options
}

// Loader returns the command of termflow-loader.
func Loader() *cobra.Command {
	var options loaderOptions
	var reading loader.Reading
	var inputs router.Options
	var registry schemas.Options
	bind := func(cmd *cobra.Command) {
		config.Bind(cmd.Flags(), "Loading", &options)
		config.Bind(cmd.Flags(), "Reading", &reading)
		config.Bind(cmd.Flags(), "Input topics", &inputs)
		config.Bind(cmd.Flags(), "Schema Registry", &registry)
	}
	return Command("loader", "Read objects and publish their documents", bind, func(process Process) (Work, error) {
		sources, err := source.ParseAll(options.Sources)
		if err == nil && len(sources)+len(inputs.Topics) == 0 {
			err = errors.New("the loader reads only what it is told it may; set --source to s3://bucket/prefix or a folder, or name an --input-topic")
		}
		route, routeErr := routing(process.Pipeline, &inputs, registry)
		return func(ctx context.Context) error {
			p, described := process.Pipeline, loader.Describe(sources, &reading)
			catalog, err := loader.OpenCatalog(p, described)
			if err != nil {
				return err
			}
			defer catalog.Close()
			if err := loader.Remember(ctx, p, described); err != nil {
				return err
			}
			service := &loader.Service{
				Pipeline: p, Catalog: catalog, Options: options.Options, CacheDir: process.Options.CacheDir("loader"),
				ScanInterval: options.ScanInterval, Scan: options.ScanOptions,
			}
			return together(service.Run, route)(ctx)
		}, errors.Join(err, routeErr, reading.Validate())
	})
}

// Tokenizer returns the command of termflow-tokenizer.
func Tokenizer() *cobra.Command {
	var analysis pipeline.AnalysisOptions
	bind := func(cmd *cobra.Command) { config.Bind(cmd.Flags(), "Analysis", &analysis) }
	return Command("tokenizer", "Turn documents into term vectors", bind, func(process Process) (Work, error) {
		collectOften()
		return withAnalysis(process.Pipeline, &analysis, func(ctx context.Context, epoch pipeline.Epoch) error {
			return tokenizer.Run(ctx, process.Pipeline, epoch)
		})
	})
}

// TFIDF returns the command of termflow-tfidf.
func TFIDF() *cobra.Command {
	var analysis pipeline.AnalysisOptions
	var options tfidf.Options
	var export exporter.Options
	var registry schemas.Options
	bind := func(cmd *cobra.Command) {
		config.Bind(cmd.Flags(), "Analysis", &analysis)
		config.Bind(cmd.Flags(), "Scoring", &options)
		config.Bind(cmd.Flags(), "Export", &export)
		config.Bind(cmd.Flags(), "Schema Registry", &registry)
	}
	return Command("tfidf", "Count document frequencies and keep scores in step", bind, func(process Process) (Work, error) {
		collectOften()
		p := process.Pipeline
		service := tfidf.New(p, options, process.Options.CacheDir("tfidf"), p.Registry)
		process.Ops.Handle(tfidf.QueryRoute, service)
		score, scoreErr := withAnalysis(p, &analysis, service.Run)
		publish, exportErr := exporting(p, &export, registry)
		return together(score, publish), errors.Join(scoreErr, exportErr)
	})
}

// collectOften keeps the heap close to the size of the vocabulary, unless GOGC
// says otherwise. That holds no pointers, so a collection costs little.
func collectOften() {
	const growthPercent = 15
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
}

// withAnalysis works on the epochs that have these settings. The first service
// to start decides a new pipeline's.
func withAnalysis(p *pipeline.Pipeline, options *pipeline.AnalysisOptions, work func(context.Context, pipeline.Epoch) error) (Work, error) {
	analysis, err := options.Analysis()
	return func(ctx context.Context) error {
		if err := p.Begin(ctx, analysis); err != nil {
			return err
		}
		return p.EachEpoch(ctx, analysis, work)
	}, err
}

// Indexer returns the command of termflow-indexer.
func Indexer() *cobra.Command {
	var options elastic.Options
	bind := func(cmd *cobra.Command) { config.Bind(cmd.Flags(), "Elasticsearch", &options) }
	return Command("indexer", "Write documents and scores to Elasticsearch", bind, func(process Process) (Work, error) {
		if !options.Enabled() {
			return nil, errors.New("the indexer needs --elasticsearch")
		}
		p := process.Pipeline
		index, err := elastic.Open(options, p.Prefix())
		return func(ctx context.Context) error {
			defer index.Close()
			return p.EachEpoch(ctx, nil, indexer.New(p, index, pipeline.ElasticIndexer, p.Registry).Run)
		}, err
	})
}
