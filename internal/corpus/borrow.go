package corpus

import (
	"context"
	"errors"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
)

// borrowOrResumeChain is resumeChain, unless the data folder's writer is a watch. That
// works on every epoch, so a rebuild only has to begin one and switch to it.
func (c *Corpus) borrowOrResumeChain(ctx context.Context) (ch *chain, err error) {
	if c.Folder == nil || !c.Folder.HasWatch() {
		return c.resumeChain(ctx)
	}
	kind, _ := c.Folder.LastIndexer() // a watch has recorded it
	ch = &chain{indexer: topology.Indexer(kind), borrowed: true}
	if !c.CanReach(ch.indexer) {
		return nil, ErrIndexUnnamed
	}
	ch.epoch, err = c.Pipeline.Settings.Active()
	return ch, err
}

var errWatchEnded = errors.New("the watch has ended")

// watchGuard fails once the watch whose chain is borrowed has ended.
func (c *Corpus) watchGuard() pipeline.Service {
	return pipeline.Service{Plan: func(context.Context, []settings.Epoch) (pipeline.Jobs, error) {
		if !c.Folder.HasWatch() {
			return nil, errWatchEnded
		}
		return pipeline.Jobs{}, nil
	}}
}
