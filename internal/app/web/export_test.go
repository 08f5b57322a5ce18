package web

import (
	"context"
	"math"

	"github.com/termflow/termflow/internal/platform/admit"
)

// TakeWork and TakeReplies take a whole budget, as a very large request would.

func (s *Server) TakeWork(ctx context.Context) (admit.Lease, error) {
	return s.budgets.work.Acquire(ctx, math.MaxInt64)
}

func (s *Server) TakeReplies(ctx context.Context) (admit.Lease, error) {
	return s.budgets.replies.Acquire(ctx, math.MaxInt64)
}
