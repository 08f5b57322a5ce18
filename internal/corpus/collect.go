package corpus

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus/admin/gc"
	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline/topology"
)

// Collect removes the offloaded values that no record names any more, and reports on each topic.
func (c *Corpus) Collect(ctx context.Context, options gc.Options, report func(gc.Result) error) error {
	if err := c.Pipeline.Settings.Check(ctx); err != nil {
		return err
	}
	if !options.DryRun {
		if err := c.prepareToCollect(ctx, options); err != nil {
			return err
		}
	}
	return gc.Collect(ctx, c.Pipeline, options, report)
}

// prepareToCollect compacts the embedded topics, which no broker does by itself, and
// refuses to go without a grace period beside producers.
func (c *Corpus) prepareToCollect(ctx context.Context, options gc.Options) error {
	errProducers := errors.New("--grace 0 would remove values whose records are still on their way; stop the services first, or allow a grace period")
	if c.Options.Embedded() {
		switch err := c.LockWriter(); {
		case err == nil:
			return c.Compact(ctx)
		case !errors.Is(err, datadir.ErrBusy):
			return err
		case options.Grace == 0:
			return errProducers
		}
	}
	if options.Grace > 0 {
		return nil
	}
	stages := c.Pipeline.Settings.SharedStages()
	for _, epoch := range c.Pipeline.Settings.Epochs() {
		stages = append(stages, c.Pipeline.Settings.EpochStages(epoch.Number, topology.ElasticIndexer)...)
	}
	for _, stage := range stages {
		if group, err := c.Pipeline.Kafka.DescribeGroup(ctx, stage.Group); err != nil {
			return err
		} else if group.Members > 0 {
			return errProducers
		}
	}
	return nil
}

// Compact drops an embedded corpus's superseded records, and the requests that
// the loader has served.
func (c *Corpus) Compact(ctx context.Context) error {
	requests := c.Pipeline.Topic(topology.Sources)
	served, err := c.Pipeline.Kafka.Positions(ctx, c.Pipeline.Stage(topology.Loader).Group, requests, c.Pipeline.Settings.Partitions())
	if err != nil {
		return err
	}
	return c.Folder.Compact(ctx, datadir.Consumed{requests: served})
}

// The factors by which a data folder must have grown to be tidied. That stops
// the chain, so a busy one waits for urgentGrowth.
const (
	tidyGrowth   = 2
	urgentGrowth = 6
)

// tidy compacts the topics and removes the offloaded values that this frees. The
// chain has stopped, so no value needs a grace period. A failure loses nothing.
func (c *Corpus) tidy(ctx context.Context) {
	c.tidying.Lock()
	defer c.tidying.Unlock()
	err := c.Collect(ctx, gc.Options{}, func(gc.Result) error { return nil })
	if err != nil && ctx.Err() == nil {
		c.Pipeline.Log.Warn("cannot compact the data folder; `termflow gc` tries again", zap.Error(err))
	}
	c.Folder.RecordSize()
}

// BetweenTidyings is for writing to the topics from outside the chain. Tidying
// would remove an offloaded value whose record is still on its way.
func (c *Corpus) BetweenTidyings(write func() error) error {
	c.tidying.RLock()
	defer c.tidying.RUnlock()
	return write()
}
