package indexer

import (
	"context"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

const (
	// yieldFactor times its last batch is the longest that a partition waits, so a rebuild always gets on.
	yieldFactor = 4
	// ordinaryLag is what the active epoch's indexer may have in hand without being behind.
	ordinaryLag = 200
)

// yielder works on one partition. A rebuild can take all that the index has to give, and
// new documents would then show ever later. So it lets the active epoch's indexer catch up.
type yielder struct {
	*run

	took time.Duration // the last batch
	done int64         // how far the active epoch's indexer was before that
}

func (y *yielder) yieldAndProcess(ctx context.Context, records []kafka.Record) error {
	if y.pipeline.Settings.IsBuilding(y.epoch.Number) {
		y.yield(ctx)
	}
	began := time.Now()
	err := y.process(ctx, records)
	y.took = time.Since(began)
	return err
}

// yield does not wait for an indexer that is stuck or cannot be measured, since the rebuild may be its cure.
func (y *yielder) yield(ctx context.Context) {
	active, err := y.pipeline.Settings.Active()
	if err != nil || y.took == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(retry.WithPatience(ctx, time.Nanosecond), yieldFactor*y.took)
	defer cancel()
	stage, before := y.pipeline.EpochStage(active.Number, y.kind.Stage()), y.done
	_ = progress.Poll(ctx, func() (bool, error) {
		report, err := y.pipeline.Progress.MeasureStages(ctx, stage)
		if err != nil {
			return false, err
		}
		y.done = report.Stages[0].Done
		return report.Lag() <= ordinaryLag || y.done == before, nil
	})
}
