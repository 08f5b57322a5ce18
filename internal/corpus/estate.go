package corpus

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// route runs the routers for the metadata topic and the remembered inputs.
func (c *Corpus) route(ctx context.Context, chain *Chain) error {
	r, err := router.New(c.Pipeline, chain.Registry, router.InputPaths(c.Pipeline))
	if err != nil {
		return err
	}
	return r.Run(ctx)
}

// finishExport exports an epoch that has only just become the active one, when
// its chain has stopped and so cannot.
func (c *Corpus) finishExport(ctx context.Context, chain *Chain) error {
	const pause = 50 * time.Millisecond
	export := c.Definition().GetExport()
	if export == nil || chain.running {
		return nil
	}
	stage := c.ExporterStage(chain.Epoch.Number, export)
	behind := func(ctx context.Context) (bool, error) {
		progress, err := c.Measure(ctx, stage)
		return err == nil && progress[0].Lag+progress[0].Unaccounted > 0, err
	}
	if behind, err := behind(ctx); !behind {
		return err
	}
	c.waitLikeAService(chain)
	defer c.beImpatient()
	group, ctx := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(ctx)
	defer stop()
	group.Go(func() error {
		return pipeline.UnlessStopped(running, exporter.Run(running, c.Pipeline, chain.Epoch.Number))
	})
	group.Go(func() error {
		defer stop()
		for {
			if behind, err := behind(ctx); !behind {
				return err
			}
			if err := retry.Sleep(ctx, pause); err != nil {
				return err
			}
		}
	})
	return group.Wait()
}
