package tfidf

import (
	"context"
	"sync"
	"time"

	"github.com/termflow/termflow/internal/pipeline/topology"
)

// backlogGauge lets all of an instance's partitions share one look upstream.
type backlogGauge struct {
	mu       sync.Mutex
	records  int64
	lookedAt time.Time
}

// upstreamBacklog counts the records that are still on their way to being counted.
func (r *run) upstreamBacklog(ctx context.Context) (int64, error) {
	gauge, p := &r.backlog, r.pipeline
	gauge.mu.Lock()
	defer gauge.mu.Unlock()
	validFor := quietPeriod
	if gauge.records > trickleBacklog {
		validFor = recheckEvery
	}
	if time.Since(gauge.lookedAt) < validFor {
		return gauge.records, nil
	}
	records, err := p.Progress.Backlog(ctx, append(p.Settings.SharedStages(), p.EpochStage(r.epoch.Number, topology.Tokenizer), r.stage)...)
	if err == nil {
		gauge.records, gauge.lookedAt = records, time.Now()
	}
	return records, err
}
