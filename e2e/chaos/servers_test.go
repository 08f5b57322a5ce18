package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/platform/retry"
)

const (
	briefOutage = 6 * time.Second
	// A server refuses for this long, and then until it has refused this many requests.
	refusalTime, leastRefusals = 3 * time.Second, 5
)

// s3Gate is one instance's way to S3, which shows when that instance is in the middle of a batch.
type s3Gate struct {
	*stack.Proxy

	trap atomic.Pointer[trap]
}

type trap struct {
	path   string
	spring func()
}

// onNext calls spring once, before the next request whose path holds a text goes through.
func (g *s3Gate) onNext(path string, spring func()) { g.trap.Store(&trap{path, spring}) }

type s3Gates struct {
	all       []*s3Gate
	throttled atomic.Bool
	refused   atomic.Int64
}

func (gs *s3Gates) add(t *testing.T) *s3Gate {
	t.Helper()
	g := &s3Gate{Proxy: stack.NewProxy(t, stack.Servers(t).S3Endpoint)}
	g.SetFilter(func(w http.ResponseWriter, r *http.Request) bool {
		if gs.throttled.Load() {
			gs.refused.Add(1)
			return stack.Throttle(w, r)
		}
		if set := g.trap.Load(); set != nil && strings.Contains(r.URL.Path, set.path) && g.trap.CompareAndSwap(set, nil) {
			set.spring()
		}
		return true
	})
	gs.all = append(gs.all, g)
	return g
}

func (r *round) brokerFaults() []fault {
	// Longer than the cluster takes to notice and elect new leaders.
	const down = 10 * time.Second
	return []fault{{"a killed broker", func(ctx context.Context, random *rand.Rand) error {
		id := random.IntN(len(r.cluster.Brokers))
		r.cluster.Kill(id)
		return errors.Join(retry.Sleep(ctx, down), r.cluster.Restart(ctx, id))
	}}, {"a silent broker", r.silenceBroker}}
}

// carryOnBesideHungBroker leaves the first of --brokers hung for good, and makes every group form anew.
func (r *round) carryOnBesideHungBroker() error {
	const name = "Kafka: a hung broker"
	ctx := r.Context()
	r.logf(name)
	if err := errors.Join(r.cluster.Hang(0), r.churn.burst(ctx)); err != nil {
		return err
	}
	for _, s := range r.services() {
		s.instances[0].Kill()
		s.instances[0].Start()
	}
	for _, s := range r.services() {
		if err := s.awaitBoth(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	r.countFault(name)
	return r.churn.burst(ctx)
}

func (r *round) s3Faults() []fault {
	var proxies []*stack.Proxy
	for _, gate := range r.s3.all {
		proxies = append(proxies, gate.Proxy)
	}
	return []fault{away(proxies...), r.blackHole(proxies...), {"429s", func(ctx context.Context, _ *rand.Rand) error {
		r.s3.refused.Store(0)
		r.s3.throttled.Store(true)
		defer r.s3.throttled.Store(false)
		return awaitRefusals(ctx, &r.s3.refused)
	}}}
}

func (r *round) indexFaults() []fault {
	// watchWrites counts the bulk requests, and puts every request through a filter.
	watchWrites := func(ctx context.Context, filter stack.Filter) error {
		var writes atomic.Int64
		r.index.SetFilter(func(w http.ResponseWriter, request *http.Request) bool {
			if request.URL.Path == "/_bulk" {
				writes.Add(1)
			}
			return filter == nil || filter(w, request)
		})
		defer r.index.SetFilter(nil)
		return awaitRefusals(ctx, &writes)
	}
	return []fault{
		away(r.index), r.blackHole(r.index),
		{"429s", func(ctx context.Context, _ *rand.Rand) error { return watchWrites(ctx, stack.Throttle) }},
		{"a write block", func(ctx context.Context, _ *rand.Rand) error {
			if err := r.blockWrites(ctx, true); err != nil {
				return err
			}
			return errors.Join(watchWrites(ctx, nil), r.blockWrites(ctx, false))
		}},
	}
}

// blockWrites sets the engine's own block on this pipeline's indices.
func (r *round) blockWrites(ctx context.Context, blocked bool) error {
	url := fmt.Sprintf("%s/%[2]s-documents,%[2]s-keywords,%[2]s-vectors/_settings", stack.Servers(r.t).Elasticsearch, r.Prefix)
	// It fails if a rebuild drops the indices at that moment.
	return rig.Await(ctx, func(ctx context.Context) error {
		_, err := rig.Call(ctx, http.MethodPut, url, fmt.Sprintf(`{"index.blocks.write": %t}`, blocked))
		return err
	})
}

func away(proxies ...*stack.Proxy) fault {
	duration := *outage
	return fault{"away", func(ctx context.Context, _ *rand.Rand) error {
		for _, proxy := range proxies {
			proxy.Away()
		}
		err := retry.Sleep(ctx, duration)
		duration = briefOutage
		for _, proxy := range proxies {
			err = errors.Join(err, proxy.Back())
		}
		return err
	}}
}

func awaitRefusals(ctx context.Context, refused *atomic.Int64) error {
	if err := retry.Sleep(ctx, refusalTime); err != nil {
		return err
	}
	return rig.Await(ctx, func(context.Context) error {
		if n := refused.Load(); n < leastRefusals {
			return fmt.Errorf("only %d requests were refused", n)
		}
		return nil
	})
}
