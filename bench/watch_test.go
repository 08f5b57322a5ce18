package bench_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/services/tfidf"
)

var (
	appendedRows = flag.Int("append-rows", 200_000, "rows in the collection that is appended to, beside a hundredth as many")
	watchedFiles = flag.Int("watched-files", 20_000, "files in the folder in which some are saved")
	idleTime     = flag.Duration("idle", 2*time.Minute, "how long an idle watch is measured; it scans once a minute")
)

const watchedChanges = 50

// watching is a `run --watch` that has loaded its source and fallen idle.
type watching struct {
	*stack.Process

	b         *testing.B
	data, url string
}

func startWatch(b *testing.B, source string, flags ...string) *watching {
	b.Helper()
	w := &watching{b: b, data: b.TempDir()}
	cmd := stack.Command(b, "termflow", slices.Concat([]string{"run", source, "--watch", "--listen", "127.0.0.1:0", "--data", w.data}, flags)...)
	cmd.Stdout = io.Discard
	w.Process = stack.Spawn(b, cmd)
	w.awaitLog("Watching for changes")
	_, address, _ := strings.Cut(w.Log(), "Serving on ")
	w.url = strings.TrimSuffix(strings.Fields(address)[0], "/")
	// The load is over once tfidf has set its alarms and the index has merged.
	time.Sleep(config.Defaults[tfidf.Options]().RescoreDelay)
	for began := time.Now(); w.percentBusy(time.Second) > 20; {
		if time.Since(began) > patience {
			b.Fatal("the watch never falls idle")
		}
	}
	return w
}

func (w *watching) awaitLog(text string) {
	must(w.b, w.WaitUntil(w.b.Context(), func(context.Context) error {
		if !strings.Contains(w.Log(), text) {
			return fmt.Errorf("it has not said %q", text)
		}
		return nil
	}))
}

func (w *watching) percentBusy(over time.Duration) float64 {
	before := cpuSeconds(w.b, w.Process)
	time.Sleep(over)
	return 100 * (cpuSeconds(w.b, w.Process) - before) / over.Seconds()
}

// stopAndVerify holds all that the watch has loaded to a recount of its source.
func (w *watching) stopAndVerify() {
	must(w.b, w.Stop(time.Minute))
	new(costs).run(w.b, stack.Command(w.b, "termflow", "verify", "--data", w.data))
}

// benchAppend runs once whatever -runs is.
func benchAppend(b *testing.B, texts []string) {
	b.Helper()
	record(report.Row{
		Work: fmt.Sprintf("One row appended to %d, until settled", *appendedRows), Unit: "CPU-ms", Ours: appendRows(b, texts, *appendedRows),
		Peer: "to a hundredth as many", Theirs: appendRows(b, texts, *appendedRows/100), Target: report.AtMost(3),
	})
}

// appendRows returns the mean CPU time of an append.
func appendRows(b *testing.B, texts []string, count int) report.Samples {
	b.Helper()
	var lines []string
	for i, text := range shortRows(texts, count+watchedChanges) {
		line, err := json.Marshal(map[string]string{"id": fmt.Sprint(i), "text": text})
		must(b, err)
		lines = append(lines, string(line)+"\n")
	}
	path := filepath.Join(b.TempDir(), "rows.jsonl")
	writeFile(b, path, strings.Join(lines[:count], ""))
	w := startWatch(b, filepath.Dir(path), rowFlags...)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(b, err)
	defer file.Close()
	before := cpuSeconds(b, w.Process)
	for i, line := range lines[count:] {
		_, err := file.WriteString(line)
		must(b, err)
		w.awaitLog("Settled: " + display.Plural(count+i+1, "document") + ", 0 failed")
	}
	used := cpuSeconds(b, w.Process) - before
	w.stopAndVerify()
	return report.Samples{1000 * used / watchedChanges}
}

// benchSave runs once whatever -runs is, but for its scans.
func benchSave(b *testing.B, texts []string) {
	b.Helper()
	dir, snippets := b.TempDir(), shortRows(texts, *watchedFiles)
	for i, text := range snippets {
		writeFile(b, filepath.Join(dir, fileName(i)), text)
	}
	w := startWatch(b, dir)
	idle := w.percentBusy(*idleTime)
	var saves report.Samples
	for i := range watchedChanges {
		at, word := i*len(snippets)/watchedChanges, fmt.Sprint("quokka", i)
		saves = append(saves, w.timeSave(filepath.Join(dir, fileName(at)), snippets[at]+" "+word, word))
		time.Sleep(200 * time.Millisecond)
	}
	w.stopAndVerify()
	var scans costs
	for range *repeats {
		scans.run(b, stack.Command(b, "termflow", "scan", "--data", w.data))
	}
	c := openEmbedded(b, w.data)
	listing := c.Pipeline.Settings.Scan("file://" + dir)
	must(b, c.Close())
	if listing.GetListed() != int64(len(snippets)) || listing.GetChanged() != 0 {
		b.Fatalf("the scan found %v", listing)
	}
	work := fmt.Sprintf("A saved file to searchable, among %d", len(snippets))
	record(
		report.Row{Work: work, Unit: "s", Ours: saves, Peer: "`termflow scan`", Theirs: scans.wall, Target: report.AtMost(0.1)},
		report.Row{Work: work, Unit: "s", Ours: saves, Peer: "its listing alone", Theirs: report.Samples{listing.GetTook().AsDuration().Seconds()}},
		report.Row{Work: fmt.Sprintf("An idle watch on %d files", len(snippets)), Unit: "% of a core", Ours: report.Samples{idle}},
	)
}

// timeSave returns the seconds from writing a file until a search for its new word finds it.
func (w *watching) timeSave(path, text, word string) float64 {
	found := func() bool {
		response, err := http.Get(w.url + "/api/v1/search?q=" + word) //nolint:noctx // the server is our own child
		must(w.b, err)
		defer response.Body.Close()
		var result struct{ Hits []struct{ ID string } }
		must(w.b, json.NewDecoder(response.Body).Decode(&result))
		return len(result.Hits) == 1 && result.Hits[0].ID == "file://"+path
	}
	if found() {
		w.b.Fatalf("%s is found before it is saved", word)
	}
	began := time.Now()
	writeFile(w.b, path, text)
	for ; !found(); time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			w.b.Fatalf("%s is never found", word)
		}
	}
	return time.Since(began).Seconds()
}
