package exporter_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"

	hamba "github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

type score struct {
	Term  string  `avro:"term"   json:"term"`
	TFIDF float64 `avro:"tf_idf" json:"tf_idf"`
}

// rig is a small corpus on a broker that the test can read.
type rig struct {
	*pipeline.Pipeline

	t       *testing.T
	fixture *clitest.Fixture
	broker  *kafkatest.Broker
	tf      string
	decode  func(topic string, value []byte, into *score) error
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, fixture: clitest.New(t), broker: kafkatest.NewBroker(t), tf: "max"}
	r.decode = func(_ string, value []byte, into *score) error { return json.Unmarshal(value, into) }
	r.Pipeline = r.broker.CreatePipeline(nil)
	r.fixture.Write("a.txt", "whale whale whale ship ship harbour")
	r.fixture.Write("b.txt", "ship anchor anchor")
	r.fixture.Write("c.txt", "storm storm harbour")
	r.fixture.Write("empty.txt", "...")
	return r
}

func (r *rig) ctx() context.Context { return kafkatest.Context(r.t) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) run(args ...string) {
	r.t.Helper()
	r.termflow(command.Done, append([]string{"run", r.fixture.Docs, "--no-index", "--analyzer", "plain", "--tolerance", "0", "--tf", r.tf}, args...)...)
}

func (r *rig) termflow(status int, args ...string) clitest.Result {
	r.t.Helper()
	result := r.fixture.Expect(status, append(args, "--brokers", r.broker.ListenAddrs()[0])...)
	r.must(r.Settings.Refresh(r.ctx()))
	return result
}

// late returns a record such as a paused instance would write.
func (r *rig) late(role topology.Role, name string, value []byte) kafka.Record {
	key := []byte(r.fixture.ID(name))
	return kafka.Record{Topic: r.Topic(role), Partition: kafka.PartitionFor(key, r.Settings.Partitions()), Key: key, Value: value}
}

// read replays a topic as its consumers would. In the log, only a tombstone ends a set.
func (r *rig) read(role topology.Role) map[string][]score {
	r.t.Helper()
	sets := map[string][]score{}
	r.must(r.Records.ReadAll(r.ctx(), r.Topic(role), func(record kafka.Record) error {
		id := string(record.Key)
		if record.Value == nil || role == topology.TopTerms {
			delete(sets, id)
		}
		if record.Value == nil {
			return nil
		}
		sets[id] = append(sets[id], score{})
		if r.decode(record.Topic, record.Value, &sets[id][len(sets[id])-1]) != nil {
			sets[id] = []score{{Term: "unreadable"}}
		}
		return nil
	}))
	return sets
}

func (r *rig) expect(roles ...topology.Role) {
	r.t.Helper()
	corpus := naive.New(r.fixture.Texts)
	corpus.TF = r.tf
	same := func(got score, want naive.Keyword) bool {
		return got.Term == want.Term && math.Abs(got.TFIDF-want.Score) < 1e-9
	}
	for _, role := range roles {
		sets := r.read(role)
		for id := range corpus.Documents {
			want := corpus.Scores(id)
			if role == topology.TopTerms {
				want = want[:min(len(want), 1)]
			}
			if !slices.EqualFunc(sets[id], want, same) {
				r.t.Errorf("%s has %v for %s, want %v", role, sets[id], id, want)
			}
			delete(sets, id)
		}
		if len(sets) > 0 {
			r.t.Errorf("%s still has %v", role, sets)
		}
	}
}

func (r *rig) length(role topology.Role) (total int) {
	r.t.Helper()
	r.must(r.Records.ReadAll(r.ctx(), r.Topic(role), func(kafka.Record) error {
		total++
		return nil
	}))
	return total
}

func TestTheExportFollowsChangesAndRebuilds(t *testing.T) {
	r := newRig(t)
	r.run()
	if cluster, err := r.Kafka.Describe(r.ctx(), topology.TopicNames(r.ExportTopics())...); err != nil || len(cluster.Topics) > 0 {
		t.Fatalf("without --export there are the topics %v (%v)", cluster.Topics, err)
	}
	r.run("--export", "term-scores,top-terms,documents")
	r.expect(topology.TermScores, topology.TopTerms)
	if missing := slices.DeleteFunc(r.ExportTopics(), func(t topology.Topic) bool { return slices.Contains(r.Settings.Topics(), t) }); len(missing) > 0 {
		t.Errorf("the pipeline does not list %v", missing)
	}

	r.fixture.Write("a.txt", "lighthouse lighthouse ship")
	r.fixture.Remove("b.txt")
	r.run()
	r.expect(topology.TermScores, topology.TopTerms)

	requests := r.length(topology.Sources)
	r.tf = "raw"
	r.run()
	r.expect(topology.TermScores, topology.TopTerms)
	if active, _ := r.Settings.Active(); active.Number != 2 || r.length(topology.Sources) != requests {
		t.Errorf("epoch %d took over the export with %d reloads", active.Number, r.length(topology.Sources)-requests)
	}

	exported := r.length(topology.TermScores)
	r.fixture.Write("d.txt", "kraken")
	if r.run("--export", "none"); r.length(topology.TermScores) != exported {
		t.Error("the export went on after it was ended")
	}
}

func TestLateWritesAndADeletedTopicAreMadeGood(t *testing.T) {
	r := newRig(t)
	r.run("--export", "top-terms")
	late := func(name string, value []byte) kafka.Record { return r.late(topology.TopTerms, name, value) }
	stale := []byte(`{"term":"stale","tf_idf":9}`)
	r.must(r.Kafka.Produce(r.ctx(), []kafka.Record{late("a.txt", stale), late("b.txt", nil), late("deleted.txt", stale)}))
	r.run()
	r.expect(topology.TopTerms)

	r.must(r.Kafka.DeleteTopics(r.ctx(), []string{r.Topic(topology.TopTerms)}))
	r.run()
	r.expect(topology.TopTerms)
}

func TestSwitchingToAvroExportsEverythingAnew(t *testing.T) {
	r := newRig(t)
	registry := srfake.New()
	defer registry.Close()
	r.fixture.Expect(command.WrongUsage, "run", r.fixture.Docs, "--export", "top-terms", "--export-format", "avro")
	r.run("--export", "term-scores,top-terms")
	r.run("--export", "term-scores,top-terms", "--export-format", "avro", "--schema-registry", registry.URL())

	r.decode = func(topic string, value []byte, into *score) error {
		registered, _ := registry.GetSchema(topic+"-value", 1)
		schema, err := hamba.Parse(registered.Schema.Schema)
		r.must(err)
		if named, ok := schema.(hamba.NamedSchema); !ok || named.FullName() != "com.bakdata.kafka.tfidf.TfIdfScore" {
			t.Fatalf("the schema is %v", schema)
		}
		id, data, _ := avro.Split(value)
		if int(id) != registered.ID {
			return avro.ErrUnknown
		}
		return hamba.Unmarshal(schema, data, into)
	}
	r.expect(topology.TermScores, topology.TopTerms)
}
