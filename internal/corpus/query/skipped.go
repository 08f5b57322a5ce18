package query

import (
	"cmp"
	"context"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/search"
)

// SkippedPage is a stretch of the list of skipped objects.
type SkippedPage struct {
	// Total counts the rows of the whole list.
	Total   int                `json:"total"`
	Skipped []manifest.Skipped `json:"skipped"`
}

// Skipped lists the skipped objects by id, a hundred at a time if limit is 0.
func (e *Explorer) Skipped(ctx context.Context, offset, limit int) (SkippedPage, error) {
	const defaultLimit = 100
	if offset < 0 || limit < 0 || limit > search.MaxLimit {
		return SkippedPage{}, search.BadQuery("the offset must not be negative, and the limit must be from 1 to %d", search.MaxLimit)
	}
	return withMonitor(ctx, e, func(_ context.Context, m *monitor) (SkippedPage, error) {
		rest := m.skipped[min(offset, len(m.skipped)):]
		return SkippedPage{Total: len(m.skipped), Skipped: rest[:min(cmp.Or(limit, defaultLimit), len(rest))]}, nil
	})
}
