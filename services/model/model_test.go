package model

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first history's seed")
	histories = flag.Uint64("histories", 4, "how many histories to run")
)

func TestSettledResultEqualsBatch(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			t.Logf("to repeat: go test ./services/model -seed %d -histories 1", seed)
			w := newWorld(t, seed)
			w.export()
			for range 12 {
				w.change()
			}
			// Every history meets each of these, at a moment of its own.
			rare := []func(){w.bulkLoad, w.beginRebuild, w.expireOffsets, w.bulkLoad, w.expireOffsets, w.expireOffsets}
			w.random.Shuffle(len(rare), func(i, j int) { rare[i], rare[j] = rare[j], rare[i] })
			for round := range 3 {
				w.heal()
				steps := slices.Clone(rare[2*round : 2*round+2])
				for range 25 {
					steps = append(steps, pick(w.random, w.change, w.change, w.change, w.scan, w.scan, w.restart, w.lateWrite, w.broker.Compact))
				}
				w.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
				for _, step := range steps {
					step()
					time.Sleep(time.Duration(w.random.IntN(15)) * time.Millisecond) // varies how much is in flight
				}
				w.heal()
				w.scan()
				w.settle()
				w.checkExport()
				w.check()
			}
		})
	}
}

func (w *world) export() {
	w.must(w.pipeline.Settings.SetExport(w.ctx, &pb.Export{Topics: []*pb.ExportTopic{{Role: topology.DocumentKeywords.Name}}}))
}

func (w *world) text() string {
	words := make([]string, w.random.IntN(30))
	for i := range words {
		words[i] = fmt.Sprint("w", w.words(), pick(w.random, "", "", ",")) // a comma ends a phrase
	}
	return strings.Join(words, " ")
}

// change adds, updates, deletes or renames a file, or edits a collection's rows.
func (w *world) change() {
	name := fmt.Sprintf("%d.txt", w.random.IntN(20))
	switch existing := slices.Sorted(maps.Keys(w.files)); w.random.IntN(6) {
	case 0:
		if len(existing) > 0 {
			w.remove(pick(w.random, existing...))
		}
	case 1:
		if old := fmt.Sprintf("%d.txt", w.random.IntN(20)); w.files[old] != nil {
			content := w.files[old]
			w.remove(old)
			w.write(name, content)
		}
	case 2:
		name = fmt.Sprintf("%d.jsonl", w.random.IntN(2))
		rows := map[string]string{}
		maps.Copy(rows, w.files[name])
		for range 3 {
			delete(rows, fmt.Sprint(w.random.IntN(6)))
			rows[fmt.Sprint(w.random.IntN(6))] = w.text()
		}
		w.write(name, rows)
	default:
		w.write(name, map[string]string{"": w.text()})
	}
}

// bulkLoad adds or rewrites so many rows at once that tfidf holds back their
// share and leaves their scores to a sweep.
func (w *world) bulkLoad() {
	if w.broker.Stream.BatchRecords < 16 {
		return // such batches never count as one, and would only be slow
	}
	rows := map[string]string{}
	for row := range 40 + w.random.IntN(60) {
		rows[fmt.Sprint(row)] = w.text()
	}
	w.write(fmt.Sprintf("bulk%d.jsonl", w.random.IntN(2)), rows)
	w.scan()
}

// beginRebuild starts an epoch with other settings, which settle switches to.
func (w *world) beginRebuild() {
	var err error
	w.epoch, err = w.pipeline.Settings.BeginRebuild(w.ctx, w.analysis(), nil)
	w.must(err)
}

// expireOffsets does to one service what seven idle days would, perhaps with a
// late write that nobody has redone.
func (w *world) expireOffsets() {
	p, service := w.pipeline, pick(w.random, "loader", "loader", "tokenizer", "tfidf", "tfidf", "indexer", "exporter")
	for number := range 2 {
		if w.stop(service, number, w.random.IntN(2) == 0); w.random.IntN(2) == 0 {
			w.spoilCache(service, number)
		}
	}
	w.lateWrite()
	stages := p.Settings.SharedStages()
	for _, epoch := range p.Settings.Epochs() {
		stages = append(stages, p.Settings.EpochStages(epoch.Number, topology.EmbeddedIndexer)...)
	}
	for _, stage := range stages {
		if stage.Name == service {
			kafkatest.Eventually(w.t, "the group is gone", func() bool { return p.Kafka.DeleteGroup(w.ctx, stage.Group) == nil })
		}
	}
	w.start(service, w.random.IntN(2))
}

func (w *world) remove(name string) {
	delete(w.files, name)
	w.must(os.Remove(filepath.Join(w.docs, name)))
}

func (w *world) write(name string, rows map[string]string) {
	w.files[name] = rows
	content := []byte(rows[""])
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		if key != "" {
			line, err := json.Marshal(map[string]string{"id": key, "text": rows[key]})
			w.must(err)
			content = append(append(content, line...), '\n')
		}
	}
	staged := filepath.Join(w.docs, ".staged")
	w.must(os.WriteFile(staged, content, 0o600))
	w.must(os.Rename(staged, filepath.Join(w.docs, name)))
}

func (w *world) scan() {
	_, err := loader.NewScanner(w.pipeline, w.catalog, loader.ScanOptions{AllowEmpty: true}).Scan(w.ctx, w.catalog.Sources())
	w.must(err)
}

// restart makes an instance join, leave or crash, perhaps losing its disk.
func (w *world) restart() {
	service, number := pick(w.random, serviceNames...), w.random.IntN(2)
	w.stop(service, number, w.random.IntN(2) == 0)
	if w.random.IntN(3) == 0 {
		w.spoilCache(service, number)
	}
	if w.random.IntN(4) > 0 {
		w.start(service, number)
	}
}

// heal makes sure that every service has an instance.
func (w *world) heal() {
	for _, service := range serviceNames {
		if w.instances[service+"0"] == nil && w.instances[service+"1"] == nil {
			w.start(service, 0)
		}
	}
}

// lateWrite does what a paused instance or a retried request would: it writes
// an old record again, or a stale tombstone, and compaction may then keep that.
func (w *world) lateWrite() {
	p, epoch := w.pipeline, w.epoch.Number
	topic := pick(w.random, p.Topic(topology.Sources), p.Topic(topology.Documents), p.Topic(topology.Manifest), p.Topic(topology.DocumentKeywords),
		p.EpochTopic(epoch, topology.TermCounts), p.EpochTopic(epoch, topology.Frequencies), p.EpochTopic(epoch, topology.Scores))
	var records []kafka.Record
	w.must(p.Records.ReadAll(w.ctx, topic, func(record kafka.Record) error {
		records = append(records, record)
		return nil
	}))
	position, tombstone, compact := w.random.Float64(), w.random.IntN(4) == 0, w.random.IntN(2) == 0
	if len(records) == 0 {
		return
	}
	stale := records[int(position*float64(len(records)))]
	if tombstone {
		stale.Value = nil
	}
	// Twice, because kfake never compacts a partition's last batch.
	for range 2 {
		w.must(p.Kafka.Produce(w.ctx, []kafka.Record{stale}))
	}
	if compact {
		w.broker.Compact()
	}
}

func (w *world) settle() {
	progress, err := w.pipeline.Progress.Await(w.ctx, w.epoch.Number, topology.EmbeddedIndexer, func(progress progress.Report) bool {
		return progress.Settled() || w.t.Failed()
	})
	if err != nil || w.t.Failed() {
		w.t.Fatalf("not settled: %+v: %v", progress, err)
	}
	w.must(w.pipeline.Settings.Promote(w.ctx, w.epoch.Number))
}
