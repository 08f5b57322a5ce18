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
	if err := checkStretch(offset, limit); err != nil {
		return SkippedPage{}, err
	}
	m, err := e.measured(ctx)
	return SkippedPage{Total: len(m.skipped), Skipped: stretch(m.skipped, offset, limit)}, err
}

// FailuresPage is a stretch of the list of failures.
type FailuresPage struct {
	// Total is the Overview's Failed, to which the whole list adds up.
	Total    int                `json:"total"`
	Failures []manifest.Failure `json:"failures"`
}

// Failures lists what is failing by id, a hundred at a time if limit is 0.
func (e *Explorer) Failures(ctx context.Context, offset, limit int) (FailuresPage, error) {
	if err := checkStretch(offset, limit); err != nil {
		return FailuresPage{}, err
	}
	m, err := e.measured(ctx)
	if err != nil {
		return FailuresPage{}, err
	}
	return FailuresPage{Total: m.Failed, Failures: stretch(m.Failures, offset, limit)}, nil
}

func checkStretch(offset, limit int) error {
	if offset < 0 || limit < 0 || limit > search.MaxLimit {
		return search.BadQuery("the offset must not be negative, and the limit must be from 1 to %d", search.MaxLimit)
	}
	return nil
}

func stretch[T any](list []T, offset, limit int) []T {
	const defaultLimit = 100
	rest := list[min(offset, len(list)):]
	return rest[:min(cmp.Or(limit, defaultLimit), len(rest))]
}
