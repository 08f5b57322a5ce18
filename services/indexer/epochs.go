package indexer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
)

// Prepare creates an epoch's indices if they are new. If they are lost it keeps
// trying, like any outage, until a rebuild ends the epoch.
func (s *Instance) Prepare(ctx context.Context, epoch settings.Epoch) error {
	stamp := search.Stamp{PipelineID: s.pipeline.Settings.Definition().GetId(), Settings: strings.Join(settings.Format(epoch.Analysis), " ")}
	return s.pipeline.Retrier.Do(ctx, "prepare the index", func() error {
		lost, err := s.Lost(ctx, epoch)
		if lost {
			return search.ErrIndexLost
		}
		if err == nil {
			err = s.index.Prepare(ctx, epoch.Number, stamp)
		}
		if _, mismatch := errors.AsType[*search.MismatchError](err); mismatch {
			return retry.Permanent(err)
		}
		return s.stopAtRefusal(err)
	})
}

// showOnceActive waits until the epoch is the pipeline's active one, and shows it.
func (s *Instance) showOnceActive(ctx context.Context, epoch settings.Epoch) error {
	store := s.pipeline.Settings
	if err := store.WaitWhile(ctx, func() bool { return store.IsBuilding(epoch.Number) }); err != nil {
		return err
	}
	if err := s.AwaitFilled(ctx, epoch); err != nil {
		return err
	}
	return s.Show(ctx, epoch)
}

// AwaitFilled leaves searches with an earlier epoch's indices until this one's hold all
// that those do, so that no document vanishes at the switch. The epoch must be
// the active one, and its stages must be running.
func (s *Instance) AwaitFilled(ctx context.Context, epoch settings.Epoch) error {
	existing, err := retry.Value(ctx, s.pipeline.Retrier, "switch the index", func() ([]search.Epoch, error) {
		existing, err := s.index.Epochs(ctx)
		return existing, s.stopAtRefusal(err)
	})
	if err != nil {
		return err
	}
	shown := slices.IndexFunc(existing, func(e search.Epoch) bool { return e.Active && e.Number < epoch.Number })
	return s.pipeline.Settings.WhileLive(ctx, epoch.Number, func(ctx context.Context) error {
		if shown < 0 {
			return nil
		}
		if err := s.awaitIdle(ctx, existing[shown].Number); err != nil {
			return err
		}
		pace := progress.Pace{Meter: s.pipeline.Progress, Epoch: epoch.Number, Indexer: s.kind, Observe: s.warnOfLongWait()}
		return pace.Lap(ctx)
	})
}

func (s *Instance) warnOfLongWait() func(progress.Report) bool {
	const warnEvery = 15 * time.Second
	since := time.Now()
	return func(report progress.Report) bool {
		if time.Since(since) > warnEvery {
			since = time.Now()
			s.pipeline.Log.Warn("searches stay with the old indices until the new ones have the changes up to the switch", zap.Int64("lag", report.Lag()))
		}
		return true
	}
}

// awaitIdle gives a replaced epoch's indexers time to learn of that. One that takes longer is dead or cut off.
func (s *Instance) awaitIdle(ctx context.Context, epoch int) error {
	const patience = 2 * time.Second
	err := retry.While(ctx, patience, kafka.ErrGroupInUse, func() error {
		group, err := s.pipeline.Kafka.DescribeGroup(ctx, s.pipeline.EpochStage(epoch, s.kind.Stage()).Group)
		if group.Members > 0 {
			return kafka.ErrGroupInUse
		}
		return err
	})
	if errors.Is(err, kafka.ErrGroupInUse) {
		return nil
	}
	return err
}

// Show points searches at an epoch and all its writes so far, unless they see
// a newer one, and drops the indices of earlier epochs.
func (s *Instance) Show(ctx context.Context, epoch settings.Epoch) error {
	return s.pipeline.Retrier.Do(ctx, "switch the index", func() error { return s.stopAtRefusal(s.switchTo(ctx, epoch)) })
}

func (s *Instance) switchTo(ctx context.Context, epoch settings.Epoch) error {
	existing, err := s.index.Epochs(ctx)
	if err != nil {
		return err
	}
	err = s.index.Refresh(ctx, epoch.Number)
	if err == nil && !slices.ContainsFunc(existing, func(e search.Epoch) bool { return e.Active && e.Number >= epoch.Number }) {
		err = s.index.Activate(ctx, epoch.Number)
	}
	if err != nil {
		return err
	}
	return s.dropWhere(ctx, existing, func(number int) bool { return number < epoch.Number })
}

// DropRetired drops the indices of the epochs that are no longer live.
func (s *Instance) DropRetired(ctx context.Context) error {
	return s.pipeline.Retrier.Do(ctx, "drop old indices", func() error {
		existing, err := s.index.Epochs(ctx)
		if err != nil {
			return err
		}
		last := int(s.pipeline.Settings.Definition().GetLastEpoch())
		return s.stopAtRefusal(s.dropWhere(ctx, existing, func(number int) bool {
			return number <= last && !s.pipeline.Settings.IsLive(number)
		}))
	})
}

func (s *Instance) dropWhere(ctx context.Context, existing []search.Epoch, retired func(number int) bool) error {
	// Elasticsearch fails the searches that are under way in an index that is deleted.
	const searchGrace = 2 * time.Second
	for _, old := range existing {
		if old.Stamp.PipelineID != s.pipeline.Settings.Definition().GetId() || !retired(old.Number) {
			continue
		}
		if s.kind == topology.ElasticIndexer {
			if err := retry.Sleep(ctx, searchGrace); err != nil {
				return err
			}
		}
		if err := s.index.Drop(ctx, old.Number); err != nil {
			return err
		}
	}
	return nil
}

// Lost reports whether the epoch has had indices that are now gone. Creating
// them anew would silently leave out what they held.
func (s *Instance) Lost(ctx context.Context, epoch settings.Epoch) (bool, error) {
	// Asked first, since an index is always created before it is recorded.
	indexed, err := s.pipeline.Settings.Indexed(ctx, epoch.Number, s.kind)
	if err != nil {
		return false, err
	}
	existing, err := s.index.Epochs(ctx)
	if err != nil {
		return false, err
	}
	complete := slices.ContainsFunc(existing, func(e search.Epoch) bool { return e.Number == epoch.Number && e.Complete })
	return indexed && !complete, nil
}
