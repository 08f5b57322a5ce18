package stack

import (
	"context"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

const clusterSize = 3

// KafkaCluster is three brokers that belong to one test. By default a topic has
// three replicas and needs two in sync. Each broker is also a controller, so the
// cluster outlives any one of them. Its methods are not for concurrent use.
type KafkaCluster struct {
	// Brokers has each broker's host:port at the index of its id. A restart keeps it.
	Brokers []string

	brokers []*broker
}

// NewKafkaCluster starts a cluster that is removed when the test ends.
func NewKafkaCluster(tb testing.TB) *KafkaCluster {
	tb.Helper()
	brokers, err := planBrokers(tb.TempDir(), clusterSize)
	must(tb, err)
	bootForTest(tb, brokers)

	cluster := &KafkaCluster{brokers: brokers}
	for _, b := range brokers {
		cluster.Brokers = append(cluster.Brokers, b.address)
	}
	return cluster
}

// Kill ends a broker with SIGKILL. Its partitions get new leaders about six seconds later.
func (c *KafkaCluster) Kill(id int) { c.brokers[id].process.Kill() }

// Hang stops a broker with SIGSTOP, so that it still takes connections and never answers.
func (c *KafkaCluster) Hang(id int) error { return c.brokers[id].process.Signal(syscall.SIGSTOP) }

// Restart starts a broker again on its old data, killing it first if it is
// running. It returns once the broker is in sync, so that another may be killed.
func (c *KafkaCluster) Restart(ctx context.Context, id int) error {
	c.Kill(id)
	live := 1
	for _, b := range c.brokers {
		if b.process.Running() {
			live++
		}
	}
	return c.brokers[id].start(ctx, live)
}

func bootForTest(tb testing.TB, brokers []*broker) {
	tb.Helper()
	tb.Cleanup(func() {
		for _, b := range brokers {
			if b.process != nil {
				b.process.endWith(tb)
			}
		}
	})
	group, ctx := errgroup.WithContext(tb.Context())
	for _, b := range brokers {
		group.Go(func() error { return b.boot(ctx, len(brokers)) })
	}
	must(tb, group.Wait())
}
