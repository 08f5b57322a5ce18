package corpus

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/tfidf"
)

// RebuildRequest says what to rebuild with. What it leaves nil stays as it is.
type RebuildRequest struct {
	Analysis *pb.Analysis
	Scoring  *tfidf.Options
	// Impose has the services that were given no --top or --tolerance take those of Scoring.
	Impose bool
}

// Rebuild fills a new epoch from the documents topic, beside the running services
// that work on it too, and then switches to it. Searches see the old epoch
// until then. After an interruption, the same call resumes.
func (c *Corpus) Rebuild(ctx context.Context, request RebuildRequest) (settings.Epoch, error) {
	for {
		epoch, err := c.rebuild(ctx, request)
		if !errors.Is(err, errWatchEnded) {
			return epoch, err
		}
	}
}

func (c *Corpus) rebuild(ctx context.Context, request RebuildRequest) (settings.Epoch, error) {
	ch, err := c.borrowOrResumeChain(ctx)
	if err != nil {
		return settings.Epoch{}, err
	}
	defer ch.close()
	ch.tfidf = *cmp.Or(request.Scoring, &ch.tfidf)
	var imposed *pb.Scoring
	if request.Impose {
		imposed = ch.tfidf.Stored()
	}
	if err := c.raiseFormat(ctx); err != nil {
		return settings.Epoch{}, err
	}
	if err := c.beginRebuild(ctx, ch, cmp.Or(request.Analysis, ch.epoch.Upgraded()), imposed); err != nil {
		return settings.Epoch{}, err
	}
	if err := c.run(ctx, ch, func(ctx context.Context) error { return c.settle(ctx, ch) }); err != nil {
		return settings.Epoch{}, err
	}
	return ch.epoch, c.finish(ctx, ch)
}

// KeepIfSame reports whether the pipeline has what a request asks for, or is being upgraded to
// that. If so, it drops what other rebuilds have left, as when a change is taken back half-way.
func (c *Corpus) KeepIfSame(ctx context.Context, request RebuildRequest) (same bool, err error) {
	store := c.Pipeline.Settings
	has := func(epoch settings.Epoch) bool {
		sameScoring := !request.Impose || proto.Equal(store.DefaultScoring(epoch.Number), request.Scoring.Stored())
		return sameScoring && settings.Difference(epoch.Upgraded(), request.Analysis) == ""
	}
	switch epochs := store.Epochs(); {
	case len(epochs) == 0 || !has(epochs[0]):
		return false, nil
	case has(epochs[len(epochs)-1]):
		return true, c.Pipeline.DropRetired(ctx)
	case epochs[0].Outdated():
		return false, nil // an upgrade cannot be abandoned, only begun anew
	}
	return true, c.AbandonRebuild(ctx)
}

// switchOver makes a running chain's epoch the active one, and waits until its indices may be shown.
func (c *Corpus) switchOver(ctx context.Context, ch *chain) error {
	if ch.indexer == topology.NoIndexer {
		return c.Pipeline.Settings.Promote(ctx, ch.epoch.Number)
	}
	index, err := c.Index(ctx)
	if err != nil {
		return err
	}
	indices := indexer.New(c.Pipeline, index, ch.indexer, nil)
	// An empty corpus can settle before its indexer has found that it may create no index.
	if err := indices.Prepare(ctx, ch.epoch); err != nil {
		return err
	}
	if err := c.Pipeline.Settings.Promote(ctx, ch.epoch.Number); err != nil {
		return err
	}
	c.Options.Observer.Step("switching, once the new index has the latest changes")
	return indices.AwaitFilled(ctx, ch.epoch)
}

// AbandonRebuild drops the epoch of a rebuild that was interrupted.
func (c *Corpus) AbandonRebuild(ctx context.Context) error {
	ch, err := c.borrowOrResumeChain(ctx)
	if err != nil {
		return err
	}
	defer ch.close()
	if c.Pipeline.Settings.Upgrading() {
		return errors.New("this rebuild upgrades a corpus of an earlier release, and cannot be abandoned; `termflow rebuild` finishes it")
	}
	if err := c.Pipeline.Settings.AbandonRebuild(ctx); err != nil {
		return err
	}
	if ch.epoch.Outdated() {
		return c.Pipeline.DropRetired(ctx) // the indices go with the upgrade
	}
	return c.finish(ctx, ch)
}

func (c *Corpus) beginRebuild(ctx context.Context, ch *chain, analysis *pb.Analysis, scoring *pb.Scoring) (err error) {
	if ch.epoch, err = c.Pipeline.Settings.BeginRebuild(ctx, analysis, scoring); err != nil {
		return err
	}
	if lost, err := c.indexLost(ctx, ch); !lost {
		return err
	}
	// The half-built index is gone too, so there is nothing to resume.
	if err := c.Pipeline.Settings.AbandonRebuild(ctx); err != nil {
		return err
	}
	ch.epoch, err = c.Pipeline.Settings.BeginRebuild(ctx, analysis, scoring)
	return err
}

// chooseEpoch gives the chain an epoch with these settings and a whole index,
// beginning a rebuild if the active one will not do.
func (c *Corpus) chooseEpoch(ctx context.Context, ch *chain, analysis *pb.Analysis) (err error) {
	if err := c.raiseFormat(ctx); err != nil {
		return err
	}
	if err := c.Pipeline.Settings.Begin(ctx, analysis); err != nil {
		return err
	}
	if ch.epoch, err = c.Pipeline.Settings.Active(); err != nil {
		return err
	}
	if ch.epoch.Outdated() && settings.Difference(ch.epoch.Upgraded(), analysis) == "" {
		if err := c.joinUpgrade(ctx, ch); err != nil {
			return err
		}
	}
	var reason string
	if difference := settings.Difference(ch.epoch.Analysis, analysis); difference != "" {
		reason = "the corpus was analysed with " + difference
	} else if c.Pipeline.Settings.Damaged(ch.epoch.Number) {
		reason = health.DamageReason
	} else if lost, err := c.indexLost(ctx, ch); err != nil {
		return err
	} else if lost {
		reason = "the search index is gone"
	}
	switch {
	case reason != "":
		c.Options.Observer.Rebuilding(reason)
		return c.beginRebuild(ctx, ch, analysis, nil)
	case c.Options.Embedded() && !c.Pipeline.Settings.Upgrading():
		return c.Pipeline.Settings.AbandonRebuild(ctx) // we are the only writer, so nobody is working on it
	}
	return nil
}
