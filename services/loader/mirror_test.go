package loader

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// history writes any entries to the manifest, as an earlier release or a paused loader might.
type history struct {
	*pipeline.Pipeline

	t      *testing.T
	ctx    context.Context
	random *rand.Rand
	latest map[string]*pb.ManifestEntry
}

func newHistory(t *testing.T, broker *kafkatest.Broker, seed uint64) *history {
	t.Helper()
	return &history{broker.CreatePipeline(nil), t, kafkatest.Context(t), rand.New(rand.NewPCG(seed, 0)), map[string]*pb.ManifestEntry{}}
}

func (h *history) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *history) anyEntry(id string) *pb.ManifestEntry {
	n := h.random.IntN
	entry := &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED, Foreign: n(5) == 0}
	if n(3) > 0 {
		entry.Document = &pb.Publication{Offloaded: n(2) == 0, Size: int64(n(100))}
	}
	if record.IsRow(id) {
		return entry
	}
	entry.Size, entry.Reason = int64(n(100)), fmt.Sprint("reason ", n(3))
	switch n(6) {
	case 0:
		entry.Outcome = pb.Outcome_OUTCOME_FAILED
	case 1:
		entry.Outcome, entry.Postponed = pb.Outcome_OUTCOME_FAILED, &pb.Postponement{}
	case 2:
		entry.Outcome = pb.Outcome_OUTCOME_SKIPPED
	}
	if n(4) == 0 {
		entry.Skipped = []*pb.Skip{{Reason: "image", Count: int64(1 + n(3)), Names: []string{fmt.Sprint(n(3))}}}
	}
	return entry
}

func (h *history) record(id string, entry *pb.ManifestEntry) kafka.Record {
	value, err := encodeEntry(entry, nil)
	h.must(err)
	h.latest[id] = entry
	return kafka.Record{Topic: h.Topic(topology.Manifest), Partition: record.PartitionOf(id, h.Settings.Partitions()), Key: []byte(id), Value: value}
}

// write adds entries, deletions, values that cannot be read, and records in the wrong partition.
func (h *history) write() {
	var records []kafka.Record
	for range 1 + h.random.IntN(30) {
		id := record.RowID(fmt.Sprint("file:///", h.random.IntN(12)), []string{"", "", "1", "2", "3"}[h.random.IntN(5)])
		before, kind := h.latest[id], h.random.IntN(10)
		rec := h.record(id, h.anyEntry(id))
		switch kind {
		case 0, 1:
			rec.Value, h.latest[id] = nil, nil
		case 2:
			rec.Value, h.latest[id] = []byte("rubbish"), nil
		case 3:
			rec.Partition, h.latest[id] = (rec.Partition+1)%h.Settings.Partitions(), before
		}
		records = append(records, rec)
	}
	h.must(h.Kafka.Produce(h.ctx, records))
}

// own runs a stage that mirrors the manifest and commits its tally as the loader does, but redoes nothing.
func (h *history) own(cacheDir string) (stop func() error) {
	topic, stage := h.Topic(topology.Manifest), h.Stage(topology.Loader)
	return kafkatest.Go(h.t, func(ctx context.Context) error {
		return cache.Use(ctx, zap.NewNop(), cache.Claim{Root: cacheDir, Memory: cacheMemory}, func(c *cache.Cache) error {
			stage.Open = func(ctx context.Context, partition *kafka.Partition) (kafka.Task, error) {
				m, err := openMirror(c.Table(partition.Index, 'm'), h.Settings.Partitions())
				if err != nil {
					return kafka.Task{}, err
				}
				partition.SkipToEnd(topic)
				o := &owner{Instance: &Instance{Pipeline: h.Pipeline}, partition: partition, manifest: m, inbox: c.Table(partition.Index, 'i')}
				return kafka.Task{CommitMetadata: o.commitMetadata, Redo: func(context.Context, []kafka.Record) error { return errOutside }}, o.restore(ctx)
			}
			return h.Kafka.Run(ctx, stage)
		})
	})
}

// commit has an owner catch up, and leave again.
func (h *history) commit(cacheDir string) {
	stop := h.own(cacheDir)
	kafkatest.Eventually(h.t, "the tallies are committed", func() bool {
		report, err := h.Progress.MeasureStages(h.ctx, h.Stage(topology.Loader))
		return err == nil && report.Stages[0].Unaccounted == 0
	})
	h.must(stop())
}

// recount is naive, and shares no code with the tallies.
func (h *history) recount() (totals manifest.Totals, failed []string) {
	partlyRead := map[string]int64{}
	for id, entry := range h.latest {
		object := h.latest[record.ObjectOf(id)]
		if document := entry.GetDocument(); document != nil {
			totals.Documents++
			if document.GetOffloaded() {
				totals.Offloaded, totals.OffloadedBytes = totals.Offloaded+1, totals.OffloadedBytes+document.GetSize()
			}
			if object.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
				partlyRead[record.ObjectOf(id)] = object.GetSize()
			}
			if object.GetPostponed() != nil {
				totals.Kept++
			}
		}
		switch entry.GetOutcome() {
		case pb.Outcome_OUTCOME_LOADED:
			totals.Bytes += entry.GetSize()
		case pb.Outcome_OUTCOME_FAILED:
			failed = append(failed, id+" "+entry.GetReason())
		default:
		}
		for _, skip := range manifest.Skips(entry) {
			totals.Skipped += skip.GetCount()
		}
	}
	for size := range maps.Values(partlyRead) {
		totals.Bytes += size
	}
	slices.Sort(failed)
	return totals, failed
}

// answers is all that a view tells of the whole manifest.
type answers struct {
	manifest.Counts

	failed  []string
	skipped []manifest.Skipped
}

func (h *history) check(view *manifest.View) (got answers) {
	h.t.Helper()
	summary, err := view.Summarize(h.ctx)
	h.must(err)
	for _, failure := range summary.Failures {
		got.failed = append(got.failed, failure.ID+" "+failure.Reason)
	}
	got.Counts = view.Counts()
	got.skipped, err = view.Skipped(h.ctx)
	h.must(err)
	var skipped int64
	for _, row := range got.skipped {
		skipped += row.Count
	}
	if totals, failed := h.recount(); summary.Totals != totals || !slices.Equal(got.failed, failed) || skipped != totals.Skipped {
		h.t.Fatalf("got %+v with %v and %d listed skips, want %+v with %v", summary.Totals, got.failed, skipped, totals, failed)
	}
	return got
}

func hasCopied(view *manifest.View) bool { return len(maps.Collect(view.All())) > 0 }

func TestTheTalliesEqualARecountAfterAnyHistory(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			broker := kafkatest.NewBroker(t)
			h := newHistory(t, broker, seed)
			caches, server := []string{t.TempDir(), t.TempDir()}, h.NewManifestView()
			for round := range 12 {
				h.write()
				if h.random.IntN(4) == 0 {
					broker.Compact()
				}
				var recounted *answers
				if round%3 == 0 { // without offsets, as after a week or under the first release
					h.must(h.Kafka.DeleteGroup(h.ctx, h.Stage(topology.Loader).Group))
					recounted = new(h.check(h.NewManifestView()))
				}
				h.commit(caches[h.random.IntN(2)])
				fresh := h.NewManifestView()
				got := h.check(fresh)
				if !reflect.DeepEqual(got, h.check(server)) || recounted != nil && !reflect.DeepEqual(got, *recounted) {
					t.Fatalf("round %d: the views disagree with %+v", round, got)
				}
				if hasCopied(fresh) || hasCopied(server) {
					t.Fatalf("round %d: every entry was read", round)
				}
			}
		})
	}
}

func TestTheManifestIsRecountedWhereTheTalliesDoNotTell(t *testing.T) {
	t.Parallel()
	h := newHistory(t, kafkatest.NewBroker(t), 1)
	var records []kafka.Record
	for i := range 5000 * h.Settings.Partitions() {
		outcome := []pb.Outcome{pb.Outcome_OUTCOME_FAILED, pb.Outcome_OUTCOME_SKIPPED}[h.random.IntN(2)]
		records = append(records, h.record(fmt.Sprintf("file:///many/%05d", i), &pb.ManifestEntry{Outcome: outcome}))
	}
	h.must(h.Kafka.Produce(h.ctx, records))
	h.commit(t.TempDir())
	view := h.NewManifestView()
	h.check(view)
	if !hasCopied(view) {
		t.Error("the lists were meant to be too long for a commit")
	}
	h.write() // which no loader follows with a commit
	h.check(view)
}
