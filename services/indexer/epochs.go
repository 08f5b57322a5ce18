package indexer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
)

// Prepare creates an epoch's indices if they are new. If they are lost it keeps
// trying, like any outage, until a rebuild ends the epoch.
func (s *Service) Prepare(ctx context.Context, epoch pipeline.Epoch) error {
	return s.prepare(ctx, epoch, stopAtRefusal)
}

func (s *Service) prepare(ctx context.Context, epoch pipeline.Epoch, judge judge) error {
	stamp := search.Stamp{PipelineID: s.pipeline.Definition().GetId(), Settings: strings.Join(pipeline.Format(epoch.Analysis), " ")}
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
		return judge(err)
	})
}

// showOnceActive waits until the epoch is the pipeline's active one, and shows it.
func (s *Service) showOnceActive(ctx context.Context, epoch pipeline.Epoch, judge judge) error {
	for {
		if active, err := s.pipeline.Active(); err == nil && active.Number == epoch.Number {
			return s.show(ctx, epoch, judge)
		}
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// Show points searches at an epoch and all its writes so far, unless they see
// a newer one, and drops the indices of earlier epochs.
func (s *Service) Show(ctx context.Context, epoch pipeline.Epoch) error {
	return s.show(ctx, epoch, stopAtRefusal)
}

func (s *Service) show(ctx context.Context, epoch pipeline.Epoch, judge judge) error {
	return s.pipeline.Retrier.Do(ctx, "switch the index", func() error { return judge(s.switchTo(ctx, epoch)) })
}

func (s *Service) switchTo(ctx context.Context, epoch pipeline.Epoch) error {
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
func (s *Service) DropRetired(ctx context.Context) error {
	return s.pipeline.Retrier.Do(ctx, "drop old indices", func() error {
		existing, err := s.index.Epochs(ctx)
		if err != nil {
			return err
		}
		last, live := int(s.pipeline.Definition().GetLastEpoch()), s.pipeline.Epochs()
		return stopAtRefusal(s.dropWhere(ctx, existing, func(number int) bool {
			return number <= last && !slices.ContainsFunc(live, func(e pipeline.Epoch) bool { return e.Number == number })
		}))
	})
}

func (s *Service) dropWhere(ctx context.Context, existing []search.Epoch, retired func(number int) bool) error {
	for _, old := range existing {
		if old.Stamp.PipelineID == s.pipeline.Definition().GetId() && retired(old.Number) {
			if err := s.index.Drop(ctx, old.Number); err != nil {
				return err
			}
		}
	}
	return nil
}
