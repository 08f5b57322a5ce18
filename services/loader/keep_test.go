package loader_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

// history spells the documents topic's records of an id: + for a version, - for a deletion.
func (r *rig) history(id string) (records string) {
	r.t.Helper()
	must(r.t, r.Records.ReadAll(kafkatest.Context(r.t), r.Topic(topology.Documents), func(record kafka.Record) error {
		if string(record.Key) == id {
			records += map[bool]string{true: "+", false: "-"}[record.Value != nil]
		}
		return nil
	}))
	return records
}

func TestAForcedReloadWaitsForAnUnpluggedDisk(t *testing.T) {
	t.Parallel()
	for reason, leavesMountPoint := range map[string]bool{"has vanished": false, "has turned up empty": true} {
		r := newRig(t, "docs/a.txt")
		r.scan()
		r.outcome()
		docs, id := filepath.Join(r.root, "docs"), r.id("docs/a.txt")
		must(t, os.Rename(docs, docs+".away"))
		if leavesMountPoint {
			must(t, os.Mkdir(docs, 0o700))
		}
		must(t, r.Requests.Reload(kafkatest.Context(t), []string{id}))
		if documents, failures := r.outcome(); documents != 1 || !strings.Contains(failures, reason) {
			t.Errorf("while it is away: %d documents, and %s", documents, failures)
		}
		must(t, errors.Join(os.RemoveAll(docs), os.Rename(docs+".away", docs)))
		r.scan()
		if _, failures := r.outcome(); failures != "[]" || r.history(id) != "++" {
			t.Errorf("once it is back: the records %q, and %s", r.history(id), failures)
		}
		if report := r.scan(); report.Changed != 0 {
			t.Errorf("it is read once more: %+v", report)
		}
	}
}

func TestAnIDThatTheManifestLacksIsJudgedOnlyOnceItsSourceIsBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a.txt")
	docs, row := filepath.Join(r.root, "docs"), r.id("docs/a.txt#row=1")
	must(t, os.Rename(docs, docs+".away"))
	must(t, r.Requests.Reload(kafkatest.Context(t), []string{row}))
	if r.outcome(); r.history(row) != "" {
		t.Errorf("while it is away: the records %q", r.history(row))
	}
	must(t, os.Rename(docs+".away", docs))
	r.scan()
	if documents, failures := r.outcome(); documents != 1 || failures != "[]" || r.history(row) != "-" {
		t.Errorf("once it is back: %d documents, the records %q, and %s", documents, r.history(row), failures)
	}
}

// Among them are those that may pass, which extraction version 1 stored as final.
func TestFailuresOfAnEarlierExtractionAreTriedAgain(t *testing.T) {
	t.Parallel()
	const reason = "it is archived; restore it, then run termflow dead-letters retry"
	for digestSuffix, documents := range map[string]int64{"": 0, "-earlier": 1} {
		docs, ctx := t.TempDir(), kafkatest.Context(t)
		must(t, os.WriteFile(docs+"/a.txt", []byte("words"), 0o600))
		r := &rig{Pipeline: kafkatest.NewBroker(t).CreatePipeline(nil), t: t}
		r.catalog = openCatalog(t, r.Pipeline, docs)
		other := &rig{Pipeline: kafkatest.NewBroker(t).CreatePipeline(nil), t: t, catalog: r.catalog}
		other.scan() // its request tells the fingerprint
		must(t, other.Records.ReadAll(ctx, other.Topic(topology.Sources), func(rec kafka.Record) (err error) {
			request := &pb.Request{}
			must(t, record.UnmarshalInline(rec.Value, request))
			stored := kafka.Record{Topic: r.Topic(topology.Manifest), Key: rec.Key, Partition: record.PartitionOf(string(rec.Key), r.Settings.Partitions())}
			stored.Value, err = record.MarshalInline(&pb.ManifestEntry{Fingerprint: request.GetFingerprint() + digestSuffix, Outcome: pb.Outcome_OUTCOME_FAILED, Reason: reason})
			return errors.Join(err, r.Kafka.Produce(ctx, []kafka.Record{stored}))
		}))
		kafkatest.Run(t, r.Pipeline, (&loader.Instance{Pipeline: r.Pipeline, Catalog: r.catalog, Options: loader.Options{Readers: 1}, CacheDir: t.TempDir()}).Service())
		if got, _ := r.outcome(); got != 0 {
			t.Fatalf("%q: it was loaded before the scan", digestSuffix)
		}
		r.scan()
		if got, failures := r.outcome(); got != documents {
			t.Errorf("%q: %d documents, and %s", digestSuffix, got, failures)
		}
	}
}

func TestTheLoaderHoldsTheBudgetForWhatItUnpacks(t *testing.T) {
	t.Parallel()
	const size = 3 << 20
	text := bytes.Repeat([]byte("ab\n"), size/3)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(text)
	must(t, errors.Join(err, w.Close()))

	broker, docs := kafkatest.NewBroker(t), t.TempDir()
	broker.Pipeline.Payloads.MemoryBudget = size + size/2
	p := broker.CreatePipeline(nil)
	for name, data := range map[string][]byte{"a.txt": text, "a.txt.gz": packed.Bytes()} {
		must(t, os.WriteFile(docs+"/"+name, data, 0o600))
		id, held := "file://"+docs+"/"+name, false
		_, err := openCatalog(t, p, docs).RootOf(id).Read(kafkatest.Context(t), p, id, 0, loader.Sink{
			Begin: func() {},
			Emit: func(string, *pb.Document, []byte) error {
				held = !kafkatest.BudgetHasRoom(p, size)
				return nil
			},
		})
		if released := kafkatest.BudgetHasRoom(p, size); err != nil || !held || !released {
			t.Errorf("%s: held is %v, released is %v, %v", name, held, released, err)
		}
	}
}
