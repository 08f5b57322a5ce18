package payload

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/termflow/termflow/pkg/largemsg"
)

// smallPayload is bounded by fetch sizes and worker counts, not by the budget.
const smallPayload = 1 << 20

// budget shares --memory-budget among claims that may grow: a reader learns
// what an object unpacks to only once it holds the object.
//
// Were each to wait for room while keeping what it has, they could all wait for
// ever. Two rules prevent that:
//
//  1. Waiting claims are served oldest first, so one that grows goes before a new one.
//  2. When every claim that holds something is waiting, the oldest is served even
//     though it does not fit. It stays the oldest until it is released, so only one
//     claim at a time takes the budget past its limit.
type budget struct {
	mu      sync.Mutex
	free    int64
	working int      // claims that hold something and are not waiting
	waiting []*Claim // oldest first
	tickets int64
}

// Claim is one goroutine's part of the memory budget. While it holds anything,
// that goroutine must not wait for another claim, its own or someone else's.
type Claim struct {
	budget       *budget
	ticket       int64 // orders claims by age
	held, wanted int64
	served       chan struct{}
}

// NewClaim returns a claim that holds nothing. Release it afterwards.
func (s *Store) NewClaim() *Claim { return &Claim{budget: s.budget} }

// Fetch reads an offloaded value once the claim holds room for it.
func (c *Claim) Fetch(ctx context.Context, codec *largemsg.Codec, envelope largemsg.Envelope) ([]byte, error) {
	size, err := codec.Size(ctx, envelope)
	if err != nil {
		return nil, err
	}
	if envelope.Compression != largemsg.NoCompression {
		const typicalRatio = 4
		size *= typicalRatio
	}
	if err := c.GrowTo(ctx, size); err != nil {
		return nil, err
	}
	return codec.Fetch(ctx, envelope)
}

// GrowTo waits until the claim holds at least size bytes. If ctx ends first, it
// keeps what it had.
func (c *Claim) GrowTo(ctx context.Context, size int64) error {
	if size < smallPayload || size <= c.held {
		return nil
	}
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.held > 0 {
		b.working--
	} else {
		b.tickets++
		c.ticket = b.tickets
	}
	c.wanted, c.served = size, make(chan struct{})
	at, _ := slices.BinarySearchFunc(b.waiting, c, func(a, b *Claim) int { return cmp.Compare(a.ticket, b.ticket) })
	b.waiting = slices.Insert(b.waiting, at, c)
	b.serve()

	b.mu.Unlock()
	select {
	case <-c.served:
	case <-ctx.Done():
	}
	b.mu.Lock()

	if c.held == size {
		return nil
	}
	b.waiting = slices.DeleteFunc(b.waiting, func(other *Claim) bool { return other == c })
	if c.held > 0 {
		b.working++
	}
	b.serve()
	return ctx.Err()
}

// Release gives back all that the claim holds. It may then grow again.
func (c *Claim) Release() {
	if c.held == 0 {
		return
	}
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free += c.held
	b.working--
	c.held = 0
	b.serve()
}

func (b *budget) serve() {
	for len(b.waiting) > 0 {
		oldest := b.waiting[0]
		more := oldest.wanted - oldest.held
		if more > b.free && b.working > 0 {
			return
		}
		b.waiting = slices.Delete(b.waiting, 0, 1)
		b.free -= more
		b.working++
		oldest.held = oldest.wanted
		close(oldest.served)
	}
}
