package datadir_test

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// process is one command's hold on a data folder with a compacted topic "t".
type process struct {
	*datadir.Folder

	t     *testing.T
	kafka *kafka.Client
}

func attach(t *testing.T, path string) *process {
	t.Helper()
	folder, err := datadir.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = folder.Close() })
	options := config.Defaults[kafka.Options]()
	options.Brokers = []string{datadir.BrokerAddress}
	client, err := kafka.Open(options, kafka.Environment{Log: zap.NewNop(), Retrier: retry.New(zap.NewNop(), nil), Dial: folder.DialBroker})
	must(t, err)
	t.Cleanup(client.Close)
	must(t, client.CreateTopics(kafkatest.Context(t), []kafka.TopicSpec{
		{Name: "t", Partitions: 1, Replication: 1, Config: map[string]string{"cleanup.policy": "compact"}},
	}))
	return &process{folder, t, client}
}

func (p *process) write(size int, keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		record := kafka.Record{Topic: "t", Key: []byte(key), Value: make([]byte, size)}
		_, _ = rand.Read(record.Value)
		must(p.t, p.kafka.Produce(kafkatest.Context(p.t), []kafka.Record{record}))
	}
}

func (p *process) wantKeys(want string) {
	p.t.Helper()
	ctx := kafkatest.Context(p.t)
	ends, err := p.kafka.Ends(ctx, kafka.Layout{"t": 1})
	must(p.t, err)
	var got []byte
	must(p.t, p.kafka.Read(ctx, "t", 0, 0, ends["t"][0], func(batch kafka.Batch) error {
		for _, record := range batch.Records {
			got = append(got, record.Key...)
		}
		return nil
	}))
	if string(got) != want {
		p.t.Errorf("the topic holds %q, want %q", got, want)
	}
}

func TestAnotherProcessTakesOverWhenTheHostExits(t *testing.T) {
	t.Parallel()
	// Too long for a socket's address.
	path := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	host, guest := attach(t, path), attach(t, path)
	host.write(1, "a")
	guest.write(1, "b")
	hostIndex, err := host.Index(t.Context())
	must(t, err)
	must(t, hostIndex.Prepare(t.Context(), 1, search.Stamp{PipelineID: "p"}))
	guestIndex, err := guest.Index(t.Context())
	must(t, err)

	must(t, host.Close())
	guest.write(1, "c")
	guest.wantKeys("abc")
	if epochs, err := guestIndex.Epochs(t.Context()); err != nil || len(epochs) != 1 {
		t.Errorf("got %v, %v", epochs, err)
	}
}

// An idle client would otherwise wait for a broker that is gone.
func TestAHostThatStopsHangsUp(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	host, guest := attach(t, path), attach(t, path)
	conn, err := guest.DialBroker(t.Context(), "", "")
	must(t, err)
	defer conn.Close()
	attach(t, path) // connections are accepted in order, so the broker now has the idle one
	must(t, host.Close())
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestAFullDiskIsLoggedOnce(t *testing.T) {
	t.Parallel()
	core, logged := observer.New(zap.WarnLevel)
	log := attach(t, t.TempDir()).Logger(zap.New(core))
	log.Warn("cannot write", zap.Error(syscall.ENOSPC))
	log.With(zap.String("stage", "tfidf")).Warn("nor can this", zap.Error(syscall.ENOSPC))
	log.Warn("something else")
	if all := logged.All(); len(all) != 2 || !strings.Contains(all[0].Message, "is full") || all[1].Message != "something else" {
		t.Errorf("got %v", all)
	}
}

func TestThereIsOneWriter(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	first, second := attach(t, path), attach(t, path)
	must(t, first.LockWriter())
	if err := second.LockWriter(); !errors.Is(err, datadir.ErrBusy) || !second.HasWriter() {
		t.Errorf("got %v", err)
	}
	must(t, first.Close())
	must(t, second.LockWriter())
}

func TestAWriterCompactsTopicsThatHaveGrown(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	for _, keys := range []string{"ab", "aaaaaaaaaaaac"} {
		writer := attach(t, path)
		must(t, writer.LockWriter())
		writer.write(900_000, strings.Split(keys, "")...)
		must(t, writer.Close())
	}
	attach(t, path).wantKeys("bac")
}

func TestBeingKilledWhileSwappingLosesNothing(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	first := attach(t, path)
	first.write(1, "a", "b")
	must(t, first.Close())
	must(t, os.Rename(filepath.Join(path, "kafka"), filepath.Join(path, "kafka.old")))
	attach(t, path).wantKeys("ab")
}

func TestOnlyOurOwnFoldersAreOpened(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{"thesis.txt": "holds other files", source.DataMarker: "upgrade termflow"} {
		path := t.TempDir()
		must(t, os.WriteFile(filepath.Join(path, file), []byte(`{"format":2}`), 0o600))
		if _, err := datadir.Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v", file, err)
		}
	}
}

func TestTheHostOfARemovedFolderLeavesItsSuccessorAlone(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "data")
	old := attach(t, path)
	old.write(1, "a", "b", "c")
	must(t, os.RemoveAll(path))
	successor := attach(t, path)
	successor.write(1, "z")
	if !old.Gone() || successor.Gone() {
		t.Errorf("the old one is gone: %t, and its successor: %t", old.Gone(), successor.Gone())
	}
	must(t, successor.Close())
	must(t, old.Close())
	next := attach(t, path)
	next.wantKeys("z")
	if loss := next.Loss(); loss != "" {
		t.Errorf("the folder has a %s", loss)
	}
}
