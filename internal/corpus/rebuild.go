package corpus

import (
	"context"
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// DamageReason tells a person why a damaged epoch must be replaced.
const DamageReason = "some stored data was lost or damaged, as by a power cut"

// Rebuild fills a new epoch from the documents topic with the chain's services,
// beside any deployed ones that have the same settings, and then switches to
// it. Searches see the old epoch until then. After an interruption, the same
// call resumes.
func (c *Corpus) Rebuild(ctx context.Context, chain *Chain, analysis *pb.Analysis) error {
	if err := c.beginRebuild(ctx, chain, analysis); err != nil {
		return err
	}
	pace := keepingUp{window: 2 * chain.TFIDF.RescoreDelay}
	caughtUp := func(progress pipeline.Progress) bool {
		return progress.Settled() || !c.Options.Embedded() && pace.observe(time.Now(), &progress)
	}
	if err := c.Run(ctx, chain, func(ctx context.Context) error { return c.await(ctx, chain, caughtUp) }); err != nil {
		return err
	}
	return c.Finish(ctx, chain)
}

func (c *Corpus) beginRebuild(ctx context.Context, chain *Chain, analysis *pb.Analysis) (err error) {
	if chain.Epoch, err = c.BeginRebuild(ctx, analysis); err != nil {
		return err
	}
	if lost, err := c.IndexLost(ctx, chain); !lost {
		return err
	}
	// The half-built index is gone too, so there is nothing to resume.
	if err := c.AbandonRebuild(ctx); err != nil {
		return err
	}
	chain.Epoch, err = c.BeginRebuild(ctx, analysis)
	return err
}

// ChooseEpoch gives the chain an epoch with these settings and a whole index,
// beginning a rebuild if the active one will not do. It then says why not.
func (c *Corpus) ChooseEpoch(ctx context.Context, chain *Chain, analysis *pb.Analysis) (reason string, err error) {
	if err := c.Begin(ctx, analysis); err != nil {
		return "", err
	}
	if chain.Epoch, err = c.Active(); err != nil {
		return "", err
	}
	if difference := pipeline.Difference(chain.Epoch.Analysis, analysis); difference != "" {
		reason = "the corpus was analysed with " + difference
	} else if c.Damaged(chain.Epoch.Number) {
		reason = DamageReason
	} else if lost, err := c.IndexLost(ctx, chain); err != nil {
		return "", err
	} else if lost {
		reason = "the search index is gone"
	}
	switch {
	case reason != "":
		return reason, c.beginRebuild(ctx, chain, analysis)
	case c.Options.Embedded():
		return "", c.AbandonRebuild(ctx) // we are the only writer, so nobody is working on it
	}
	return "", nil
}
