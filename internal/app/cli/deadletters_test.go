package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/deadletters"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func listedLetters(t *testing.T, d *clitest.Fixture, want int, flags ...string) []deadletters.Letter {
	t.Helper()
	listed := clitest.Lines[deadletters.Letter](t, d.Do(append([]string{"dead-letters", "--format", "jsonl"}, flags...)...).Stdout)
	if len(listed) != want {
		t.Fatalf("dead-letters %v lists %+v, want %d", flags, listed, want)
	}
	return listed
}

func TestDeadLetterOfAnObjectStaysOpenUntilItLoads(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	d.Write("good.txt", "whale")
	d.Write("bad.txt.gz", "\x1f\x8b\x08 cut short")
	d.Expect(command.SomeFailed, "run", d.Docs, "--partitions", "1", "--no-index")
	letter := listedLetters(t, d, 1)[0]
	if letter.ID != d.ID("bad.txt.gz") || letter.Headers[kafka.HeaderTopic] != "termflow.sources" {
		t.Errorf("the letter is %+v", letter)
	}
	op.Mentions(t, d.Do("dead-letters", "show", letter.Name).Stdout, kafka.HeaderMessage, kafka.HeaderOffset, "fingerprint")
	op.Mentions(t, d.Expect(command.Failed, "dead-letters", "show", "9@9").Stderr, "no dead letter")
	op.Mentions(t, d.Do("verify").Stderr, "no differences", "1 known failure")

	op.Mentions(t, d.Expect(command.SomeFailed, "dead-letters", "retry").Stderr, "1 failed again")
	op.Mentions(t, d.Do("dead-letters", "dismiss").Stderr, "1 still open")
	listedLetters(t, d, 2, "list", "--all")
	d.Remove("bad.txt.gz")
	d.Do("dead-letters", "retry", filepath.Join(d.Docs, "bad.txt.gz"))
	listedLetters(t, d, 0)
}

func TestRetryLoadsTheCurrentVersionOfAValueLostWhileItsSourceWasAway(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0", "--no-index")
	tamperWith(t, d, func(c *corpus.Corpus) {
		for _, record := range op.Records(t, c.Pipeline, c.Pipeline.Topic(topology.Documents)) {
			if at, _ := op.Locate(record); string(record.Key) == d.ID("a.txt") {
				op.Must(t, c.Pipeline.Payloads.Blobs.Delete(t.Context(), at.Bucket, []string{at.Key}))
			}
		}
	})
	plugIn := unplug(t, d.Docs)
	d.Do("rebuild")
	listedLetters(t, d, 1)
	op.Mentions(t, d.Do("dead-letters", "--all").Stdout, "tokenizer", "missing")
	plugIn()
	d.Write("a.txt", "squid")
	d.Do("dead-letters", "retry")
	listedLetters(t, d, 0)
	op.Mentions(t, d.Do("cat", "term-counts", "--key", d.ID("a.txt")).Stdout, `"term":"squid"`)
}

func TestRetryRoutesMetadataAgainAndSaysWhatItCannotRetry(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--no-index")
	tamperWith(t, d, func(c *corpus.Corpus) {
		op.Must(t, c.Pipeline.Kafka.Produce(t.Context(), []kafka.Record{
			{Topic: c.Pipeline.Topic(topology.Sources), Value: []byte("gibberish")},
			{Topic: c.Pipeline.Topic(topology.Metadata), Key: []byte(d.ID("a.txt")), Value: []byte(`{"author":`)},
		}))
	})
	d.Expect(command.SomeFailed, "scan")
	listedLetters(t, d, 2)
	op.Mentions(t, d.Expect(command.SomeFailed, "dead-letters", "retry").Stderr, "cannot be retried", "Retried 1 dead letter; 1 failed again")

	var origins []any
	for _, letter := range listedLetters(t, d, 3, "--all") {
		if letter.ID == d.ID("a.txt") {
			origins = append(origins, letter.Headers[kafka.HeaderOffset], letter.Headers[deadletter.HeaderOriginLog])
		}
	}
	if len(origins) != 4 || origins[0] != origins[2] || origins[1] != origins[3] {
		t.Errorf("the metadata's two letters have the origins %v", origins)
	}
	op.Mentions(t, d.Do("dead-letters", "dismiss").Stderr, "Dismissed 2 dead letters; 0 still open")
	d.Do("status", "--wait")
}
