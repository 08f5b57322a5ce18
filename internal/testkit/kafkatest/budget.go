package kafkatest

import (
	"context"

	"github.com/termflow/termflow/internal/pipeline"
)

// BudgetHasRoom reports, without waiting, whether the memory budget would admit
// a payload of this size.
func BudgetHasRoom(p *pipeline.Pipeline, size int64) bool {
	impatient, cancel := context.WithCancel(context.Background())
	cancel()
	claim := p.Payloads.NewClaim()
	defer claim.Release()
	return claim.GrowTo(impatient, size) == nil
}
