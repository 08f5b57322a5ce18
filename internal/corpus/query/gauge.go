package query

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

// gaugeLife lets any number of open pages cost as much as one.
const gaugeLife = 500 * time.Millisecond

// gauge shares a recent measure among its callers.
type gauge[T any] struct {
	turn         *semaphore.Weighted
	latest       T
	began, ended time.Time
}

func newGauge[T any]() *gauge[T] { return &gauge[T]{turn: semaphore.NewWeighted(1)} }

// get returns the latest measure, or takes another if that is too old or began before since.
func (g *gauge[T]) get(ctx context.Context, since time.Time, measure func(ctx context.Context, last T) (T, error)) (none T, err error) {
	if err := g.turn.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer g.turn.Release(1)
	if time.Since(g.ended) < gaugeLife && !g.began.Before(since) {
		return g.latest, nil
	}
	began := time.Now()
	measured, err := measure(ctx, g.latest)
	if err != nil {
		return none, err
	}
	g.latest, g.began, g.ended = measured, began, time.Now()
	return measured, nil
}
