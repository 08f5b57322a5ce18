package external_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

// administer creates the topics as docs/integration.md tells an administrator to.
func (s *site) administer(name func(role string) string) {
	s.t.Helper()
	const partitions = 3
	state := map[string]string{"cleanup.policy": "compact", "delete.retention.ms": "315360000000"}
	compact := map[string]string{"cleanup.policy": "compact"}
	specs := []kafka.TopicSpec{
		{Name: name("settings"), Partitions: 1, Config: compact},
		{Name: name("metadata"), Partitions: 5, Config: compact},
		{Name: name("inbox"), Partitions: partitions, Config: compact},
		{Name: name("top-terms"), Partitions: partitions, Config: compact},
		{Name: name("sources"), Partitions: partitions},
		{Name: name("dead-letters"), Partitions: partitions},
	}
	for role := range strings.FieldsSeq("manifest documents term-counts document-frequencies scores") {
		specs = append(specs, kafka.TopicSpec{Name: name(role), Partitions: partitions, Config: state})
	}
	s.createTopics(specs...)
}

func (s *site) topics() map[string]kafka.Topic {
	s.t.Helper()
	cluster, err := s.kafka.Describe(s.ctx())
	s.must(err)
	maps.DeleteFunc(cluster.Topics, func(name string, _ kafka.Topic) bool { return !strings.Contains(name, s.prefix) })
	return cluster.Topics
}

func TestPreCreatedTopicsWithANameTemplate(t *testing.T) {
	s := newSite(t)
	name, articles := func(role string) string { return s.prefix + "_prod_" + role + "_v1" }, s.prefix+"-articles"
	s.administer(name)
	s.createTopics(kafka.TopicSpec{Name: articles, Partitions: 2})
	created := s.topics()
	s.flags = append(s.flags, "--topic-template", "{prefix}_prod_{name}_v1", "--group-template", "team.{prefix}.{name}")

	texts := map[string]string{}
	write := func(partition int, id, text string) {
		texts[id] = text
		s.must(s.kafka.Produce(s.ctx(), []kafka.Record{{Topic: articles, Partition: partition, Key: []byte(id), Value: []byte(text)}}))
	}
	run := func() {
		t.Helper()
		result := s.termflow("run", "--input-topic", articles, "--export", "top-terms", "--analyzer", "plain", "--format", "jsonl")
		s.must(naive.New(texts).Check(clitest.Keywords(t, result.Stdout), 10, 0))
	}
	write(0, "a", "first draft")
	write(0, "a", "whale whale ship")
	write(1, "b", "ship harbour")
	// Not the partition that murmur2 would choose.
	elsewhere := (kafka.PartitionFor([]byte("a"), 5) + 1) % 5
	s.must(s.kafka.Produce(s.ctx(), []kafka.Record{{Topic: name("metadata"), Partition: elsewhere, Key: []byte("a"), Value: []byte(`{"author":"Melville"}`)}}))
	run()

	if now := s.topics(); !maps.Equal(now, created) {
		t.Errorf("the topics went from %v to %v", created, now)
	}
	commits, err := s.kafka.Committed(s.ctx(), "team."+s.prefix+".input-"+articles, kafka.Layout{articles: 2})
	if s.must(err); !slices.EqualFunc(commits[articles], []int64{2, 1}, func(c kafka.Commit, want int64) bool { return c.Offset == want }) {
		t.Errorf("the group named by the template is at %v", commits)
	}
	if found := s.termflow("search", "whale", "--format", "jsonl").Stdout; !strings.Contains(found, `"author":"Melville"`) {
		t.Errorf("the search found %s", found)
	}

	// The producer's team starts over, with more partitions and offsets from zero.
	s.must(s.kafka.DeleteTopics(s.ctx(), []string{articles}))
	kafkatest.Eventually(t, "the topic is gone", func() bool { return s.topics()[articles].ID == "" })
	s.termflow("status", "--wait")
	s.createTopics(kafka.TopicSpec{Name: articles, Partitions: 4})
	write(0, "a", "kraken kraken ship")
	write(3, "c", "anchor")
	run()
}
