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
	if _, err := e.Overview(ctx); err != nil { // which updates the manifest
		return SkippedPage{}, err
	}
	if err := e.monitor.turn.Acquire(ctx, 1); err != nil {
		return SkippedPage{}, err
	}
	defer e.monitor.turn.Release(1)
	all := e.monitor.manifest.Skipped()
	rest := all[min(offset, len(all)):]
	return SkippedPage{Total: len(all), Skipped: rest[:min(cmp.Or(limit, defaultLimit), len(rest))]}, nil
}
