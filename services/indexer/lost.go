package indexer

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/search"
)

// Lost reports whether the group has indexed records into indices that are now
// gone. Creating them anew would silently leave those records out.
func (s *Service) Lost(ctx context.Context, epoch pipeline.Epoch) (bool, error) {
	// Offsets first: an index is always created before any is committed.
	progress, err := s.pipeline.Measure(ctx, s.pipeline.IndexerStage(epoch.Number, s.kind))
	if err != nil {
		return false, err
	}
	existing, err := s.index.Epochs(ctx)
	if err != nil {
		return false, err
	}
	complete := slices.ContainsFunc(existing, func(e search.Epoch) bool { return e.Number == epoch.Number && e.Complete })
	return progress[0].Done > 0 && !complete, nil
}
