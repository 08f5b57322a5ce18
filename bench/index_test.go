package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/bench/peers"
	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
)

// benchTantivy sets the default mode beside a search library, which finds no keywords and keeps no log.
func benchTantivy(b *testing.B, texts []string) {
	b.Helper()
	python, packages, err := peers.Tantivy(b.Context())
	must(b, err)
	script := func(args ...string) *exec.Cmd {
		cmd := exec.Command(python, append([]string{filepath.Join(stack.Root(b), "bench", "peers", "folder_to_index.py")}, args...)...)
		cmd.Env = append(os.Environ(), "PYTHONPATH="+packages)
		return cmd
	}
	// This brings the interpreter and the library into the page cache.
	output(b, script("build", b.TempDir(), b.TempDir()))

	var ours, theirs costs
	var ourSize, theirSize report.Samples
	dir := folderOf(b, "corpus", texts)
	for range *repeats {
		data, index := b.TempDir(), b.TempDir()
		warm(b, dir)
		readKeywords(b, ours.run(b, stack.Command(b, "termflow", "run", dir, "--format", "jsonl", "--data", data)), len(texts))
		warm(b, dir)
		theirs.run(b, script("build", index, dir))
		ourSize, theirSize = append(ourSize, folderMegabytes(b, data)), append(theirSize, folderMegabytes(b, index))
		for document, phrase := range somePhrases(b, texts) {
			id := "file://" + filepath.Join(dir, fileName(document))
			findHit(b, searchCommand(b, data, phrase), id)
			if stored := findHit(b, script("search", index, phrase), id); stored.Text != texts[document] {
				b.Fatalf("Tantivy has not stored the text of %s", id)
			}
		}
	}
	const work, peer = "Folder to keywords and search", peers.TantivyName
	record(
		report.Row{Work: work + ": CPU", Unit: "CPU-s", Ours: ours.cpu, Peer: peer, Theirs: theirs.cpu, Target: report.AtMost(1.8)},
		report.Row{Work: work, Unit: "s", Ours: ours.wall, Peer: peer, Theirs: theirs.wall},
		report.Row{Work: work + ": memory", Unit: "MB", Ours: ours.memory, Peer: peer, Theirs: theirs.memory},
		report.Row{Work: work + ": on disk", Unit: "MB", Ours: ourSize, Peer: peer, Theirs: theirSize},
	)
}

// benchSize loads the rows of benchAnswers.
func benchSize(b *testing.B, texts []string) {
	b.Helper()
	snippets := shortRows(texts, *shortDocuments)
	file, data := writeRows(b, snippets), b.TempDir()
	var load costs
	readKeywords(b, load.run(b, stack.Command(b, "termflow", slices.Concat(loadRows(file), []string{"--format", "jsonl", "--data", data})...)), len(snippets))
	for row, phrase := range somePhrases(b, snippets) {
		findHit(b, searchCommand(b, data, phrase), fmt.Sprintf("file://%s#row=%d", file, row))
	}
	work := fmt.Sprintf("Data folder for %d short rows", len(snippets))
	source := report.Samples{folderMegabytes(b, filepath.Dir(file))}
	record(report.Row{Work: work, Unit: "MB", Ours: report.Samples{folderMegabytes(b, data)}, Peer: "their file", Theirs: source, Target: report.AtMost(8)})
	for _, part := range []string{"index", "kafka", "cache"} {
		size := report.Samples{folderMegabytes(b, filepath.Join(data, part))}
		record(report.Row{Work: fmt.Sprintf("%s: `%s/`", work, part), Unit: "MB", Ours: size, Peer: "their file", Theirs: source})
	}
}

// somePhrases picks, from texts all through the corpus, six words in a row that few texts have. They are in quotes, by the text's number.
func somePhrases(b *testing.B, texts []string) map[int]string {
	b.Helper()
	const wanted, mostHolders = 5, 20
	words, phrases := regexp.MustCompile(`( [a-z]+){6} `), map[int]string{}
	for i := 0; i < len(texts)-1 && len(phrases) < wanted; i++ {
		phrase := words.FindString(texts[i])
		holders := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.Contains(text, phrase) })
		if phrase != "" && len(holders) <= mostHolders {
			phrases[i] = `"` + strings.TrimSpace(phrase) + `"`
			i += len(texts) / wanted
		}
	}
	if len(phrases) == 0 {
		b.Fatal("no text has a phrase to search for; is the corpus English?")
	}
	return phrases
}

func searchCommand(b *testing.B, data, query string) *exec.Cmd {
	b.Helper()
	return stack.Command(b, "termflow", "search", query, "--limit", "100", "--format", "jsonl", "--data", data)
}

func output(b *testing.B, cmd *exec.Cmd) string {
	b.Helper()
	var printed, complaints strings.Builder
	cmd.Stdout, cmd.Stderr = &printed, &complaints
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &complaints)
	}
	return printed.String()
}

type hit struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// findHit runs a search that must find a document.
func findHit(b *testing.B, search *exec.Cmd, id string) (found hit) {
	b.Helper()
	for line := range strings.Lines(output(b, search)) {
		must(b, json.Unmarshal([]byte(line), &found))
		if found.ID == id {
			return found
		}
	}
	b.Fatalf("%s does not find %s", search, id)
	return hit{}
}
