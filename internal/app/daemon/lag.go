package daemon

import (
	"context"
	"fmt"
	"net/http"
	"time"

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

func (p Process) lag(ctx context.Context, stage topology.Stage) (int64, error) {
	// The next poll is the retry, so a failure here does not count as an outage.
	const limit = 5 * time.Second
	ctx, cancel := context.WithTimeout(retry.WithPatience(ctx, time.Nanosecond), limit)
	defer cancel()
	var stages []kafka.Stage
	for _, epoch := range p.Pipeline.Settings.Current() {
		stages = append(stages, p.Pipeline.EpochStage(epoch.Number, stage))
	}
	if stages == nil {
		return 0, nil
	}
	return p.Pipeline.Progress.Backlog(ctx, stages...)
}
