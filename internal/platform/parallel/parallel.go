// Package parallel spreads a batch of small jobs over a few goroutines.
package parallel

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls work for 0 to n-1, on at most workers goroutines, and stops at the
// first error. A goroutine per job would spend much of its life growing a stack.
func Each(ctx context.Context, n, workers int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(workers, n) {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				if err := work(ctx, i); err != nil {
					taken.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
