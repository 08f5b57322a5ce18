package pipeline

import "context"

// smallPayload is bounded by fetch sizes and worker counts, not by the budget.
const smallPayload = 1 << 20

// Reserve waits until a payload of this size fits the memory budget.
func (p *Pipeline) Reserve(ctx context.Context, size int64) (release func(), err error) {
	if size < smallPayload {
		return func() {}, nil
	}
	size = min(size, int64(p.options.MemoryBudget))
	if err := p.budget.Acquire(ctx, size); err != nil {
		return func() {}, err
	}
	return func() { p.budget.Release(size) }, nil
}
