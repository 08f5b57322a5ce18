package bench_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/termflow/termflow/bench/analysis"
	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/e2e/nlp"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/testkit/naive"
)

const scikitLearn = "scikit-learn with PyStemmer"

func benchAnalysis(b *testing.B, texts []string) {
	b.Helper()
	// Our round takes half a second, which one busy spell on the machine can cover.
	const roundsPerRun = 5
	measured, err := analysis.Measure(b.Context(), folderOf(b, "corpus", texts), roundsPerRun**repeats)
	must(b, err)
	beside := func(peer analysis.Samples, times float64) report.Row {
		return report.Row{
			Work: "English analysis, one core", Unit: "CPU-s", Ours: measured.Termflow.Seconds,
			Peer: peer.Name, Theirs: peer.Seconds, Target: report.Faster(times),
		}
	}
	record(beside(measured.LuceneSnowball, 4), beside(measured.LucenePorter, 4), beside(measured.ScikitLearn, 7))
}

func benchFolder(b *testing.B, texts []string) {
	b.Helper()
	ours, theirs, _ := besideScript(b, folderOf(b, "corpus", texts), len(texts))
	const work = "Folder to exact scores"
	record(
		report.Row{Work: work, Unit: "s", Ours: ours.wall, Peer: scikitLearn, Theirs: theirs.wall, Target: report.Faster(4)},
		report.Row{Work: work + ": CPU", Unit: "CPU-s", Ours: ours.cpu, Peer: scikitLearn, Theirs: theirs.cpu},
	)
}

func benchShort(b *testing.B, texts []string) {
	b.Helper()
	const additions = 5
	snippets := synthetic.Take(synthetic.Snippets(synthetic.NewGrower(texts).Texts()), *shortDocuments+additions)
	loaded, added := holdBack(synthetic.Shuffled(snippets), additions)
	ours, theirs, data := besideScript(b, folderOf(b, "short", loaded), len(loaded))
	work := fmt.Sprintf("%d short documents", len(loaded))
	record(
		report.Row{Work: work, Unit: "s", Ours: ours.wall, Peer: scikitLearn, Theirs: theirs.wall, Target: report.Faster(2)},
		report.Row{Work: work + ": CPU", Unit: "CPU-s", Ours: ours.cpu, Peer: scikitLearn, Theirs: theirs.cpu},
		report.Row{Work: work + ": memory", Unit: "MB", Ours: ours.memory, Peer: scikitLearn, Theirs: theirs.memory},
	)
	shares, seconds := addOneByOne(b, data, len(loaded), added)
	record(
		report.Row{Work: work + ": republished by one more", Unit: "%", Ours: shares, Target: report.Under(1)},
		report.Row{Work: work + ": one more until settled", Unit: "s", Ours: seconds},
	)
}

func benchTenfold(b *testing.B, texts []string) {
	b.Helper()
	load := func(name string, texts []string) (cost costs, vocabulary float64) {
		dir, data := folderOf(b, name, texts), ""
		for range *repeats {
			data = b.TempDir()
			warm(b, dir)
			readKeywords(b, cost.run(b, runCommand(b, data, dir)), len(texts))
		}
		c := openEmbedded(b, data)
		mark, err := c.Pipeline.Progress.LatestWatermark(b.Context(), firstEpoch)
		must(b, err)
		must(b, c.Close())
		return cost, float64(mark.Vocabulary)
	}
	once, fewTerms := load("corpus", texts)
	tenfold, manyTerms := load("tenfold", synthetic.Take(synthetic.NewGrower(texts).Texts(), 10*len(texts)))
	const work, peer = "Ten times the corpus", "the corpus once"
	record(
		report.Row{Work: work, Unit: "s", Ours: tenfold.wall, Peer: peer, Theirs: once.wall, Target: report.AtMost(12)},
		report.Row{
			Work: work + ": memory, held to the vocabulary's growth", Unit: "MB", Ours: tenfold.memory,
			Peer: peer, Theirs: once.memory, Target: report.AtMost(manyTerms / fewTerms),
		},
		report.Row{Work: work + ": vocabulary", Unit: "terms", Ours: report.Samples{manyTerms}, Peer: peer, Theirs: report.Samples{fewTerms}},
	)
}

// benchOverhead takes the corpus as it is, markup and all, since it has no peer.
func benchOverhead(b *testing.B, texts []string) {
	b.Helper()
	var three, first, again costs
	small := folderOf(b, "three", []string{"whales and ships", "ships and harbors", "harbors, whales and storms"})
	for range *repeats {
		readKeywords(b, three.run(b, stack.Command(b, "termflow", "run", small, "--format", "jsonl")), 3)
		data := b.TempDir()
		readKeywords(b, first.run(b, runCommand(b, data, corpusDir(b))), len(texts))
		readKeywords(b, again.run(b, runCommand(b, data, corpusDir(b))), len(texts))
	}
	record(
		report.Row{Work: "Peak memory of `run --no-index`", Unit: "MB", Ours: first.memory, Target: report.Under(600)},
		report.Row{Work: "`run` on three files, with the index", Unit: "s", Ours: three.wall, Target: report.Under(1)},
		report.Row{Work: "`run --no-index` again, nothing changed", Unit: "s", Ours: again.wall, Peer: "the first run", Theirs: first.wall},
	)
}

func runCommand(b *testing.B, data, dir string) *exec.Cmd {
	b.Helper()
	return stack.Command(b, "termflow", "run", dir, "--no-index", "--format", "jsonl", "--data", data)
}

// besideScript runs termflow and the script in turns. It also returns termflow's last data folder.
func besideScript(b *testing.B, dir string, documents int) (ours, theirs costs, data string) {
	b.Helper()
	python, err := nlp.Python(b.Context())
	must(b, err)
	script := func(dir string) *exec.Cmd {
		return exec.Command(python, filepath.Join(stack.Root(b), "bench", "peers", "folder_to_scores.py"), dir)
	}
	// This also brings the interpreter and its libraries into the page cache.
	example := new(costs).run(b, script(folderOf(b, "example", []string{"whale ship", "storm storm harbor", "whales whales whale ships ship the kraken"})))
	if best := readKeywords(b, example, 3)[2].Keywords[1]; best.Term != "kraken" || math.Abs(best.Score-math.Log(3)/3) > 1e-9 {
		b.Fatalf("the script scores the worked example wrongly: %+v", best)
	}
	for range *repeats {
		data = b.TempDir()
		warm(b, dir)
		ourOutput := ours.run(b, runCommand(b, data, dir))
		warm(b, dir)
		theirOutput := theirs.run(b, script(dir))
		checkOverlap(b, readKeywords(b, ourOutput, documents), readKeywords(b, theirOutput, documents))
	}
	return ours, theirs, data
}

// warm reads a folder into the page cache, or whoever went first would fetch it for the other.
func warm(b *testing.B, dir string) {
	b.Helper()
	must(b, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			_, err = os.ReadFile(path)
		}
		return err
	}))
}

type keywordsLine struct {
	ID       string          `json:"id"`
	Keywords []naive.Keyword `json:"keywords"`
}

func readKeywords(b *testing.B, path string, documents int) []keywordsLine {
	b.Helper()
	file, err := os.Open(path)
	must(b, err)
	defer file.Close()
	var lines []keywordsLine
	for decoder := json.NewDecoder(file); decoder.More(); {
		var line keywordsLine
		must(b, decoder.Decode(&line))
		lines = append(lines, line)
	}
	if len(lines) != documents {
		b.Fatalf("the output has %d documents, want %d", len(lines), documents)
	}
	return lines
}

// checkOverlap allows for the two tokenizers and stop lists, which differ.
func checkOverlap(b *testing.B, ours, theirs []keywordsLine) {
	b.Helper()
	const leastOverlap = 0.7
	shared, all := 0, 0
	for i, line := range ours {
		if line.ID != theirs[i].ID {
			b.Fatalf("line %d is %s, but %s in the script's output", i+1, line.ID, theirs[i].ID)
		}
		for _, keyword := range line.Keywords {
			all++
			if slices.ContainsFunc(theirs[i].Keywords, func(k naive.Keyword) bool { return k.Term == keyword.Term }) {
				shared++
			}
		}
	}
	if float64(shared) <= leastOverlap*float64(all) {
		b.Fatalf("the script finds only %d of our %d keywords, so it does other work; is the corpus English?", shared, all)
	}
	b.Logf("the script finds %d of our %d keywords", shared, all)
}
