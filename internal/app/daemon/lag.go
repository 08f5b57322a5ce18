package daemon

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/observe"
	"github.com/termflow/termflow/internal/platform/retry"
)

// ServeLag answers an autoscaler with the records that wait for all of a stage's instances,
// in every live epoch. Unlike the names of its groups and topics, that outlasts a rebuild.
func (p Process) ServeLag(stage topology.Stage) {
	p.Ops.Handle("GET /v1/lag", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		lag, err := p.lag(request.Context(), stage)
		if err != nil {
			observe.Probe(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "{\"lag\":%d}\n", lag)
	}))
}

// lag tries again for a moment, with the epochs of that moment: a rebuild's new topics
// have no leaders at first, and it may delete the old ones while they are read.
func (p Process) lag(ctx context.Context, stage topology.Stage) (lag int64, err error) {
	const patience, limit = 2 * time.Second, 5 * time.Second
	// After that the next poll is the retry, so a failure here does not count as an outage.
	ctx, cancel := context.WithTimeout(retry.WithPatience(ctx, time.Nanosecond), limit)
	defer cancel()
	began := time.Now()
	stopped := progress.Poll(ctx, func() (bool, error) {
		lag, err = p.lagNow(ctx, stage)
		return err == nil || time.Since(began) > patience, nil
	})
	return lag, cmp.Or(err, stopped)
}

func (p Process) lagNow(ctx context.Context, stage topology.Stage) (int64, error) {
	var stages []kafka.Stage
	for _, epoch := range p.Pipeline.Settings.Current() {
		stages = append(stages, p.Pipeline.EpochStage(epoch.Number, stage))
	}
	if stages == nil {
		return 0, nil
	}
	return p.Pipeline.Progress.Backlog(ctx, stages...)
}
