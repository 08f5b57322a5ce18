package operate_test

import (
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// Apache Kafka takes long tombstones, so short ones are someone's mistake.
func TestShortTombstonesAreRefusedAndProbingCreatesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t).withHarbour()
	s.do("run", s.source(), "--no-index")
	topic := s.prefix + ".documents"
	s.configure(topic, "delete.retention.ms=86400000")
	kafkatest.Eventually(t, "the broker has the setting", func() bool { return s.fixture.Try(s.args([]string{"status"})...).Status != command.Done })
	op.Mentions(t, s.expect(command.Failed, "status").Stderr, topic, "could miss deletions")
	cluster, err := s.corpus().Pipeline.Kafka.Describe(t.Context(), topic+"-probe")
	if err != nil || len(cluster.Topics) > 0 {
		t.Errorf("the probe left %v, %v", cluster.Topics, err)
	}
}
