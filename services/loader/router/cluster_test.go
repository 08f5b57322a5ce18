package router_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/loader/router"
)

// articles is the other producer's topic. It has more partitions than the pipeline.
const articles, articlePartitions = "articles", 3

// cluster is a broker and a registry that a pipeline shares with another producer.
type cluster struct {
	*pipeline.Pipeline

	t        *testing.T
	broker   *kafkatest.Broker
	registry *srfake.Registry
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	t.Parallel()
	e := &cluster{t: t, broker: kafkatest.NewBroker(t), registry: srfake.New()}
	t.Cleanup(e.registry.Close)
	e.broker.Pipeline.Payloads.OffloadPath = t.TempDir()
	e.Pipeline = e.broker.CreatePipeline(nil)
	e.createTopic(articles, articlePartitions)
	return e
}

func (e *cluster) ctx() context.Context { return kafkatest.Context(e.t) }

func (e *cluster) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *cluster) createTopic(name string, partitions int) {
	e.t.Helper()
	e.must(e.Kafka.CreateTopics(e.ctx(), []kafka.TopicSpec{{Name: name, Partitions: partitions, Replication: 1}}))
}

func (e *cluster) produce(records ...kafka.Record) {
	e.t.Helper()
	e.must(e.Kafka.Produce(e.ctx(), records))
}

func article(id string, value []byte) kafka.Record {
	return kafka.Record{Topic: articles, Partition: kafka.PartitionFor([]byte(id), articlePartitions), Key: []byte(id), Value: value}
}

// setInputs makes topics the pipeline's only inputs, and returns a router for them.
func (e *cluster) setInputs(change func(*router.Options), topics ...string) *router.Router {
	e.t.Helper()
	options, registry := config.Defaults[router.Options](), avro.Options{URL: e.registry.URL()}
	if options.Topics = topics; change != nil {
		change(&options)
	}
	inputs, err := options.Inputs(registry, extract.Options{})
	e.must(err)
	e.must(router.AddInputs(e.ctx(), e.Pipeline, inputs, func(string) bool { return true }))
	r, err := router.New(e.Pipeline, registry, router.InputPaths(e.Pipeline))
	e.must(err)
	return r
}

// start runs a loader without sources, and its routers.
func (e *cluster) start(r *router.Router) {
	e.t.Helper()
	catalog, err := loader.OpenCatalog(e.Pipeline, nil, nil)
	e.must(err)
	instance := &loader.Instance{Pipeline: e.Pipeline, Catalog: catalog, Options: config.Defaults[loader.Options](), CacheDir: e.t.TempDir()}
	stop := kafkatest.Run(e.t, e.Pipeline, instance.Service(), r.Service())
	e.t.Cleanup(func() { e.must(stop()) })
}

func (e *cluster) backlog() int64 {
	e.t.Helper()
	backlog, err := e.Progress.Backlog(e.ctx(), e.Settings.SharedStages()...)
	e.must(err)
	return backlog
}

// documents waits for the loader, and returns what it has published.
func (e *cluster) documents() map[string]*pb.Document {
	e.t.Helper()
	kafkatest.Eventually(e.t, "the loader has caught up", func() bool { return e.backlog() == 0 })
	return latest[pb.Document](e, e.Topic(topology.Documents))
}

// latest returns the live messages of one of the pipeline's topics.
func latest[T any, M interface {
	*T
	proto.Message
}](e *cluster, topic string) map[string]M {
	e.t.Helper()
	messages := map[string]M{}
	e.must(e.Records.ReadAll(e.ctx(), topic, func(record kafka.Record) error {
		if delete(messages, string(record.Key)); record.Value == nil {
			return nil
		}
		messages[string(record.Key)] = new(T)
		return e.Payloads.With(e.ctx(), record, func(payload []byte) error { return proto.Unmarshal(payload, messages[string(record.Key)]) })
	}))
	return messages
}

// failures returns the reason of everything that is failing now, by id.
func (e *cluster) failures() map[string]string {
	e.t.Helper()
	view := e.NewManifestView()
	failures, err := view.CurrentFailures(e.ctx())
	e.must(err)
	reasons := map[string]string{}
	for _, failure := range failures {
		reasons[failure.ID] = failure.Reason
	}
	return reasons
}

func (e *cluster) letters() (letters []kafka.Record) {
	e.t.Helper()
	e.must(e.Records.ReadAll(e.ctx(), e.Topic(topology.DeadLetters), func(letter kafka.Record) error {
		letters = append(letters, letter)
		return nil
	}))
	return letters
}

func (e *cluster) json(value any) []byte {
	e.t.Helper()
	encoded, err := json.Marshal(value)
	e.must(err)
	return encoded
}
