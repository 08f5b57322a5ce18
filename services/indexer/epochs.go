package indexer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline/settings"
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
	for {
		if active, err := s.pipeline.Settings.Active(); err == nil && active.Number == epoch.Number {
			break
		}
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	if err := s.awaitFilled(ctx, epoch); err != nil {
		return err
	}
	return s.Show(ctx, epoch)
}

// awaitFilled leaves searches with an earlier epoch's indices until this one's hold
// what has been published so far. An epoch may have become active without them.
func (s *Instance) awaitFilled(ctx context.Context, epoch settings.Epoch) error {
	existing, err := retry.Value(ctx, s.pipeline.Retrier, "switch the index", func() ([]search.Epoch, error) {
		existing, err := s.index.Epochs(ctx)
		return existing, s.stopAtRefusal(err)
	})
	if err != nil || !search.ShowsEarlier(existing, epoch.Number) {
		return err
	}
	stage := s.pipeline.EpochStage(epoch.Number, s.kind.Stage())
	first, err := s.pipeline.Progress.MeasureStages(ctx, stage)
	for now := first; err == nil && !now.Passed(&first); {
		if err = retry.Sleep(ctx, time.Second); err == nil {
			now, err = s.pipeline.Progress.MeasureStages(ctx, stage)
		}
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
	for _, old := range existing {
		if old.Stamp.PipelineID == s.pipeline.Settings.Definition().GetId() && retired(old.Number) {
			if err := s.index.Drop(ctx, old.Number); err != nil {
				return err
			}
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
