// Package loaderd gives the loader service its flags and its process.
package loaderd

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/loader/router"
)

type loaderOptions struct {
	Sources      []string      `flag:"source" placeholder:"LOCATION" help:"A bucket prefix or folder that the loader may read. It reads nothing else, whatever a record names."`
	NoSource     bool          `flag:"no-source" help:"Start without a source or an input topic, for a pipeline whose documents are all pushed."`
	ScanInterval time.Duration `flag:"scan-interval" min:"0s" help:"Scan the sources at start and then this often, and follow the file events of folders. With 0, only termflow scan and bucket events load anything."`
	loader.ScanOptions
	loader.Options
}

// Command returns the command of termflow-loader.
func Command() *cobra.Command {
	var options loaderOptions
	var reading loader.ReadOptions
	var converting convert.Options
	var inputs router.Options
	var registry avro.Options
	cmd := &cobra.Command{Use: "termflow-loader", Short: "Read objects and publish their documents"}
	config.Bind(cmd.Flags(), "Loading", &options)
	config.Bind(cmd.Flags(), "Reading", &reading)
	config.Bind(cmd.Flags(), "Converters", &converting)
	config.Bind(cmd.Flags(), "Input topics", &inputs)
	config.Bind(cmd.Flags(), "Schema Registry", &registry)
	command.AddCommonFlags(cmd, "source scan-interval include exclude text-field input-topic")
	return daemon.Command(cmd, func(process daemon.Process) (daemon.Work, error) {
		sources, err := source.ParseAll(options.Sources)
		if err == nil && len(sources)+len(inputs.Topics) == 0 && !options.NoSource {
			err = errors.New("the loader reads only what it is told it may; set --source to s3://bucket/prefix or a folder, " +
				"name an --input-topic, or add --no-source if all documents are pushed")
		}
		converters, convertErr := converting.Parse()
		routers, routeErr := routing(process.Pipeline, &inputs, registry, reading)
		return func(ctx context.Context) error {
			p, described := process.Pipeline, loader.Describe(sources, &reading, converters)
			catalog, err := loader.OpenCatalog(p, described, converters)
			if err != nil {
				return err
			}
			defer catalog.Close()
			if err := loader.AddSources(ctx, p, described); err != nil {
				return err
			}
			instance := &loader.Instance{
				Pipeline: p, Catalog: catalog, Options: options.Options, CacheDir: process.Options.CacheDir("loader"),
				ScanInterval: options.ScanInterval, Scan: options.ScanOptions,
			}
			return p.Run(ctx, instance.Service(), routers)
		}, errors.Join(err, routeErr, convertErr, reading.Validate())
	})
}

// routing returns the loader's routers. The flags are the whole truth
// about inputs: starting without one retires it, so the pipeline does not wait for it.
func routing(p *pipeline.Pipeline, options *router.Options, registry avro.Options, reading loader.ReadOptions) (pipeline.Service, error) {
	inputs, err := options.Inputs(registry, reading.Options)
	if err != nil {
		return pipeline.Service{}, err
	}
	paths, pathsErr := options.Paths()
	r, err := router.New(p, registry, paths)
	routers := r.Service()
	routers.Prepare = func(ctx context.Context) error {
		return router.AddInputs(ctx, p, inputs, func(string) bool { return true })
	}
	return routers, errors.Join(pathsErr, err)
}
