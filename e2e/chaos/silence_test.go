package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
)

// blackHole silences a server until a service says so. What was swallowed is
// never answered, so every client must give it up by itself.
func (r *round) blackHole(proxies ...*stack.Proxy) fault {
	// overtaking lets the retries, and newer versions, reach the server before what was held back.
	const overtaking = 2 * time.Second
	var addresses []string
	for _, proxy := range proxies {
		addresses = append(addresses, strings.TrimPrefix(proxy.URL, "http://"))
	}
	return fault{"a black hole", func(ctx context.Context, _ *rand.Rand) error {
		blamed, hole := r.blamedForSilence(addresses...), stack.NewBlackHole(proxies...)
		err := rig.Await(ctx, func(ctx context.Context) error {
			if hole.Swallowed() == hole.Waiting() {
				return fmt.Errorf("no client has given up on any of %d requests", hole.Swallowed())
			}
			return blamed(ctx)
		})
		if hole.Heal(); err != nil {
			return err
		}
		err = rig.Await(ctx, func(context.Context) error {
			if waiting := hole.Waiting(); waiting > 0 {
				return fmt.Errorf("clients still wait for %d answers", waiting)
			}
			return nil
		})
		if err := errors.Join(err, retry.Sleep(ctx, overtaking)); err != nil {
			return err
		}
		r.count("requests swallowed", hole.Swallowed())
		r.count("requests swallowed, and delivered late", hole.DeliverLate(ctx))
		return nil
	}}
}

// silenceBroker pauses a broker until its peers have taken its place and a
// service has blamed Kafka. It then wakes, and for a moment still acts as a leader.
func (r *round) silenceBroker(ctx context.Context, random *rand.Rand) error {
	id, blamed := random.IntN(len(r.cluster.Brokers)), r.blamedForSilence("Kafka at ")
	if err := r.cluster.Hang(id); err != nil {
		return err
	}
	if err := errors.Join(rig.Await(ctx, blamed), r.cluster.AwaitFenced(ctx, id)); err != nil {
		return err
	}
	return r.cluster.Resume(ctx, id)
}

// blamedForSilence returns a check that passes once a service has said, since
// this call, that a server with one of these names gives no answer.
//
// Neither place is enough alone: the log leaves out an operation that it named a
// moment ago, and /readyz forgets a failure as soon as a retry succeeds.
func (r *round) blamedForSilence(names ...string) func(context.Context) error {
	logged := map[*rig.Instance]int{}
	for _, instance := range r.everyInstance {
		logged[instance] = len(instance.Log())
	}
	return func(ctx context.Context) error {
		for instance, before := range logged {
			brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond) // it may be paused
			said := fmt.Sprintln(instance.Ready(brief)) + instance.Log()[before:]
			cancel()
			for line := range strings.Lines(said) {
				named := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(line, name) })
				if named && strings.Contains(line, silence.ErrSilent.Error()) {
					return nil
				}
			}
		}
		return fmt.Errorf("no service says that any of %q is silent", names)
	}
}
