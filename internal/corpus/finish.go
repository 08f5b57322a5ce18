package corpus

import (
	"context"
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// finish makes a settled chain's epoch the one that readers see, with all its
// writes visible, and drops whatever it replaces.
func (c *Corpus) finish(ctx context.Context, ch *chain) error {
	filled := ch.indexer != topology.NoIndexer
	var indices *indexer.Instance
	// An embedded index that this chain did not fill must still not outlive its epoch.
	if filled || !c.Options.Elastic.Enabled() && c.folder != nil && c.folder.HasIndex() {
		index, err := c.Index(ctx)
		if err != nil {
			return err
		}
		indices = indexer.New(c.Pipeline, index, ch.indexer, nil)
	}
	if filled {
		// An empty corpus can settle before its indexer has started.
		if err := indices.Prepare(ctx, ch.epoch); err != nil {
			return err
		}
	}
	if active, err := c.Pipeline.Settings.Active(); err != nil || active.Number != ch.epoch.Number {
		if err := c.Pipeline.Settings.Promote(ctx, ch.epoch.Number); err != nil {
			return err
		}
	}
	if filled {
		if err := indices.Show(ctx, ch.epoch); err != nil {
			return err
		}
	}
	if indices != nil {
		if err := indices.DropRetired(ctx); err != nil {
			return err
		}
	}
	if err := c.finishExport(ctx, ch); err != nil {
		return err
	}
	return c.Pipeline.DropRetired(ctx)
}

// finishExport exports an epoch that has only just become the active one. A
// watch needs none of this, since its chain is still running.
func (c *Corpus) finishExport(ctx context.Context, ch *chain) error {
	const pause = 50 * time.Millisecond
	p := c.Pipeline
	export := p.Settings.Definition().GetExport()
	if export == nil || ch.watching {
		return nil
	}
	behind := func(ctx context.Context) (bool, error) {
		stages, err := p.Progress.MeasureStages(ctx, p.EpochStage(ch.epoch.Number, topology.Exporter(export)))
		return err == nil && stages[0].Lag+stages[0].Unaccounted > 0, err
	}
	if behind, err := behind(ctx); !behind {
		return err
	}
	return p.RunWhile(ch.patient(ctx), ch.epoch, []pipeline.Service{exporter.Service(p)}, func(ctx context.Context) error {
		for {
			if behind, err := behind(ctx); !behind {
				return err
			}
			if err := retry.Sleep(ctx, pause); err != nil {
				return err
			}
		}
	})
}
