package bench_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/e2e/stack"
)

// benchMixed loads texts of very different lengths into the embedded index.
func benchMixed(b *testing.B, texts []string) {
	b.Helper()
	const notes, longTexts, longBytes = 3000, 6, 1_200_000
	grower := synthetic.NewGrower(texts)
	mixed := synthetic.Take(synthetic.Snippets(grower.Texts()), notes)
	var long strings.Builder
	for part := range grower.Texts() {
		if long.WriteString(part + "\n\n"); long.Len() < longBytes {
			continue
		}
		made := len(mixed) - notes
		mixed = slices.Insert(mixed, made*notes/longTexts, strings.ToValidUTF8(long.String()[:longBytes], ""))
		if long.Reset(); made+1 == longTexts {
			break
		}
	}
	var cost costs
	dir := folderOf(b, "mixed", mixed)
	for range *repeats {
		readKeywords(b, cost.run(b, stack.Command(b, "termflow", "run", dir, "--format", "jsonl", "--data", b.TempDir())), len(mixed))
	}
	record(report.Row{Work: "Peak memory of `run` on long texts among short notes", Unit: "MB", Ours: cost.memory, Target: report.Under(400)})
}
