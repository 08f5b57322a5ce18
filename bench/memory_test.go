package bench_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func benchLarge(b *testing.B, texts []string) {
	b.Helper()
	var text strings.Builder
	for part := range synthetic.NewGrower(texts).Texts() {
		if text.WriteString(part + "\n\n"); text.Len() >= *largeMegabytes*1e6 {
			break
		}
	}
	source, size := upload(b, []string{text.String()}), float64(text.Len())/1e6
	peaks := map[string]report.Samples{}
	for range *repeats {
		d := deploy(b, stack.Servers(b).Brokers, "standard")
		d.start("loader", "--source", source, "--scan-interval", "1h")
		d.start("tokenizer")
		vectors := d.EpochTopic(firstEpoch, topology.TermCounts)
		d.await("the text's vector", func() bool { return d.records(vectors)+d.records(d.Topic(topology.DeadLetters)) > 0 })
		if d.records(d.Topic(topology.DeadLetters)) > 0 {
			b.Fatal("the text was dead-lettered")
		}
		must(b, d.Records.ReadAll(b.Context(), vectors, func(record kafka.Record) error {
			if record.Value == nil {
				return fmt.Errorf("%s has no vector", record.Key)
			}
			return nil
		}))
		for name, s := range d.services {
			peaks[name] = append(peaks[name], peakMegabytes(s.Process))
		}
		d.stop()
	}
	for _, name := range []string{"loader", "tokenizer"} {
		record(report.Row{Work: "Peak memory of the " + name + " on one large text", Unit: "MB", Ours: peaks[name], Target: report.Under(4 * size)})
	}
}

// benchVocabulary weighs what an instance that owns every partition keeps on its heap.
func benchVocabulary(b *testing.B, texts []string) {
	b.Helper()
	analyzer, err := nlp.New(nlp.Options{})
	must(b, err)
	vectors := make([]*pb.TermCounts, len(texts))
	for i, text := range texts {
		vectors[i] = &pb.TermCounts{Terms: vector.Pack(analyzer.Analyze([]byte(text), "en").Terms)}
	}
	for _, partitions := range []int{8, 64} {
		before := liveHeap()
		table := frequency.NewTable(partitions)
		tallies := make([]*frequency.Tally, partitions)
		for partition := range tallies {
			tallies[partition] = table.NewTally(partition)
		}
		for i, vector := range vectors {
			tallies[i%partitions].Add(vector)
		}
		for partition, tally := range tallies {
			tally.Reconcile()
			if share := tally.Next(); share != nil {
				must(b, table.Apply(partition, share))
			}
		}
		perTerm := (liveHeap() - before) / float64(table.State().Vocabulary)
		runtime.KeepAlive(tallies)
		record(report.Row{Work: fmt.Sprintf("tfidf's live heap per term, %d partitions", partitions), Unit: "bytes", Ours: report.Samples{perTerm}})
	}
	runtime.KeepAlive(vectors)
}

func liveHeap() float64 {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
