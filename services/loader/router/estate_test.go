package router_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/config"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/schemas"
	"github.com/termflow/termflow/internal/stream"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/loader/router"
)

// articles is the other producer's topic. It has more partitions than the pipeline.
const articles, articlePartitions = "articles", 3

// estate is a broker and a registry that a pipeline shares with another producer.
type estate struct {
	*pipeline.Pipeline

	t        *testing.T
	broker   *kafkatest.Broker
	registry *srfake.Registry
}

func newEstate(t *testing.T) *estate {
	t.Helper()
	t.Parallel()
	e := &estate{t: t, broker: kafkatest.NewBroker(t), registry: srfake.New()}
	t.Cleanup(e.registry.Close)
	e.broker.Pipeline.OffloadPath = t.TempDir()
	e.Pipeline = e.broker.CreatePipeline(nil)
	e.createTopic(articles, articlePartitions)
	return e
}

func (e *estate) ctx() context.Context { return kafkatest.Context(e.t) }

func (e *estate) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *estate) createTopic(name string, partitions int) {
	e.t.Helper()
	e.must(e.Kafka.CreateTopics(e.ctx(), []stream.TopicSpec{{Name: name, Partitions: partitions, Replication: 1}}))
}

func (e *estate) produce(records ...stream.Record) {
	e.t.Helper()
	e.must(e.Kafka.Produce(e.ctx(), records))
}

func article(id string, value []byte) stream.Record {
	return stream.Record{Topic: articles, Partition: stream.PartitionFor([]byte(id), articlePartitions), Key: []byte(id), Value: value}
}

// remember makes topics the pipeline's only inputs, and returns a router for them.
func (e *estate) remember(change func(*router.Options), topics ...string) *router.Router {
	e.t.Helper()
	options, registry := config.Defaults[router.Options](), schemas.Options{URL: e.registry.URL()}
	if options.Topics = topics; change != nil {
		change(&options)
	}
	inputs, err := options.Inputs(registry)
	e.must(err)
	e.must(router.Remember(e.ctx(), e.Pipeline, inputs, func(string) bool { return true }))
	r, err := router.New(e.Pipeline, registry, router.RememberedPaths(e.Pipeline))
	e.must(err)
	return r
}

// start runs a loader without sources, and its routers.
func (e *estate) start(r *router.Router) {
	e.t.Helper()
	catalog, err := loader.OpenCatalog(e.Pipeline, nil)
	e.must(err)
	service := &loader.Service{Pipeline: e.Pipeline, Catalog: catalog, Options: config.Defaults[loader.Options](), CacheDir: e.t.TempDir()}
	for _, work := range []func(context.Context) error{service.Run, r.Run} {
		stop := kafkatest.Go(e.t, work)
		e.t.Cleanup(func() { e.must(stop()) })
	}
}

func (e *estate) backlog() int64 {
	e.t.Helper()
	backlog, err := e.Backlog(e.ctx(), e.SharedStages()...)
	e.must(err)
	return backlog
}

// documents waits for the loader, and returns what it has published.
func (e *estate) documents() map[string]*pb.Document {
	e.t.Helper()
	kafkatest.Eventually(e.t, "the loader has caught up", func() bool { return e.backlog() == 0 })
	return latest[pb.Document](e, e.Topic(pipeline.Documents))
}

// latest returns the live messages of one of the pipeline's topics.
func latest[T any, M interface {
	*T
	proto.Message
}](e *estate, topic string) map[string]M {
	e.t.Helper()
	messages := map[string]M{}
	e.must(e.ReadAll(e.ctx(), topic, func(record stream.Record) error {
		if delete(messages, string(record.Key)); record.Value == nil {
			return nil
		}
		messages[string(record.Key)] = new(T)
		return e.WithPayload(e.ctx(), record, func(payload []byte) error { return proto.Unmarshal(payload, messages[string(record.Key)]) })
	}))
	return messages
}

// failures returns the reason of everything that is failing now, by id.
func (e *estate) failures() map[string]string {
	e.t.Helper()
	census := e.NewCensus()
	e.must(census.Update(e.ctx()))
	failures, err := census.Failures(e.ctx())
	e.must(err)
	reasons := map[string]string{}
	for _, failure := range failures {
		reasons[failure.ID] = failure.Reason
	}
	return reasons
}

func (e *estate) letters() (letters []stream.Record) {
	e.t.Helper()
	e.must(e.ReadAll(e.ctx(), e.Topic(pipeline.DeadLetters), func(letter stream.Record) error {
		letters = append(letters, letter)
		return nil
	}))
	return letters
}

func (e *estate) json(value any) []byte {
	e.t.Helper()
	encoded, err := json.Marshal(value)
	e.must(err)
	return encoded
}
