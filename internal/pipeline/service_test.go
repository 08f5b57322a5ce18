package pipeline_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// copier is a stage that the chain knows nothing of. It copies each document's key to a topic of its own.
func copier(p *pipeline.Pipeline, keys topology.Role) pipeline.Service {
	return pipeline.Service{
		Stage: topology.Stage{Name: "copier", PerEpoch: keys.PerEpoch, Inputs: []topology.Role{topology.Documents}, Outputs: []topology.Role{keys}},
		Work: func(ctx context.Context, stage kafka.Stage, _ settings.Epoch) error {
			stage.Open = func(_ context.Context, partition *kafka.Partition) (kafka.Task, error) {
				write := func(ctx context.Context, records []kafka.Record) error {
					var copies []kafka.Record
					for _, rec := range records {
						copies = append(copies, kafka.Record{Topic: stage.Outputs[0], Key: rec.Key, Value: rec.Key})
					}
					return partition.Write(ctx, copies)
				}
				return kafka.Task{Process: write, Redo: write}, nil
			}
			return p.Kafka.Run(ctx, stage)
		},
	}
}

func TestANewStageJoinsAnExistingPipeline(t *testing.T) {
	t.Parallel()
	for _, keys := range []topology.Role{{Name: "keys"}, {Name: "keys", PerEpoch: true}} {
		broker, ctx := kafkatest.NewBroker(t), kafkatest.Context(t)
		old := broker.CreatePipeline(nil)
		must(t, old.Settings.Begin(ctx, &pb.Analysis{}))
		must(t, old.Kafka.Produce(ctx, []kafka.Record{{Topic: old.Topic(topology.Documents), Key: []byte("a"), Value: []byte{0}}}))

		p := broker.NewPipeline(nil)
		service := copier(p, keys)
		p.Declare(service)
		must(t, p.Create(ctx))
		copied := func(epoch int) bool {
			report, err := p.Progress.Measure(ctx, epoch, topology.NoIndexer)
			must(t, err)
			return slices.Contains(report.Stages, progress.Stage{Name: "copier", Done: 1})
		}
		if lost, err := p.Progress.ShowsLoss(ctx); lost || err != nil || copied(1) {
			t.Fatalf("before the stage has run: lost %v, error %v, copied %v", lost, err, copied(1))
		}

		kafkatest.Run(t, p, service)
		kafkatest.Eventually(t, "the stage has caught up with the first epoch", func() bool { return copied(1) })
		must(t, old.Create(ctx))

		// A process that does not know the stage begins the next epoch.
		_, err := old.Settings.BeginRebuild(ctx, &pb.Analysis{Phrases: true}, nil)
		must(t, err)
		kafkatest.Eventually(t, "it has caught up with the second", func() bool { return p.Settings.IsLive(2) && copied(2) })
		must(t, p.Settings.Promote(ctx, 2))
		must(t, p.DropRetired(ctx))
		cluster, err := p.Kafka.Describe(ctx, "termflow.keys", "termflow.keys-2")
		must(t, err)
		if left := slices.Collect(maps.Keys(cluster.Topics)); !slices.Equal(left, []string{p.EpochTopic(2, keys)}) {
			t.Errorf("after the rebuild, the stage has the topics %v", left)
		}

		must(t, broker.DeleteTopic(p.EpochTopic(2, keys)))
		wantError(t, p.Settings.Check(ctx), p.EpochTopic(2, keys), "was deleted")
	}
}
