package daemon

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
)

// WithAnalysis works on the epochs that have these settings. The first service
// to start decides a new pipeline's.
func WithAnalysis(p *pipeline.Pipeline, options *pipeline.AnalysisOptions, work func(context.Context, pipeline.Epoch) error) (Work, error) {
	analysis, err := options.Analysis()
	return func(ctx context.Context) error {
		if err := p.Begin(ctx, analysis); err != nil {
			return err
		}
		return p.EachEpoch(ctx, analysis, work)
	}, err
}

// Together runs works until ctx ends or one of them fails.
func Together(works ...Work) Work {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, work := range works {
			group.Go(func() error { return work(ctx) })
		}
		return group.Wait()
	}
}
