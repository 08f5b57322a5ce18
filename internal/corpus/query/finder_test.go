package query

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
)

// bare is an index with so many hits and buckets, in which every empty list is nil.
type bare struct {
	search.Reader

	size int
}

func (b bare) Search(context.Context, search.Query) (search.Results, error) {
	return search.Results{Hits: zeros[search.Hit](b.size), Fields: zeros[search.FieldFacet](b.size)}, nil
}

func (b bare) Similar(context.Context, string, int) ([]search.Neighbor, error) {
	neighbors := zeros[search.Neighbor](b.size)
	for i := range neighbors {
		neighbors[i].Shared = zeros[search.Keyword](1) // or it would be no neighbor
	}
	return neighbors, nil
}

func (b bare) Series(context.Context, search.SeriesQuery) ([]search.Bucket, error) {
	return zeros[search.Bucket](b.size), nil
}

func (bare) Get(context.Context, string) (search.Detail, error) { return search.Detail{}, nil }

func (bare) Piece(context.Context, search.PieceQuery) (search.Piece, error) {
	return search.Piece{}, nil
}

func (bare) Counts(context.Context) (search.Counts, error) {
	return search.Counts{Earliest: latest, Latest: latest}, nil
}

func (b bare) Compare(_ context.Context, q search.Comparison) (search.Contrast, error) {
	if q.Spikes || q.By != "" {
		return search.Contrast{Groups: zeros[search.Group](b.size)}, nil
	}
	return search.Contrast{Groups: zeros[search.Group](1)}, nil
}

func zeros[T any](n int) []T { return append([]T(nil), make([]T, n)...) }

func TestAnswersHoldNoNull(t *testing.T) {
	check := func(answer any, err error) {
		t.Helper()
		encoded, encodeErr := json.Marshal(answer)
		if err := errors.Join(err, encodeErr); err != nil || strings.Contains(string(encoded), "null") {
			t.Errorf("got %s, %v", encoded, err)
		}
	}
	for size := range 2 {
		finder := NewFinder(bare{size: size})
		check(finder.Search(t.Context(), search.Query{}))
		check(finder.Document(t.Context(), "a"))
		check(finder.Similar(t.Context(), "a", 0))
		check(finder.Piece(t.Context(), search.PieceQuery{ID: "a"}))
		check(finder.Counts(t.Context()))
		check(finder.Trending(t.Context(), TrendQuery{Series: true}))
		check(finder.Spikes(t.Context(), TrendQuery{}))
		check(finder.Distinctive(t.Context(), search.Selection{}, "folder", 0))
	}
}
