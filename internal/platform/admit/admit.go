// Package admit lets work begin when there is memory for it.
//
// Small work takes a turn, of which there is a fixed number. Work that turns out
// to be large also takes its cost from a Budget. If it has to wait for that, it
// gives its turn up, so that small work never queues behind it.
package admit

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// Turns limits how much small work goes on at once.
type Turns struct{ free *semaphore.Weighted }

// NewTurns returns n turns.
func NewTurns(n int64) *Turns { return &Turns{semaphore.NewWeighted(n)} }

type turnKey struct{}

// Take waits for a turn. It lasts until end is called, which may be done twice,
// or until the returned context is used to wait for a Budget.
func (t *Turns) Take(ctx context.Context) (_ context.Context, end func(), err error) {
	if err := t.free.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	end = sync.OnceFunc(func() { t.free.Release(1) })
	return context.WithValue(ctx, turnKey{}, end), end, nil
}

// Budget is a number of bytes, lent out in order of asking.
type Budget struct {
	small, size int64
	free        *semaphore.Weighted
	waiting     atomic.Int64
}

// NewBudget returns a budget of size bytes that ignores costs up to small.
func NewBudget(small, size int64) *Budget {
	return &Budget{small: small, size: size, free: semaphore.NewWeighted(size)}
}

// Lease is a part of a budget. The zero Lease holds nothing.
type Lease struct {
	budget *Budget
	size   int64
}

// Acquire waits until the cost fits. A cost above the whole budget goes alone.
func (b *Budget) Acquire(ctx context.Context, cost int64) (Lease, error) {
	if cost <= b.small {
		return Lease{}, nil
	}
	cost = min(cost, b.size)
	if !b.free.TryAcquire(cost) {
		if endTurn, ok := ctx.Value(turnKey{}).(func()); ok {
			endTurn()
		}
		b.waiting.Add(1)
		defer b.waiting.Add(-1)
		if err := b.free.Acquire(ctx, cost); err != nil {
			return Lease{}, err
		}
	}
	return Lease{b, cost}, nil
}

// Wanted reports whether other work is waiting for the budget that the lease is part of.
func (l *Lease) Wanted() bool { return l.size > 0 && l.budget.waiting.Load() > 0 }

// Shrink gives back whatever the lease holds above cost.
func (l *Lease) Shrink(cost int64) {
	if cost < l.size {
		l.budget.free.Release(l.size - cost)
		l.size = cost
	}
}

// Release gives back all that is left of the lease.
func (l *Lease) Release() { l.Shrink(0) }
