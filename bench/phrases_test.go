package bench_test

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/bench/analysis"
	"github.com/termflow/termflow/bench/peers"
	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/e2e/stack"
)

func benchPhrases(b *testing.B, texts []string) {
	b.Helper()
	const shortTexts = 20_000
	snippets := synthetic.Take(synthetic.Snippets(synthetic.NewGrower(texts).Texts()), shortTexts)
	for _, corpus := range []struct {
		name, work string
		texts      []string
	}{{"corpus", "the corpus", texts}, {"snippets", "short documents", snippets}} {
		phrasesBesideYAKE(b, corpus.work, corpus.texts)
		dir := folderOf(b, corpus.name, corpus.texts)
		loadWithPhrases(b, "`run --phrases` on "+corpus.work, len(corpus.texts), dir)
		loadWithPhrases(b, "`run --phrases --no-index` on "+corpus.work, len(corpus.texts), dir, "--no-index")
	}
}

// phrasesBesideYAKE gives both the same sample, since YAKE would take minutes for the whole corpus.
func phrasesBesideYAKE(b *testing.B, work string, texts []string) {
	b.Helper()
	const stride = 10
	var sample []string
	for i := 0; i < len(texts); i += stride {
		sample = append(sample, texts[i])
	}
	row := report.Row{Work: "Analysis with phrases, a tenth of " + work, Unit: "CPU-s", Peer: peers.YAKE.Name, Target: report.Faster(50)}
	for range *repeats {
		found, err := peers.YAKE.Find(b.Context(), sample, "en")
		must(b, err)
		row.Ours, row.Theirs = append(row.Ours, analysis.PhraseSeconds(sample)), append(row.Theirs, found.Seconds)
	}
	record(row)
}

func loadWithPhrases(b *testing.B, work string, documents int, dir string, flags ...string) {
	b.Helper()
	var cost [2]costs
	var disk [2]report.Samples
	for range *repeats {
		for i, phrases := range []string{"--phrases=true", "--phrases=false"} {
			data := b.TempDir()
			warm(b, dir)
			args := append([]string{"run", dir, phrases, "--format", "jsonl", "--data", data}, flags...)
			readKeywords(b, cost[i].run(b, stack.Command(b, "termflow", args...)), documents)
			disk[i] = append(disk[i], folderMegabytes(b, data))
		}
	}
	const peer = "without phrases"
	record(
		report.Row{Work: work, Unit: "CPU-s", Ours: cost[0].cpu, Peer: peer, Theirs: cost[1].cpu, Target: report.AtMost(2)},
		report.Row{Work: work + ": disk", Unit: "MB", Ours: disk[0], Peer: peer, Theirs: disk[1], Target: report.AtMost(2)},
	)
}

func folderMegabytes(b *testing.B, dir string) (total float64) {
	b.Helper()
	must(b, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += float64(info.Size()) / 1e6
		}
		return err
	}))
	return total
}
