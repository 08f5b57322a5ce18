package operate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/gc"
	"github.com/termflow/termflow/internal/corpus/admin/records"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// grace outlasts the way from an upload to its record, even on a loaded machine.
const grace = 8 * time.Second

// churn rewrites and deletes documents until ctx ends.
func (s *site) churn(ctx context.Context, c *corpus.Corpus, keys ...string) error {
	whole := context.WithoutCancel(ctx)
	for step := 0; retry.Sleep(ctx, 250*time.Millisecond) == nil; step++ {
		key, text := keys[step%len(keys)], fmt.Sprintf("whale ship word%d word%d", step, step%3)
		var err error
		if step%4 == 3 {
			err = s.s3.RemoveObject(whole, s.bucket, key, minio.RemoveObjectOptions{})
		} else {
			_, err = s.s3.PutObject(whole, s.bucket, key, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{})
		}
		if err := errors.Join(err, c.Pipeline.Requests.Reload(whole, []string{s.id(key)})); err != nil {
			return err
		}
	}
	return nil
}

// retained returns the keys of the values that the topics' records name.
func (s *site) retained(c *corpus.Corpus, topics ...string) map[string]bool {
	named := map[string]bool{}
	for _, topic := range topics {
		for _, record := range op.Records(s.t, c.Pipeline, topic) {
			if at, offloaded := op.Locate(record); offloaded {
				named[at.Key] = true
			}
		}
	}
	return named
}

func TestGCUnderTrafficAndCompaction(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--offload-threshold", "0").withHarbour()
	_, c := s.deploy()
	topics := append(topology.TopicNames(c.Pipeline.EpochTopics(1)), c.Pipeline.Topic(topology.Documents))
	for _, topic := range topics {
		s.configure(topic, "segment.ms=500", "min.cleanable.dirty.ratio=0")
	}
	op.Mentions(t, s.expect(command.Failed, "gc", "--grace", "0").Stderr, "stop the services")

	// A dead letter keeps its value when compaction takes its record.
	documents := op.Records(t, c.Pipeline, c.Pipeline.Topic(topology.Documents))
	deadLettered := documents[slices.IndexFunc(documents, func(r kafka.Record) bool { return string(r.Key) == s.id("a.txt") })]
	op.Must(t, c.Pipeline.DeadLetters.Send(t.Context(), c.Pipeline.EpochStage(1, topology.Tokenizer), deadLettered, errors.New("set aside")))

	// Compaction spares a partition's open segment, which only a write closes, so a.txt must keep changing.
	stopTraffic := kafkatest.Go(t, func(ctx context.Context) error {
		return s.churn(ctx, c, "a.txt", "1.txt", "2.txt", "3.txt", "4.txt")
	})
	kafkatest.Eventually(t, "compaction has taken the dead letter's record", func() bool {
		_, found, err := c.Pipeline.Records.At(t.Context(), deadLettered.Topic, deadLettered.Partition, deadLettered.Offset)
		op.Must(t, err)
		return !found
	})

	collect := func() []gc.Result {
		return clitest.Lines[gc.Result](t, s.do("gc", "--grace", grace.String(), "--format", "jsonl").Stdout)
	}
	collected := map[string]bool{}
	kafkatest.Eventually(t, "gc has removed values of every topic", func() bool {
		time.Sleep(time.Second) // each run reads every topic
		for _, result := range collect() {
			if result.Removed > 0 {
				collected[result.Topic] = true
			}
		}
		return len(collected) == len(topics)
	})
	op.Must(t, stopTraffic())
	s.settle()

	// Whatever is an orphan now must be gone once the grace period has passed.
	var orphans []string
	named := s.retained(c, append(topics, c.Pipeline.Topic(topology.DeadLetters))...)
	for _, topic := range topics {
		orphans = append(orphans, slices.DeleteFunc(op.Blobs(t, c.Pipeline, topic), func(key string) bool { return named[key] })...)
	}
	collect()
	time.Sleep(grace)
	collect()
	for _, topic := range topics {
		for _, key := range op.Blobs(t, c.Pipeline, topic) {
			if slices.Contains(orphans, key) {
				t.Errorf("%s has outlived its grace period", key)
			}
		}
	}
	if len(orphans) == 0 {
		t.Error("the traffic left no orphan to check")
	}
	op.Mentions(t, s.do("cat", "dead-letters").Stdout, "whale whale ship")
	for _, topic := range topics {
		for _, record := range clitest.Lines[records.Decoded](t, s.do("cat", topic).Stdout) {
			if record.Error != "" {
				t.Errorf("%s holds a record that does not decode: %+v", topic, record)
			}
		}
	}

	s.do("verify")
	if manifest := s.do("cat", "manifest").Stdout; strings.Contains(manifest, "/offloaded/") {
		t.Errorf("offloaded values were loaded as sources:\n%s", manifest)
	}
	rules, err := s.s3.GetBucketLifecycle(t.Context(), s.bucket)
	op.Must(t, err)
	days := map[string]int{}
	for _, rule := range rules.Rules {
		days[rule.RuleFilter.Prefix] = int(rule.Expiration.Days)
	}
	if len(days) != 2 || days["offloaded/"+c.Pipeline.Topic(topology.DeadLetters)+"/"] <= 90 {
		t.Errorf("the lifecycle rules expire %v; want only the two topics with time retention, and after their records", days)
	}
}
