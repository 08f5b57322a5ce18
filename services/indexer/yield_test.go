package indexer

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARebuildYieldsOnlyToAnIndexerThatIsBehindAndMoving(t *testing.T) {
	t.Parallel()
	ctx, p := kafkatest.Context(t), kafkatest.NewBroker(t).CreatePipeline(nil)
	must(t, p.Settings.Begin(ctx, &pb.Analysis{}))
	active, gate := p.EpochStage(1, topology.ElasticIndexer.Stage()), make(chan struct{}, 1)
	active.Open = func(context.Context, *kafka.Partition) (kafka.Task, error) {
		return kafka.Task{Process: func(ctx context.Context, _ []kafka.Record) error {
			select {
			case <-gate:
			case <-ctx.Done():
			}
			return ctx.Err()
		}}, nil
	}
	kafkatest.Go(t, func(ctx context.Context) error { return p.Kafka.Run(ctx, active) })
	send := func(count int) {
		records := make([]kafka.Record, count)
		for i := range records {
			records[i] = kafka.Record{Topic: p.Topic(topology.Documents), Key: fmt.Append(nil, i)}
		}
		must(t, p.Kafka.Produce(ctx, records))
	}
	gate <- struct{}{}
	send(1)
	kafkatest.Eventually(t, "the first record is done", func() bool {
		backlog, err := p.Progress.Backlog(ctx, active)
		return err == nil && backlog == 0
	})
	send(2 * ordinaryLag)

	// A wait that is not cut short ends only with the test's context.
	building := &run{Instance: *New(p, nil, topology.ElasticIndexer, nil)}
	(&yielder{run: building, took: time.Hour, done: 1}).yield(ctx) // it has not moved since the last batch
	(&yielder{run: building, took: time.Millisecond}).yield(ctx)   // the batch was quick
	yielded := make(chan struct{})
	go func() {
		defer close(yielded)
		(&yielder{run: building, took: time.Hour}).yield(ctx)
	}()
	select {
	case <-yielded:
		t.Fatal("it goes on while the active indexer is behind")
	case <-time.After(300 * time.Millisecond):
	}
	close(gate)
	<-yielded
	must(t, ctx.Err())
}
