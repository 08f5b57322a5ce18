package corpus

import (
	"cmp"
	"context"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tfidf"
)

// DamageReason tells a person why a damaged epoch must be replaced.
const DamageReason = "some stored data was lost or damaged, as by a power cut"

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
	if err := c.beginRebuild(ctx, ch, cmp.Or(request.Analysis, ch.epoch.Analysis)); err != nil {
		return settings.Epoch{}, err
	}
	pace := keepingUp{window: 2 * ch.tfidf.RescoreDelay}
	caughtUp := func(report progress.Report) bool {
		return report.Settled() || !c.Options.Embedded() && pace.observe(time.Now(), &report)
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
	if err := c.Pipeline.Settings.AbandonRebuild(ctx); err != nil {
		return err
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
	if err := c.Pipeline.Settings.Begin(ctx, analysis); err != nil {
		return err
	}
	if ch.epoch, err = c.Pipeline.Settings.Active(); err != nil {
		return err
	}
	var reason string
	if difference := settings.Difference(ch.epoch.Analysis, analysis); difference != "" {
		reason = "the corpus was analysed with " + difference
	} else if c.Pipeline.Settings.Damaged(ch.epoch.Number) {
		reason = DamageReason
	} else if lost, err := c.indexLost(ctx, ch); err != nil {
		return err
	} else if lost {
		reason = "the search index is gone"
	}
	switch {
	case reason != "":
		c.Options.Observer.Rebuilding(reason)
		return c.beginRebuild(ctx, ch, analysis)
	case c.Options.Embedded():
		return c.Pipeline.Settings.AbandonRebuild(ctx) // we are the only writer, so nobody is working on it
	}
	return nil
}

// keepingUp tells when a new epoch is as fresh as it will get. Under steady
// traffic nothing ever settles, and the lag says little, since it grows with the
// traffic and with every sweep. So the stages are timed in laps: one ends when
// they have dealt with all that their topics held at its start.
type keepingUp struct {
	// window is longer than rescoring may wait. The stages must keep up for this
	// long, and a longer lap shows that they do not.
	window time.Duration

	since, lapBegan time.Time
	lapStart        *progress.Report
	laps            int
}

// observe takes the next measure, and reports whether the epoch has kept up for long enough.
func (k *keepingUp) observe(now time.Time, progress *progress.Report) bool {
	// trickle lets a rebuild end while a few records wait for a service that is stopped.
	const trickle = 50
	if k.lapStart != nil && progress.Swept() && progress.Lag() > trickle && !progress.Passed(k.lapStart) {
		return false
	}
	k.laps++
	if k.lapStart == nil || !progress.Swept() || now.Sub(k.lapBegan) > k.window {
		k.since, k.laps = now, 0
	}
	k.lapStart, k.lapBegan = progress, now
	// Each lap takes a document at least one stage further.
	return k.laps >= len(progress.Stages) && now.Sub(k.since) > k.window
}
