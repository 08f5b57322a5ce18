package health_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func problems(t *testing.T, p *pipeline.Pipeline) []health.Problem {
	t.Helper()
	reading, err := p.Health.ReadAsService(kafkatest.Context(t))
	op.Must(t, err)
	return reading.Problems
}

func produce(t *testing.T, p *pipeline.Pipeline, topics ...string) {
	t.Helper()
	for _, topic := range topics {
		op.Must(t, p.Kafka.Produce(t.Context(), []kafka.Record{{Topic: topic, Key: []byte("a")}}))
	}
}

func TestEveryStageWithWorkAndNoInstanceIsNamedWithItsProgram(t *testing.T) {
	t.Parallel()
	p, ctx := kafkatest.NewBroker(t).CreatePipeline(nil), kafkatest.Context(t)
	expect := func(wanted ...string) {
		t.Helper()
		var found []string
		for _, problem := range problems(t, p) {
			start, _, _ := strings.Cut(problem.Fix, ",")
			found = append(found, problem.Stage+": "+start)
		}
		if !slices.Equal(found, wanted) {
			t.Errorf("found %q, want %q", found, wanted)
		}
	}
	expect()
	produce(t, p, p.Topic(topology.Documents))
	const loader, tokenizer = "loader: start termflow-loader", "tokenizer: start termflow-tokenizer"
	expect(loader, tokenizer) // though there is no epoch yet

	op.Must(t, p.Settings.Begin(ctx, &pb.Analysis{}))
	op.Must(t, p.Settings.SetExport(ctx, &pb.Export{Topics: []*pb.ExportTopic{{Role: topology.TopTerms.Name}}}))
	op.Must(t, p.Kafka.CreateTopics(ctx, []kafka.TopicSpec{{Name: "news", Partitions: 1, Replication: 1}}))
	op.Must(t, p.Settings.Update(ctx, func(definition *pb.Definition) error {
		definition.Inputs = []*pb.Input{{Topic: "news"}}
		return nil
	}))
	produce(t, p, "news", p.Topic(topology.Metadata), p.Topic(topology.Scores))
	expect("metadata: start termflow-loader", "input-news: start termflow-loader with --input-topic news", loader, tokenizer,
		"tfidf: start termflow-tfidf", "indexer: start termflow-indexer", "exporter: start termflow-tfidf with its --export")
}

func TestAnIndexerIsMissedUnlessThePipelineHasAlwaysDoneWithout(t *testing.T) {
	t.Parallel()
	p, ctx := kafkatest.NewBroker(t).CreatePipeline(nil), kafkatest.Context(t)
	expect := func(when string, missed bool) {
		t.Helper()
		found, err := p.Health.IndexProblems(ctx, health.Viewpoint{Indexer: topology.ElasticIndexer})
		if op.Must(t, err); len(found) > 0 != missed {
			t.Errorf("%s: %v", when, found)
		}
	}
	op.Must(t, p.Settings.Begin(ctx, &pb.Analysis{}))
	produce(t, p, p.Topic(topology.Documents))
	expect("before any has started", true)
	op.Must(t, p.Settings.DoWithoutElasticsearch(ctx))
	expect("after a load without", false)

	op.Must(t, p.Settings.AddIndexer(ctx, 1, topology.ElasticIndexer))
	next, err := p.Settings.BeginRebuild(ctx, &pb.Analysis{}, nil)
	op.Must(t, errors.Join(err, p.Settings.Promote(ctx, next.Number), p.Settings.DoWithoutElasticsearch(ctx)))
	expect("after a rebuild that left its index behind", true)
}

func TestAGroupInARebalanceIsHealthy(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	broker.Stream.SessionTimeout = time.Minute
	p := broker.CreatePipeline(nil)
	produce(t, p, p.Topic(topology.Metadata))
	// The first member neither finishes its batch nor lets go, so the rebalance lasts as long as the test.
	holding, release := make(chan struct{}, 2), make(chan struct{})
	defer close(release)
	stage := p.Stage(topology.MetadataRouter)
	stage.Open = func(context.Context, *kafka.Partition) (kafka.Task, error) {
		return kafka.Task{Process: func(context.Context, []kafka.Record) error {
			holding <- struct{}{}
			<-release
			return nil
		}}, nil
	}
	join := func() {
		client := broker.Connect(nil).Kafka
		kafkatest.Go(t, func(ctx context.Context) error { return client.Run(ctx, stage) })
	}
	join()
	<-holding
	join()
	kafkatest.Eventually(t, "the second has asked to join", func() bool {
		group, err := p.Kafka.DescribeGroup(t.Context(), stage.Group)
		return err == nil && group.Members == 2
	})
	if found := problems(t, p); len(found) > 0 {
		t.Error(found)
	}
}

func TestAScanIsStaleOnlyIfAnotherWasDue(t *testing.T) {
	t.Parallel()
	const location = "s3://bucket/docs"
	p := kafkatest.NewBroker(t).CreatePipeline(nil)
	op.Must(t, p.Settings.Update(t.Context(), func(definition *pb.Definition) error {
		definition.Sources = []*pb.Source{{Location: location}}
		return nil
	}))
	ago := func(d time.Duration) *timestamppb.Timestamp { return timestamppb.New(time.Now().Add(-d)) }
	hourly := durationpb.New(time.Hour)
	for name, c := range map[string]struct {
		scan  *pb.Scan
		stale bool
	}{
		"by hand":              {&pb.Scan{Time: ago(1000 * time.Hour)}, false},
		"one missed":           {&pb.Scan{Time: ago(2 * time.Hour), Interval: hourly}, false},
		"two missed":           {&pb.Scan{Time: ago(3 * time.Hour), Interval: hourly}, true},
		"a slow listing":       {&pb.Scan{Time: ago(3 * time.Hour), Interval: hourly, Took: hourly}, false},
		"behind a bulk load":   {&pb.Scan{Time: ago(9 * time.Hour), Interval: hourly, Delayed: ago(time.Hour)}, false},
		"stopped in that load": {&pb.Scan{Time: ago(9 * time.Hour), Interval: hourly, Delayed: ago(3 * time.Hour)}, true},
	} {
		op.Must(t, p.Settings.SetScans(t.Context(), map[string]*pb.Scan{location: c.scan}, nil))
		found := problems(t, p)
		if slices.ContainsFunc(found, func(p health.Problem) bool { return p.Kind == health.ScanStale }) != c.stale {
			t.Errorf("%s: %v", name, found)
		}
	}
}
