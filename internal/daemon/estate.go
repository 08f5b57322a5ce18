package daemon

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/schemas"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// A service's flags are the whole truth about inputs and exports: starting it
// without one retires that one, so the pipeline does not wait for it.

// routing returns the work of the loader's routers.
func routing(p *pipeline.Pipeline, options *router.Options, registry schemas.Options) (Work, error) {
	inputs, err := options.Inputs(registry)
	if err != nil {
		return nil, err
	}
	paths, pathsErr := options.Paths()
	r, err := router.New(p, registry, paths)
	return func(ctx context.Context) error {
		if err := router.Remember(ctx, p, inputs, func(string) bool { return true }); err != nil {
			return err
		}
		return r.Run(ctx)
	}, errors.Join(pathsErr, err)
}

// exporting returns the work of tfidf's exporter. It runs beside the scoring,
// which must not wait for a Schema Registry.
func exporting(p *pipeline.Pipeline, options *exporter.Options, registry schemas.Options) (Work, error) {
	export, err := options.Export(registry)
	return func(ctx context.Context) error {
		if err := exporter.Set(ctx, p, export, registry); err != nil {
			return err
		}
		return p.EachEpoch(ctx, nil, func(ctx context.Context, epoch pipeline.Epoch) error { return exporter.Run(ctx, p, epoch.Number) })
	}, err
}

// together runs works until ctx ends or one of them fails.
func together(works ...Work) Work {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, work := range works {
			group.Go(func() error { return work(ctx) })
		}
		return group.Wait()
	}
}
