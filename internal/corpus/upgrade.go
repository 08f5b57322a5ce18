package corpus

import (
	"context"
	"errors"
)

// raiseFormat shuts an earlier release out, which must precede the work of any stage.
// In a data folder, the writer's lock shows that none of its services is running.
func (c *Corpus) raiseFormat(ctx context.Context) error {
	return c.Pipeline.Settings.RaiseFormat(ctx, c.Options.Embedded())
}

// joinUpgrade moves a chain from an outdated epoch to the one that replaces it,
// which services or an interrupted command may have begun.
func (c *Corpus) joinUpgrade(ctx context.Context, ch *chain) (err error) {
	c.Options.Observer.Rebuilding("an earlier release of termflow analysed the corpus")
	if err := c.Pipeline.Settings.BeginUpgrade(ctx); err != nil {
		return err
	}
	ch.epoch, err = c.Pipeline.Settings.Newest()
	return err
}

// upgradingDespite has an upgrade finish even if work fails, as a scan does whose
// source is away. The stored texts are all that it needs.
func (c *Corpus) upgradingDespite(ch *chain, work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		failure := work(ctx)
		if failure == nil || ctx.Err() != nil || !c.Pipeline.Settings.Upgrading() {
			return failure
		}
		if err := c.settle(ctx, ch); err != nil {
			return errors.Join(failure, err)
		}
		return errors.Join(failure, c.finish(ctx, ch))
	}
}

// UpgradeAdvice tells a person what upgrades an outdated corpus.
func (c *Corpus) UpgradeAdvice() string {
	if c.Options.Embedded() {
		return "The next `termflow run` or `termflow scan` upgrades it."
	}
	return "Its services upgrade it once all of them are of this release, as does `termflow run`."
}
