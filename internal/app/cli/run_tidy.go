package cli

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus/admin/gc"
	"github.com/termflow/termflow/internal/platform/retry"
)

const (
	// tidyGrowth is the factor by which a settled data folder must have grown
	// to be tidied. That stops the chain, so a busy one gets urgentGrowth.
	tidyGrowth   = 2
	urgentGrowth = 6
)

var errGrown = errors.New("the data folder has grown")

// awaitGrowth returns errGrown once it is time to tidy.
func (r *runner) awaitGrowth(ctx context.Context) error {
	folder := r.corpus.Folder()
	for {
		if folder.Grown(tidyGrowth) {
			progress, err := r.corpus.Progress(ctx, r.chain.Epoch.Number, r.chain.Indexer)
			if err != nil {
				return err
			}
			if progress.Settled() || folder.Grown(urgentGrowth) {
				return errGrown
			}
		}
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// tidy compacts the topics and removes the offloaded values that this frees. The
// chain has stopped, so no value needs a grace period. A failure loses nothing.
func (r *runner) tidy(ctx context.Context) {
	err := gc.Collect(ctx, r.corpus, gc.Options{}, func(gc.Result) error { return nil })
	if err != nil && ctx.Err() == nil {
		r.corpus.Log.Warn("cannot compact the data folder; `termflow gc` tries again", zap.Error(err))
	}
	r.corpus.Folder().NoteSize()
}
