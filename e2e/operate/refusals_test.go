package operate_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	kafkago "github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/services/tokenizer"
)

// expectAllRefuse waits for the running services to stop, and has doctor and
// one that is started afterwards say the same.
func (s *site) expectAllRefuse(d deployment, words ...string) {
	s.t.Helper()
	for _, v := range d.all() {
		s.expectRefusal(v, words...)
	}
	s.expectRefusal(s.start(tfidfd.Command()), words...)
	op.Mentions(s.t, s.expect(command.Failed, "doctor").Stdout, words...)
}

func (s *site) names(c *corpus.Corpus) []string {
	s.t.Helper()
	cluster, err := c.Pipeline.Kafka.Describe(s.t.Context())
	op.Must(s.t, err)
	names, err := c.Pipeline.Kafka.Groups(s.t.Context())
	op.Must(s.t, err)
	for topic := range cluster.Topics {
		names = append(names, topic)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, s.prefix) })
	for object := range s.s3.ListObjects(s.t.Context(), s.bucket, minio.ListObjectsOptions{Recursive: true}) {
		op.Must(s.t, object.Err)
		if !strings.HasSuffix(object.Key, "/") {
			names = append(names, object.Key)
		}
	}
	names = append(names, strings.Fields(s.elastic(http.MethodGet, "_cat/indices/"+s.prefix+"*?h=index", ""))...)
	return slices.Sorted(slices.Values(names))
}

func TestAddedPartitionsStopTheServicesUntilReset(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--offload-threshold", "0").withHarbour()
	before := s.do("doctor", s.source())
	op.Mentions(t, before.Stdout, "does not exist yet", "cleanup.policy=compact", "deleted a probe", "can be listed and read")
	op.Mentions(t, s.do("reset", "--yes").Stderr, "nothing of a pipeline")
	wrongKey := s.expect(command.Failed, "doctor", s.source(), "--s3-secret-key", "wrong-secret")
	op.Mentions(t, wrongKey.Stdout+wrongKey.Stderr, "cannot write to", "answers", "2 of")
	if all := before.Stdout + wrongKey.Stdout + wrongKey.Stderr; strings.Contains(all, "wrong-secret") || strings.Contains(all, s.servers.S3SecretKey) {
		t.Errorf("doctor shows a secret:\n%s", all)
	}

	d, c := s.deploy()
	op.Mentions(t, s.do("doctor").Stdout, "1 instance running", "takes writes")
	op.Mentions(t, s.expect(command.Failed, "reset", "--yes").Stderr, "services are running", s.prefix+".tfidf")

	// These start like the pipeline's own.
	topic, index := s.prefix+".scores-of-others", s.prefix+"-documents-7"
	op.Must(t, c.Pipeline.Kafka.CreateTopics(t.Context(), []kafka.TopicSpec{{Name: topic, Partitions: 1, Replication: 1}}))
	s.elastic(http.MethodPut, index, "")
	s.put("offloaded/"+topic+"/values/.keep", "theirs")

	documents := c.Pipeline.Topic(topology.Documents)
	reply, err := s.kafka.CreatePartitions(t.Context(), &kafkago.CreatePartitionsRequest{Topics: []kafkago.TopicPartitionsConfig{{Name: documents, Count: 3}}})
	op.Must(t, err)
	op.Must(t, reply.Errors[documents])
	s.expectAllRefuse(d, documents+" has 3 partitions", "termflow reset")
	op.Mentions(t, s.expect(command.Failed, "gc").Stderr, "3 partitions")

	s.do("reset", "--yes")
	want := []string{"a.txt", "b.txt", "c.txt", "offloaded/" + topic + "/values/.keep", index, topic}
	if left := s.names(c); !slices.Equal(left, want) {
		t.Errorf("reset left %q, want %q", left, want)
	}
	s.flags = append(s.flags, "--partitions", "1")
	s.do("run", s.source())
	op.Mentions(t, s.do("verify").Stderr, "3 of 3 documents")
}

func TestARecreatedTopicStopsTheServicesUntilRebuild(t *testing.T) {
	t.Parallel()
	s := newSite(t).withHarbour()
	d, c := s.deploy()
	vectors := c.Pipeline.EpochTopics(1)[0]
	op.Must(t, c.Pipeline.Kafka.DeleteTopics(t.Context(), []string{vectors.Name}))
	kafkatest.Eventually(t, "the topic is there again", func() bool {
		op.Must(t, c.Pipeline.Kafka.CreateTopics(t.Context(), []kafka.TopicSpec{c.Pipeline.Spec(vectors, 2, 1)}))
		cluster, err := c.Pipeline.Kafka.Describe(t.Context(), vectors.Name)
		op.Must(t, err)
		found, exists := cluster.Topics[vectors.Name]
		return exists && found.ID != c.Pipeline.Settings.Definition().GetTopicIds()[vectors.Name]
	})
	s.expectAllRefuse(d, "topic "+vectors.Name+" was", "termflow rebuild")

	// A rebuild must outlive the periodic check that has just stopped the services.
	const pastOneCheck = 7 * time.Second
	building, err := c.Pipeline.Settings.BeginRebuild(t.Context(), c.Pipeline.Settings.Epochs()[0].Analysis, nil)
	op.Must(t, err)
	op.Must(t, c.Pipeline.RunWhile(t.Context(), building, []pipeline.Service{tokenizer.Service(c.Pipeline, nil)},
		func(ctx context.Context) error { return retry.Sleep(ctx, pastOneCheck) }))
	op.Mentions(t, s.do("rebuild").Stderr, "epoch 2")
	op.Mentions(t, s.do("verify").Stderr, "3 of 3 documents")
}

func TestAWrongCleanupPolicyStopsTheServicesUntilItIsSetRight(t *testing.T) {
	t.Parallel()
	s := newSite(t).withHarbour()
	d, c := s.deploy()
	s.configure(c.Pipeline.Topic(topology.Documents), "cleanup.policy=delete")
	s.expectAllRefuse(d, "cleanup.policy=delete", "set it to compact")
	s.configure(c.Pipeline.Topic(topology.Documents), "cleanup.policy=compact")
	kafkatest.Eventually(t, "the broker shows the change", func() bool { return c.Pipeline.Settings.Check(t.Context()) == nil })
	s.do("verify")
}
