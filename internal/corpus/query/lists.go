package query

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/search"
)

// ListQuery asks for a stretch of a list that is ordered by id.
type ListQuery struct {
	// Name keeps the rows whose file's name holds it, in any letter case.
	Name string
	// Limit is a hundred if it is 0.
	Offset, Limit int
}

// SkippedPage is a stretch of the list of skipped objects.
type SkippedPage struct {
	// Total counts the rows of the whole list.
	Total   int                `json:"total"`
	Skipped []manifest.Skipped `json:"skipped"`
}

// Skipped lists the skipped objects.
func (e *Explorer) Skipped(ctx context.Context, q ListQuery) (SkippedPage, error) {
	if err := q.check(); err != nil {
		return SkippedPage{}, err
	}
	if _, err := e.measured(ctx); err != nil {
		return SkippedPage{}, err
	}
	rows, err := whileKafkaAnswers(ctx, e.corpus, e.skipped)
	rows = named(rows, q.Name, func(row manifest.Skipped) string { return row.ID })
	return SkippedPage{Total: len(rows), Skipped: stretch(rows, q)}, err
}

// skipped lists what the last measure has counted.
func (e *Explorer) skipped(ctx context.Context) ([]manifest.Skipped, error) {
	if err := e.viewing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer e.viewing.Release(1)
	return e.manifest.Skipped(ctx)
}

// FailuresPage is a stretch of the list of failures.
type FailuresPage struct {
	// Total is what the whole list adds up to, which without a name is the Overview's Failed.
	Total    int                `json:"total"`
	Failures []manifest.Failure `json:"failures"`
}

// Failures lists what is failing.
func (e *Explorer) Failures(ctx context.Context, q ListQuery) (page FailuresPage, err error) {
	if err := q.check(); err != nil {
		return page, err
	}
	m, err := e.measured(ctx)
	if err != nil {
		return page, err
	}
	rows := named(m.Failures, q.Name, func(row manifest.Failure) string { return row.ID })
	for _, row := range rows {
		page.Total += max(1, int(row.Count))
	}
	page.Failures = stretch(rows, q)
	return page, nil
}

func (q ListQuery) check() error {
	if q.Offset < 0 || q.Limit < 0 || q.Limit > search.MaxLimit {
		return search.BadQuery("the offset must not be negative, and the limit must be from 1 to %d", search.MaxLimit)
	}
	return nil
}

func named[T any](rows []T, name string, id func(T) string) []T {
	if isBlank(name) {
		return rows
	}
	name = search.Fold(name)
	return slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !strings.Contains(search.Fold(path.Base(id(row))), name) })
}

func stretch[T any](rows []T, q ListQuery) []T {
	const defaultLimit = 100
	rest := rows[min(q.Offset, len(rows)):]
	return rest[:min(cmp.Or(q.Limit, defaultLimit), len(rest))]
}
