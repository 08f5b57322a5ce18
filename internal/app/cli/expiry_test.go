package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// expireOffsets does what seven idle days do on Kafka.
func expireOffsets(t *testing.T, d *clitest.Fixture) {
	t.Helper()
	op.Must(t, os.Remove(filepath.Join(d.Data, "kafka", "groups.log")))
	op.Must(t, os.RemoveAll(filepath.Join(d.Data, "kafka", "session_state.json")))
}

func unplug(t *testing.T, folder string) (plugIn func()) {
	t.Helper()
	op.Must(t, os.Rename(folder, folder+".away"))
	return func() { op.Must(t, os.Rename(folder+".away", folder)) }
}

func TestExpiredOffsetsDeleteNothingOfASourceThatIsAway(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	a, b := filepath.Join(d.Docs, "a"), filepath.Join(d.Docs, "b")
	d.Write("a/1.txt", "whale ship")
	d.Write("b/2.txt", "ship anchor")
	d.Do("run", a, b)
	// The request that emptied it once is still in the topic.
	plugIn := unplug(t, a)
	d.Do("run", a, "--allow-empty")
	plugIn()
	d.Write("a/3.txt", "whale harpoon")
	d.Do("run", a)

	expireOffsets(t, d)
	op.Must(t, os.RemoveAll(filepath.Join(d.Data, "cache")))
	plugIn = unplug(t, a)
	op.Mentions(t, d.Do("run", b).Stderr, "a corpus of 3 documents")
	if got := status(t, d); got.Documents != 3 || got.Failed != 0 || got.Epoch != 1 || !got.Settled {
		t.Errorf("while it is away: %+v", got)
	}
	op.Mentions(t, d.Do("search", "whale").Stdout, "1.txt", "3.txt")
	plugIn()
	op.Mentions(t, d.Do("verify").Stderr, "Recounted 3 of 3 documents", "no differences")
}

func TestExpiredOffsetsWithdrawNoScores(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--no-index")
	expireOffsets(t, d)
	op.Must(t, os.RemoveAll(filepath.Join(d.Data, "cache")))
	d.Do("scan")
	tamperWith(t, d, func(c *corpus.Corpus) {
		for _, record := range op.Records(t, c.Pipeline, c.Pipeline.EpochTopic(1, topology.Scores)) {
			if record.Value == nil {
				t.Errorf("the scores of %s were deleted for a while", record.Key)
			}
		}
	})
}

func TestSettingsAndDismissalsOutlastTheOffsets(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--top", "1", "--tolerance", "0.5")
	tamperWith(t, d, func(c *corpus.Corpus) {
		op.Must(t, c.Pipeline.Kafka.Produce(t.Context(), []kafka.Record{
			{Topic: c.Pipeline.Topic(topology.Sources), Value: []byte("gibberish")},
			{Topic: c.Pipeline.Topic(topology.Metadata), Key: []byte(d.ID("a.txt")), Value: []byte(`{"author":`)},
		}))
	})
	d.Expect(command.SomeFailed, "scan")
	d.Do("dead-letters", "dismiss")

	expireOffsets(t, d)
	d.Do("scan") // it meets both bad records again
	listedLetters(t, d, 0)
	tamperWith(t, d, func(c *corpus.Corpus) {
		mark, err := c.Pipeline.Progress.LatestWatermark(t.Context(), 1)
		if err != nil || mark.Top != 1 || mark.Tolerance != 0.5 {
			t.Errorf("scored with %+v, %v", mark, err)
		}
	})

	expireOffsets(t, d)
	op.Must(t, os.RemoveAll(filepath.Join(d.Data, "index")))
	d.Do("rebuild")
	op.Mentions(t, d.Do("search", "whale").Stdout, "a.txt")
}
