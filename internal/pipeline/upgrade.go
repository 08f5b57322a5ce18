package pipeline

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
)

// Ready says why this process's services are not working, or returns nil. Standing by
// for an upgrade counts as ready, or a rolling update would never stop the earlier release.
func (p *Pipeline) Ready() error {
	if p.standingBy.Load() {
		return p.Retrier.Trouble()
	}
	return cmp.Or(p.Retrier.Trouble(), p.Kafka.Ready())
}

// beginUpgrade stands by until no service of an earlier release is left, and then sees
// to it that the pipeline has an epoch of this one.
func (p *Pipeline) beginUpgrade(ctx context.Context, services []Service) error {
	// Refused now, an instance with other settings halts a rolling update at its start.
	epochs := p.Settings.Epochs()
	for i := range epochs {
		epochs[i].Analysis = epochs[i].Upgraded()
	}
	for _, service := range services {
		if _, err := withAnalysis(epochs, service.confinedTo()); err != nil {
			return err
		}
	}
	defer p.standingBy.Store(false)
	return p.persist(ctx, "the upgrade cannot begin yet", func() error {
		err := p.Settings.RaiseFormat(ctx, false)
		p.standingBy.Store(errors.Is(err, settings.ErrEarlierRunning))
		if err != nil || !p.Settings.Upgrading() {
			return err
		}
		return p.Settings.BeginUpgrade(ctx)
	})
}

// persist repeats a step of an upgrade until it succeeds, and logs each new reason why it
// does not. Even a missing right must not end a service that ran well before.
func (p *Pipeline) persist(ctx context.Context, problem string, step func() error) error {
	for logged := ""; ; {
		err := step()
		if err == nil || ctx.Err() != nil {
			return err
		}
		if err.Error() != logged {
			logged = err.Error()
			p.Log.Warn(problem, zap.Error(err))
		}
		if err := retry.Sleep(ctx, replanEvery); err != nil {
			return err
		}
	}
}

// UpgradeFinisher does for an upgrade what `termflow rebuild` does for a rebuild: it switches
// to the new epoch once that has caught up, and drops the old one.
func (p *Pipeline) UpgradeFinisher() Service {
	return Service{Plan: func(_ context.Context, epochs []settings.Epoch) (Jobs, error) {
		if !p.Settings.Upgrading() {
			return Jobs{"drop": p.dropOrWarn}, nil // also after a crash that followed the switch
		}
		jobs := Jobs{}
		for _, epoch := range epochs {
			jobs["switch to "+strconv.Itoa(epoch.Number)] = func(ctx context.Context) error {
				return p.persist(ctx, "the upgrade cannot finish yet", func() error { return p.switchOnceCaughtUp(ctx, epoch) })
			}
		}
		return jobs, nil
	}}
}

func (p *Pipeline) switchOnceCaughtUp(ctx context.Context, epoch settings.Epoch) error {
	p.Log.Info("upgrading: rebuilding from the stored texts", zap.Int("epoch", epoch.Number))
	indexer, err := p.indexerSoFar(ctx)
	if err != nil {
		return err
	}
	pace := progress.Pace{Meter: p.Progress, Epoch: epoch.Number, Indexer: indexer}
	if err := pace.CatchUp(ctx); err != nil {
		return err
	}
	p.Log.Info("upgrading: switching over", zap.Int("epoch", epoch.Number))
	return p.Settings.Promote(ctx, epoch.Number)
}

// indexerSoFar returns the indexer service's kind if the pipeline has had one.
func (p *Pipeline) indexerSoFar(ctx context.Context) (topology.Indexer, error) {
	for _, live := range p.Settings.Epochs() {
		if indexed, err := p.Settings.Indexed(ctx, live.Number, topology.ElasticIndexer); indexed || err != nil {
			return topology.ElasticIndexer, err
		}
	}
	return topology.NoIndexer, nil
}

// dropOrWarn is DropRetired for a service, which need not have the right to delete.
func (p *Pipeline) dropOrWarn(ctx context.Context) error {
	if err := p.DropRetired(ctx); err != nil && ctx.Err() == nil {
		p.Log.Warn("cannot delete the topics and groups of a replaced epoch; `termflow rebuild --abandon` does, given the right to", zap.Error(err))
	}
	return nil
}
