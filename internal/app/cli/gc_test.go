package cli_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func TestGCRemovesOnlyWhatNoRecordOrLetterNames(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0", "--no-index", "--partitions", "1")
	tamperWith(t, d, func(c *corpus.Corpus) {
		documents := op.Records(t, c.Pipeline, c.Pipeline.Topic(topology.Documents))
		first := documents[slices.IndexFunc(documents, func(r kafka.Record) bool { return string(r.Key) == d.ID("a.txt") })]
		huge := kafka.Record{Topic: "theirs", Key: []byte("huge"), Value: []byte(strings.Repeat("kelp ", 300_000))}
		op.Must(t, c.Pipeline.DeadLetters.Send(t.Context(), c.Pipeline.EpochStage(1, topology.Tokenizer), first, errors.New("set aside")))
		op.Must(t, c.Pipeline.DeadLetters.Send(t.Context(), c.Pipeline.Stage(topology.Loader), huge, errors.New("set aside")))
	})
	d.Write("a.txt", "squid")
	d.Remove("b.txt")
	d.Expect(command.SomeFailed, "scan", "--offload-threshold", "0")
	d.Write("last.txt", "compaction leaves the newest batch alone")
	d.Expect(command.SomeFailed, "scan")
	blobs := func() (count int) {
		tamperWith(t, d, func(c *corpus.Corpus) { count = len(op.Blobs(t, c.Pipeline, c.Pipeline.Topic(topology.Documents))) })
		return count
	}

	op.Mentions(t, d.Do("gc").Stderr, "Removed 0 offloaded values")
	op.Mentions(t, d.Do("gc", "--grace", "1ns", "--dry-run", "--format", "jsonl").Stdout,
		`"topic":"termflow.documents","in_use":3,"waiting":0,"shared":0,"removed":1`, `"topic":"termflow.dead-letters","in_use":1`)
	if count := blobs(); count != 4 {
		t.Fatalf("%d documents are offloaded before the grace period is over, want all 4 versions", count)
	}
	d.Do("gc", "--grace", "1ns")
	if count := blobs(); count != 3 {
		t.Errorf("%d documents are offloaded, want the 2 live ones and the dead letter's", count)
	}
	op.Mentions(t, d.Do("dead-letters", "show", d.ID("a.txt")).Stdout, "whale whale ship")
	op.Mentions(t, d.Do("dead-letters", "show", "huge").Stdout, "kelp kelp")
	d.Do("verify")
}

func TestGCBlamesKafkaForABrokerThatGoesAway(t *testing.T) {
	t.Parallel()
	d, broker := clitest.New(t), kafkatest.NewBroker(t)
	cluster := []string{"--brokers", broker.ListenAddrs()[0], "--partitions", "1", "--offload-threshold", "0"}
	d.Write("a.txt", "whale")
	d.Do(append([]string{"run", d.Docs, "--no-index"}, cluster...)...)
	broker.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		if fetch, _ := request.(*kmsg.FetchRequest); fetch.Topics[0].Topic != "termflow.documents" {
			return nil, nil, false
		}
		go broker.Close()
		return nil, errors.New("going away"), true
	})
	if said := d.Expect(command.Failed, append([]string{"gc"}, cluster...)...).Stderr; !strings.Contains(said, "Kafka at ") || strings.Contains(said, "S3") {
		t.Errorf("it says %q", said)
	}
}
