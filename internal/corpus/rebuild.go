package corpus

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tfidf"
)

// RebuildRequest says what to rebuild with. What it leaves nil stays as it is.
type RebuildRequest struct {
	Analysis *pb.Analysis
	Scoring  *tfidf.Options
}

// Rebuild fills a new epoch from the documents topic, beside any deployed services
// that have the same settings, and then switches to it. Searches see the old epoch
// until then. After an interruption, the same call resumes.
func (c *Corpus) Rebuild(ctx context.Context, request RebuildRequest) (settings.Epoch, error) {
	ch, err := c.resumeChain(ctx)
	if err != nil {
		return settings.Epoch{}, err
	}
	defer ch.close()
	ch.tfidf = *cmp.Or(request.Scoring, &ch.tfidf)
	if err := c.raiseFormat(ctx); err != nil {
		return settings.Epoch{}, err
	}
	if err := c.beginRebuild(ctx, ch, cmp.Or(request.Analysis, ch.epoch.Upgraded())); err != nil {
		return settings.Epoch{}, err
	}
	pace := progress.Pace{Window: 2 * ch.tfidf.RescoreDelay}
	caughtUp := func(report progress.Report) bool {
		return report.Settled() || !c.Options.Embedded() && pace.Observe(time.Now(), &report)
	}
	if err := c.run(ctx, ch, func(ctx context.Context) error { return c.await(ctx, ch, caughtUp) }); err != nil {
		return settings.Epoch{}, err
	}
	return ch.epoch, c.finish(ctx, ch)
}

// AbandonRebuild drops the epoch of a rebuild that was interrupted.
func (c *Corpus) AbandonRebuild(ctx context.Context) error {
	ch, err := c.resumeChain(ctx)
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

func (c *Corpus) beginRebuild(ctx context.Context, ch *chain, analysis *pb.Analysis) (err error) {
	if ch.epoch, err = c.Pipeline.Settings.BeginRebuild(ctx, analysis); err != nil {
		return err
	}
	if lost, err := c.indexLost(ctx, ch); !lost {
		return err
	}
	// The half-built index is gone too, so there is nothing to resume.
	if err := c.Pipeline.Settings.AbandonRebuild(ctx); err != nil {
		return err
	}
	ch.epoch, err = c.Pipeline.Settings.BeginRebuild(ctx, analysis)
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
		return c.beginRebuild(ctx, ch, analysis)
	case c.Options.Embedded() && !c.Pipeline.Settings.Upgrading():
		return c.Pipeline.Settings.AbandonRebuild(ctx) // we are the only writer, so nobody is working on it
	}
	return nil
}
