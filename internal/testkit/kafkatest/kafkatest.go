// Package kafkatest gives a test an in-process broker, and clients whose plug
// can be pulled. It is no proof about real Kafka; the e2e module has that.
package kafkatest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

// Broker is a broker and the settings that its clients get.
type Broker struct {
	*kfake.Cluster

	Stream   kafka.Options
	Pipeline pipeline.Options
	Log      *zap.Logger

	t     testing.TB
	blobs string
}

// NewBroker starts a broker on loopback for the length of the test.
func NewBroker(t testing.TB) *Broker {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	b := &Broker{
		Cluster: cluster, Stream: config.Defaults[kafka.Options](), Pipeline: config.Defaults[pipeline.Options](),
		Log: zap.NewNop(), t: t, blobs: t.TempDir(),
	}
	b.Stream.Brokers, b.Stream.SessionTimeout = cluster.ListenAddrs(), time.Second
	return b
}

// Context ends when a test has hung. It measures nothing.
func Context(t testing.TB) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// Connect returns a new client's environment. The plug may be nil.
func (b *Broker) Connect(plug *Plug) pipeline.Environment {
	b.t.Helper()
	env := kafka.Environment{Log: b.Log, Retrier: retry.New(b.Log, nil)}
	if plug != nil {
		env.Dial = plug.dial
		b.t.Cleanup(plug.close)
	}
	client, err := kafka.Open(b.Stream, env)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(client.Close)
	return pipeline.Environment{Log: b.Log, Retrier: env.Retrier, Kafka: client, Blobs: b.blobs, DefaultPartitions: 2}
}

// NewPipeline returns the pipeline as another process would see it, not yet opened.
func (b *Broker) NewPipeline(plug *Plug) *pipeline.Pipeline {
	b.t.Helper()
	p, err := pipeline.New(b.Connect(plug), b.Pipeline)
	if err != nil {
		b.t.Fatal(err)
	}
	return p
}

// CreatePipeline is NewPipeline, opened or created.
func (b *Broker) CreatePipeline(plug *Plug) *pipeline.Pipeline {
	b.t.Helper()
	p := b.NewPipeline(plug)
	if err := p.Create(Context(b.t)); err != nil {
		b.t.Fatal(err)
	}
	return p
}

// Go runs work in the background. The function it returns stops the work and
// gives its error; the end of the test stops it too.
func Go(t testing.TB, work func(context.Context) error) (stop func() error) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { _ = stop() })
	return stop
}

// Run is Go for services.
func Run(t testing.TB, p *pipeline.Pipeline, services ...pipeline.Service) (stop func() error) {
	t.Helper()
	return Go(t, func(ctx context.Context) error { return p.Run(ctx, services...) })
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ctx := Context(t)
	for !holds() {
		if retry.Sleep(ctx, 10*time.Millisecond) != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
