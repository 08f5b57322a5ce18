package bench_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/connect"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/naive"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const firstEpoch = 1

// deployment is a pipeline on real servers, whose services are processes with their default settings.
type deployment struct {
	*pipeline.Pipeline

	b        *testing.B
	brokers  []string
	analyzer string
	bucket   string
	services map[string]service
}

type service struct {
	*stack.Process

	ops string
}

// deploy creates the topics and starts nothing.
func deploy(b *testing.B, brokers []string, analyzer string) *deployment {
	b.Helper()
	d := &deployment{b: b, brokers: brokers, analyzer: analyzer, bucket: stack.Bucket(b), services: map[string]service{}}
	servers, options := stack.Servers(b), config.Defaults[connect.Options]()
	options.Kafka.Brokers = brokers
	options.Pipeline.Topology.Prefix, options.Pipeline.Payloads.OffloadPath = stack.Prefix(b), "s3://"+d.bucket+"/offloaded"
	options.S3.Endpoint = servers.S3Endpoint
	options.S3.AccessKey, options.S3.SecretKey = config.NewSecret(servers.S3AccessKey), config.NewSecret(servers.S3SecretKey)
	var err error
	d.Pipeline, err = options.New(zap.NewNop(), nil, connect.Local{})
	must(b, err)
	b.Cleanup(d.Kafka.Close)

	settings := config.Defaults[settings.AnalysisOptions]()
	settings.Analyzer = analyzer
	analysis, err := settings.Analysis()
	must(b, err)
	must(b, d.Create(b.Context()))
	must(b, d.Settings.Begin(b.Context(), analysis))
	return d
}

func (d *deployment) environ() []string {
	servers := stack.Servers(d.b)
	return []string{
		"TERMFLOW_BROKERS=" + strings.Join(d.brokers, ","), "TERMFLOW_PREFIX=" + d.Prefix(), "TERMFLOW_ANALYZER=" + d.analyzer,
		"TERMFLOW_S3_ENDPOINT=" + servers.S3Endpoint, "TERMFLOW_ELASTICSEARCH=" + servers.Elasticsearch,
		"TERMFLOW_S3_ACCESS_KEY=" + servers.S3AccessKey, "TERMFLOW_S3_SECRET_KEY=" + servers.S3SecretKey,
	}
}

// command returns a termflow command for this pipeline.
func (d *deployment) command(args ...string) *exec.Cmd {
	cmd := stack.Command(d.b, "termflow", args...)
	cmd.Env = append(cmd.Env, d.environ()...)
	return cmd
}

// build keeps the compiler out of the time that follows.
func (d *deployment) build(names ...string) {
	for _, name := range names {
		stack.Binary(d.b, "termflow-"+name)
	}
}

// start runs a service on an empty disk.
func (d *deployment) start(name string, args ...string) {
	ops := stack.FreeAddress(d.b)
	cmd := stack.Command(d.b, "termflow-"+name, append(args, "--ops-listen", ops)...)
	cmd.Env = append(cmd.Env, d.environ()...)
	d.services[name] = service{stack.Spawn(d.b, cmd), ops}
}

func (d *deployment) awaitReady() {
	for name, s := range d.services {
		ready := stack.AnswersOK("http://" + s.ops + "/readyz")
		d.await(name+" to be ready", func() bool { return ready(d.b.Context()) == nil })
	}
}

func (d *deployment) stop() {
	for name, s := range d.services {
		must(d.b, s.Stop(time.Minute))
		delete(d.services, name)
	}
}

// await looks less often as time passes, so that looking costs little and is at most 2% late.
func (d *deployment) await(what string, done func() bool) {
	for began := time.Now(); !done(); time.Sleep(10*time.Millisecond + time.Since(began)/50) {
		for name, s := range d.services {
			if !s.Running() {
				d.b.Fatalf("%s exited during the wait for %s", name, what)
			}
		}
		if time.Since(began) > patience {
			d.b.Fatalf("waited %s for %s", patience, what)
		}
	}
}

// settle is Progress.Settled, except that no loader need vouch for documents that we published.
func (d *deployment) settle(indexer topology.Indexer) {
	_, loading := d.services["loader"]
	d.await("the pipeline to settle", func() bool {
		measured, err := d.Progress.Measure(d.b.Context(), firstEpoch, indexer)
		must(d.b, err)
		measured.Stages = slices.DeleteFunc(measured.Stages, func(s progress.Stage) bool {
			return !loading && s.Name == topology.Loader.Name
		})
		return measured.Settled()
	})
}

func documentID(document int) string { return "s3://corpus/" + fileName(document) }

// documents returns records for the documents topic, numbered from first.
func (d *deployment) documents(texts []string, first int) []kafka.Record {
	records := make([]kafka.Record, len(texts))
	for i, text := range texts {
		key := []byte(documentID(first + i))
		records[i] = kafka.Record{Topic: d.Topic(topology.Documents), Key: key, Partition: kafka.PartitionFor(key, d.Settings.Partitions())}
		document := &pb.Document{Description: &pb.Description{Title: fileName(first + i), Language: "en"}, Text: text + "\n"}
		must(d.b, d.Payloads.SetMessage(d.b.Context(), &records[i], document))
	}
	return records
}

func (d *deployment) publish(texts []string) {
	must(d.b, d.Kafka.Produce(d.b.Context(), d.documents(texts, 0)))
}

// score starts the tokenizer and tfidf on the published documents, and adds what they cost until they settle.
func (d *deployment) score(cost *costs) {
	d.build("tokenizer", "tfidf")
	documents := d.records(d.Topic(topology.Documents))
	began := time.Now()
	d.start("tokenizer")
	d.start("tfidf")
	// This takes one request a look, like the wait for the peer. Settling takes several, on the same cores.
	d.awaitRecords(d.EpochTopic(firstEpoch, topology.Scores), documents)
	d.settle(topology.NoIndexer)
	wall := time.Since(began)
	var cpu, memory float64
	for _, s := range d.services {
		cpu, memory = cpu+cpuSeconds(d.b, s.Process), memory+peakMegabytes(s.Process)
	}
	cost.add(wall, cpu, memory)
}

// checkScores holds the scores topic to a batch recount.
func (d *deployment) checkScores(want *naive.Recount) {
	published := map[string][]naive.Keyword{}
	must(d.b, d.Records.ReadAll(d.b.Context(), d.EpochTopic(firstEpoch, topology.Scores), func(record kafka.Record) error {
		return d.Payloads.With(d.b.Context(), record, func(payload []byte) error {
			var scores pb.Scores
			err := proto.Unmarshal(payload, &scores)
			var keywords []naive.Keyword
			for _, k := range scores.GetKeywords() {
				keywords = append(keywords, naive.Keyword{Term: k.GetTerm(), Count: int(k.GetCount()), DF: int(k.GetDf()), Score: k.GetScore()})
			}
			published[string(record.Key)] = keywords
			return err
		})
	}))
	must(d.b, want.Check(published, 10, 0.01))
}

func (d *deployment) records(topic string) int64 {
	count, err := countRecords(d.b.Context(), d.Pipeline, topic)
	must(d.b, err)
	return count
}

func (d *deployment) awaitRecords(topic string, count int64) {
	d.await(fmt.Sprint(count, " records in ", topic), func() bool { return d.records(topic) >= count })
}

// countRecords counts all that were ever written to a topic with the pipeline's partition count.
func countRecords(ctx context.Context, p *pipeline.Pipeline, topic string) (int64, error) {
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{topic: p.Settings.Partitions()})
	return sum(ends[topic]), err
}

func sum(offsets []int64) (total int64) {
	for _, offset := range offsets {
		total += offset
	}
	return total
}

// createTopic makes a topic for a peer, which is deleted with the pipeline's.
func (d *deployment) createTopic(name string) string {
	topic := d.Prefix() + "-" + name
	must(d.b, d.Kafka.CreateTopics(d.b.Context(), []kafka.TopicSpec{{Name: topic, Partitions: d.Settings.Partitions(), Replication: min(len(d.brokers), 3)}}))
	return topic
}

// storedMegabytes weighs, on the brokers' disks, the topics whose names have this prefix.
func (d *deployment) storedMegabytes(prefix string) float64 {
	client, err := kgo.NewClient(kgo.SeedBrokers(d.brokers...))
	must(d.b, err)
	defer client.Close()
	reply, err := kmsg.NewPtrDescribeLogDirsRequest().RequestWith(d.b.Context(), client)
	must(d.b, err)
	var size int64
	for _, dir := range reply.Dirs {
		for _, topic := range dir.Topics {
			for _, partition := range topic.Partitions {
				if strings.HasPrefix(topic.Topic, prefix) {
					size += partition.Size
				}
			}
		}
	}
	if size == 0 {
		d.b.Fatalf("the brokers report no bytes for %s*", prefix)
	}
	return float64(size) / 1e6
}
