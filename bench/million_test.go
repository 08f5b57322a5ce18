package bench_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/tfidf"
)

var manyDocuments = flag.Int("many-documents", 1_000_000, "documents in the largest load, beside a tenth and a hundredth as many")

const (
	changedDocuments = 200
	rowsPerFile      = 1000
)

var rowFlags = []string{"--id-field", "id", "--text-field", "text"}

// shortCorpus is a folder of short documents, and new texts for those that are files of their own.
type shortCorpus struct {
	dir       string
	documents int
	edits     []string
}

// newShortCorpus draws from all of a corpus of that size, so that the edits are no rarer in their words than the rest.
func newShortCorpus(b *testing.B, texts []string, documents int) shortCorpus {
	b.Helper()
	snippets := shortRows(texts, documents+changedDocuments)
	c := shortCorpus{b.TempDir(), documents, slices.Clone(snippets[:changedDocuments])}
	for i, text := range snippets[changedDocuments : 2*changedDocuments] {
		writeFile(b, filepath.Join(c.dir, fileName(i)), text)
	}
	for first := 2 * changedDocuments; first < len(snippets); first += rowsPerFile {
		var lines strings.Builder
		for i, text := range snippets[first:min(first+rowsPerFile, len(snippets))] {
			must(b, json.NewEncoder(&lines).Encode(map[string]string{"id": fmt.Sprint(i), "text": text}))
		}
		writeFile(b, filepath.Join(c.dir, fmt.Sprintf("%07d.jsonl", first)), lines.String())
	}
	return c
}

// benchMillion runs once whatever -runs is.
func benchMillion(b *testing.B, texts []string) {
	b.Helper()
	var loads, checks [2]costs
	var folders [2]report.Samples
	for i, documents := range []int{*manyDocuments, *manyDocuments / 10} {
		corpus, data := newShortCorpus(b, texts, documents), b.TempDir()
		run := slices.Concat([]string{"run", corpus.dir, "--format", "jsonl", "--data", data}, rowFlags)
		readKeywords(b, loads[i].run(b, stack.Command(b, "termflow", run...)), documents)
		folders[i] = report.Samples{folderMegabytes(b, data)}
		checks[i].run(b, stack.Command(b, "termflow", "verify", "--data", data))
	}
	work, peer := fmt.Sprintf("Loading %d short documents, embedded", *manyDocuments), "a tenth as many"
	record(
		report.Row{Work: work, Unit: "s", Ours: loads[0].wall, Peer: peer, Theirs: loads[1].wall, Target: report.AtMost(12)},
		report.Row{Work: work + ": CPU", Unit: "CPU-s", Ours: loads[0].cpu, Peer: peer, Theirs: loads[1].cpu},
		report.Row{Work: work + ": memory", Unit: "MB", Ours: loads[0].memory, Peer: peer, Theirs: loads[1].memory},
		report.Row{Work: work + ": data folder", Unit: "MB", Ours: folders[0], Peer: peer, Theirs: folders[1]},
		report.Row{Work: work + ": `verify`", Unit: "s", Ours: checks[0].wall, Peer: peer, Theirs: checks[1].wall},
		report.Row{Work: work + ": memory of `verify`", Unit: "MB", Ours: checks[0].memory, Peer: peer, Theirs: checks[1].memory},
	)
}

// figures is what one deployment measured, by the name of the figure's row.
type figures map[string]report.Samples

// benchCluster runs once whatever -runs is. The smallest load goes first, and so warms the servers up for the others.
func benchCluster(b *testing.B, texts []string) {
	b.Helper()
	hundredth := loadAndChange(b, newShortCorpus(b, texts, *manyDocuments/100))
	tenth := loadAndChange(b, newShortCorpus(b, texts, *manyDocuments/10))
	all := loadAndChange(b, newShortCorpus(b, texts, *manyDocuments))
	load := func(figure, unit string, target report.Target) {
		work := fmt.Sprintf("Loading %d short documents, real servers: %s", *manyDocuments, figure)
		record(report.Row{Work: work, Unit: unit, Ours: all[figure], Peer: "a tenth as many", Theirs: tenth[figure], Target: target})
	}
	change := func(figure, unit string, target report.Target) {
		work := fmt.Sprintf("One change among %d documents: %s", *manyDocuments, figure)
		record(report.Row{Work: work, Unit: unit, Ours: all[figure], Peer: "among a hundredth as many", Theirs: hundredth[figure], Target: target})
	}
	var none report.Target
	load("time", "s", report.AtMost(12))
	change("all services", "CPU-ms", report.AtMost(2))
	change("tfidf alone", "CPU-ms", none)
	change("the whole machine", "CPU-ms", none)
	change("until settled", "ms", none)
	change("scores written", "records", none)
	for _, name := range allServices {
		load(name, "CPU-s", none)
		load(name+"'s memory", "MB", none)
	}
	load("the engine", "CPU-s", none)
	load("setting the alarms", "CPU-s", none)
	load("in Kafka", "MB", none)
	load("in the indices", "MB", none)
	load("vocabulary", "terms", none)
	load("`verify`", "s", none)
}

func loadAndChange(b *testing.B, corpus shortCorpus) figures {
	b.Helper()
	d := deploy(b, stack.Servers(b).Brokers, "standard")
	d.start("loader", append([]string{"--source", corpus.dir}, rowFlags...)...)
	for _, name := range allServices[1:] {
		d.start(name)
	}
	d.awaitReady()
	measured := d.measureLoad(corpus.documents)
	d.awaitAlarms(measured)
	d.measureChanges(corpus, measured)
	// This holds the load and all the changes to a recount.
	var check costs
	check.run(b, d.command("verify"))
	measured["`verify`"] = check.wall
	d.stop()
	return measured
}

func (d *deployment) measureLoad(documents int) figures {
	b, indices := d.b, stack.Servers(d.b).Elasticsearch+"/"+d.Prefix()
	scan := d.command("scan")
	var load engineLoads
	load.measure(b, indices+"-*", func() {
		new(costs).run(b, scan)
		d.settle(topology.ElasticIndexer)
	})
	checkCount(b, indices+"-documents", documents)
	mark, err := d.Progress.LatestWatermark(b.Context(), firstEpoch)
	must(b, err)
	measured := figures{
		"time": load.wall, "the engine": load.engineCPU, "vocabulary": {float64(mark.Vocabulary)},
		"in Kafka": {d.storedMegabytes(d.Prefix())}, "in the indices": {indexMegabytes(b, indices+"-*")},
	}
	for name, s := range d.services {
		measured[name], measured[name+"'s memory"] = report.Samples{cpuSeconds(b, s.Process)}, report.Samples{peakMegabytes(s.Process)}
	}
	return measured
}

// awaitAlarms waits until tfidf has used the pause after the load to set its alarms. If the indexer was
// far behind, it has done that already, and the cost is part of the load's.
func (d *deployment) awaitAlarms(measured figures) {
	const idleShare = 0.05
	time.Sleep(config.Defaults[tfidf.Options]().RescoreDelay)
	used := func() float64 { return cpuSeconds(d.b, d.services["tfidf"].Process) }
	d.await("tfidf to fall idle", func() bool {
		before := used()
		time.Sleep(time.Second)
		return used()-before < idleShare
	})
	measured["setting the alarms"] = report.Samples{used() - measured["tfidf"][0]}
}

// measureChanges tells the loader of each as a bucket event would, and gives the means.
func (d *deployment) measureChanges(corpus shortCorpus, measured figures) {
	totals := func() map[string]float64 {
		sums := map[string]float64{
			"tfidf alone": 1000 * cpuSeconds(d.b, d.services["tfidf"].Process), "the whole machine": 1000 * machineCPUSeconds(d.b),
			"until settled": float64(time.Now().UnixMilli()), "scores written": float64(d.records(d.EpochTopic(firstEpoch, topology.Scores))),
		}
		for _, s := range d.services {
			sums["all services"] += 1000 * cpuSeconds(d.b, s.Process)
		}
		return sums
	}
	before := totals()
	for i, text := range corpus.edits {
		path := filepath.Join(corpus.dir, fileName(i))
		writeFile(d.b, path, text)
		must(d.b, d.Requests.Reload(d.b.Context(), []string{"file://" + path}))
		d.settle(topology.ElasticIndexer)
	}
	for figure, after := range totals() {
		measured[figure] = report.Samples{(after - before[figure]) / changedDocuments}
	}
}
