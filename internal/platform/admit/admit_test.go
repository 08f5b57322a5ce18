package admit_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/termflow/termflow/internal/platform/admit"
)

func TestLargeWorkWaitsAndSmallWorkPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, budget, admitted := admit.NewTurns(1), admit.NewBudget(10, 100), false
		first, err := budget.Acquire(t.Context(), 1000) // goes alone
		if err != nil || first.Wanted() {
			t.Fatalf("got %v, and wanted is %t", err, first.Wanted())
		}
		go func() {
			ctx, end, _ := turns.Take(t.Context())
			defer end()
			_, err := budget.Acquire(ctx, 60)
			admitted = err == nil
		}()
		synctest.Wait()

		// The only turn is free again, and a small cost does not queue.
		ctx, end, _ := turns.Take(t.Context())
		defer end()
		if _, err := budget.Acquire(ctx, 10); err != nil {
			t.Fatal(err)
		}

		first.Shrink(41)
		synctest.Wait()
		if admitted || !first.Wanted() {
			t.Fatal("101 bytes were lent out of 100")
		}
		first.Shrink(40)
		synctest.Wait()
		if !admitted || first.Wanted() {
			t.Fatal("work that fits is still waiting")
		}
	})
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	budget := admit.NewBudget(0, 1)
	held, _ := budget.Acquire(t.Context(), 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	lease, err := budget.Acquire(ctx, 1)
	lease.Release()
	if !errors.Is(err, context.Canceled) || held.Wanted() {
		t.Errorf("got %v, and wanted is %t", err, held.Wanted())
	}
}
