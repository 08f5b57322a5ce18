package datadir_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// writeOld writes a record a batch, dated a year ago.
func (p *process) writeOld(topic string, keys ...string) {
	p.t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(datadir.BrokerAddress), kgo.Dialer(p.DialBroker), kgo.DisableIdempotentWrite())
	must(p.t, err)
	defer client.Close()
	for _, key := range keys {
		record := &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte("v"), Timestamp: time.Now().AddDate(-1, 0, 0)}
		must(p.t, client.ProduceSync(kafkatest.Context(p.t), record).FirstErr())
	}
}

func TestCompactionKeepsLiveRecordsOfAnyAge(t *testing.T) {
	t.Parallel()
	p := attach(t, t.TempDir())
	p.writeOld("t", "a", "b", "a", "c")
	must(t, p.Compact(kafkatest.Context(t), nil))
	p.wantKeys("bac")
}

func TestATrimmedLogKeepsItsOffsetsAndWhatIsUnread(t *testing.T) {
	t.Parallel()
	p, ctx := attach(t, t.TempDir()), kafkatest.Context(t)
	must(t, p.kafka.CreateTopics(ctx, []kafka.TopicSpec{{Name: "log", Partitions: 1, Replication: 1}}))
	bounds := func(ctx context.Context, consumed datadir.Consumed) string {
		must(t, p.Compact(ctx, consumed))
		trimmed, err := p.kafka.Fetch(ctx, "log", 0, 0) // it skips to the first offset that is left
		must(t, err)
		ends, err := p.kafka.Ends(ctx, kafka.Layout{"log": 1})
		must(t, err)
		return fmt.Sprint(len(trimmed.Records), trimmed.Next, ends["log"])
	}
	p.writeOld("log", "a", "b", "c")
	if got := bounds(ctx, nil); got != "0 2 [3]" {
		t.Errorf("once all has expired: %s", got)
	}
	for range 4 {
		must(t, p.kafka.Produce(ctx, []kafka.Record{{Topic: "log", Value: []byte("v")}}))
	}
	if got := bounds(ctx, datadir.Consumed{"log": {5}}); got != "0 5 [7]" || p.Loss() != "" {
		t.Errorf("once some is consumed: %s, and the loss %q", got, p.Loss())
	}
}

func TestOnlyWritesThatMayBeGoneCountAsALoss(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	marker := filepath.Join(path, "kafka.unsynced")
	first := attach(t, path)
	first.write(1, "a")
	unsynced, err := os.ReadFile(marker)
	must(t, err)
	must(t, first.Close())
	for _, step := range []struct {
		after  string
		marker []byte
		lost   bool
	}{
		{"a clean exit", nil, false},
		{"a SIGKILL", unsynced, len(unsynced) == 0}, // where the system cannot tell the two apart
		{"a power cut", []byte("another boot"), true},
	} {
		if step.marker != nil {
			must(t, os.WriteFile(marker, step.marker, 0o600))
		}
		next := attach(t, path)
		if next.wantKeys("a"); (next.Loss() != "") != step.lost {
			t.Errorf("after %s, the loss is %q", step.after, next.Loss())
		}
		must(t, next.Close())
	}
}

func TestAFullDiskIsNamedInOneLine(t *testing.T) {
	t.Parallel()
	folder, err := datadir.Open(t.TempDir())
	must(t, err)
	core, lines := observer.New(zap.InfoLevel)
	log := folder.Logger(zap.New(core))
	for _, part := range []string{"index", "cache", "blobs"} {
		log.With(zap.String("part", part)).Warn("cannot write", zap.Error(&os.PathError{Op: "write", Path: part, Err: syscall.ENOSPC}))
	}
	log.Warn("something else")
	if got := lines.All(); len(got) != 2 || !strings.Contains(got[0].Message, folder.Path()+" is full") || got[1].Message != "something else" {
		t.Errorf("got %+v", got)
	}
}

func TestASpareGrowsInPlaceAndFollowsACompaction(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	p := attach(t, path)
	sync := func() os.FileInfo {
		t.Helper()
		must(t, p.SyncTopics("t"))
		spares, _ := filepath.Glob(filepath.Join(path, "spare", "*.dat"))
		spare, err := os.Stat(spares[0])
		must(t, err)
		return spare
	}
	p.write(500_000, "a", "b", "c", "a")
	first := sync()
	p.write(500_000, "b")
	if !os.SameFile(first, sync()) {
		t.Error("one more record had the whole spare written again")
	}
	// As many bytes of the same shape take the place of those that compaction drops.
	must(t, p.Compact(kafkatest.Context(t), nil))
	p.write(500_000, "d", "e", "f")
	sync()
	must(t, p.Close())
	must(t, os.RemoveAll(filepath.Join(path, "kafka", "partitions")))
	attach(t, path).wantKeys("bcabdef")
}
