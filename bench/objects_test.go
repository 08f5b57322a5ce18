package bench_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/topology"
)

var manyObjects = flag.Int("many-objects", 1_000_000, "files in the rows of the memory of scan, status and the loader, beside a tenth as many")

// objectCosts is what the processes that know of every object cost.
type objectCosts struct {
	firstScan, nextScan, status costs
	loader                      report.Samples
}

// benchObjects loads once whatever -runs is.
func benchObjects(b *testing.B, _ []string) {
	b.Helper()
	tenth, all := loadObjects(b, *manyObjects/10), loadObjects(b, *manyObjects)
	row := func(work, unit string, ours, theirs report.Samples, target report.Target) {
		record(report.Row{Work: fmt.Sprintf("%d objects: %s", *manyObjects, work), Unit: unit, Ours: ours, Peer: "a tenth as many", Theirs: theirs, Target: target})
	}
	bounded := report.AtMost(1.5)
	row("memory of the first `scan`", "MB", all.firstScan.memory, tenth.firstScan.memory, bounded)
	row("memory of a later `scan`", "MB", all.nextScan.memory, tenth.nextScan.memory, bounded)
	row("memory of `status`", "MB", all.status.memory, tenth.status.memory, bounded)
	row("memory of the loader", "MB", all.loader, tenth.loader, bounded)
	row("a later `scan`", "s", all.nextScan.wall, tenth.nextScan.wall, report.Target{})
	row("`status`", "s", all.status.wall, tenth.status.wall, report.Target{})
}

// One file in oddEvery is an image, which is skipped, and one is broken.
const oddEvery = 1000

func objectTexts(count int) []string {
	texts := slices.Repeat([]string{"whale"}, count)
	for i := 0; i+1 < count; i += oddEvery {
		texts[i], texts[i+1] = "\x89PNG\r\n\x1a\n0000", "\x1f\x8b\x08 cut short"
	}
	return texts
}

// loadObjects runs the loader alone, since no later stage knows of objects.
func loadObjects(b *testing.B, count int) (c objectCosts) {
	b.Helper()
	dir, odd := folderOf(b, "objects", objectTexts(count)), (count+oddEvery-2)/oddEvery
	d := deploy(b, stack.Servers(b).Brokers, "standard")
	d.build("loader")
	d.start("loader", "--source", dir)
	d.awaitReady()
	expectFields(b, c.firstScan.run(b, d.command("scan", "--format", "jsonl")), map[string]int{"listed": count, "changed": count})
	d.await("the loader", func() bool {
		backlog, err := d.Progress.Backlog(b.Context(), d.Stage(topology.Loader))
		must(b, err)
		return backlog == 0
	})
	want := map[string]int{"documents": count - 2*odd, "skipped": odd, "failed": odd}
	for range *repeats {
		expectFields(b, c.status.run(b, d.command("status", "--format", "jsonl")), want)
		scanned := c.nextScan.run(b, d.command("scan", "--format", "jsonl"))
		expectFields(b, scanned, want)
		expectFields(b, scanned, map[string]int{"listed": count, "changed": 0, "deleted": 0})
	}
	c.loader = report.Samples{peakMegabytes(d.services["loader"].Process)}
	d.stop()
	return c
}

// expectFields checks some numbers of the JSON object in a file.
func expectFields(b *testing.B, file string, want map[string]int) {
	b.Helper()
	text, err := os.ReadFile(file)
	must(b, err)
	var got map[string]any
	must(b, json.Unmarshal(text, &got))
	for field, value := range want {
		if got[field] != float64(value) {
			b.Fatalf("%s is %v, want %d", field, got[field], value)
		}
	}
}
