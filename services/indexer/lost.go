package indexer

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/search"
)

// Lost reports whether the epoch has had indices that are now gone. Creating
// them anew would silently leave out what they held.
func (s *Service) Lost(ctx context.Context, epoch pipeline.Epoch) (bool, error) {
	// Asked first, since an index is always created before it is recorded.
	indexed, err := s.pipeline.Indexed(ctx, epoch.Number, s.kind)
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
