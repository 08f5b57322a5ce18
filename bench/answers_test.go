package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/e2e/stack"
)

// The rows are spread over a year and twenty teams. On one day a tenth of them
// have a word of their own, as have a tenth of one team's.
const (
	teams            = 20
	spikeDay         = "2023-08-15"
	spikeWord        = "quokka"
	team, teamWord   = "team7", "wombat"
	commonWord       = "kernel"
	answersMegabytes = 1000
)

// question is a command, its share of the load's time, and what its output must hold.
type question struct {
	line  string
	share float64
	holds string
}

var questions = []question{
	{"distinctive --metadata team=" + team, 0.05, `{"group":"","term":"` + teamWord},
	{"distinctive " + commonWord, 0.05, `{"group":"","term":"` + commonWord},
	{"distinctive --by team", 0.05, `{"group":"` + team + `","term":"` + teamWord},
	{"trending --through " + spikeDay, 0.05, `{"term":"` + spikeWord},
	{"trending --spikes", 0.05, `{"since":"` + spikeDay + `T00:00:00Z","until":"2023-08-16T00:00:00Z","term":"` + spikeWord},
	{"themes", 0.5, `"theme":2,`},
	{"duplicates", 0.5, `#row=copy"`},
}

// benchAnswers loads one collection, which is the fastest kind of load and so the hardest to stay within a share of.
func benchAnswers(b *testing.B, texts []string) {
	b.Helper()
	file := writeRows(b, shortRows(texts, *shortDocuments))
	for _, backEnd := range []string{"embedded", "engine"} {
		var load costs
		asked := make([]costs, len(questions))
		for range *repeats {
			where := []string{"--data", b.TempDir(), "--format", "jsonl"}
			if backEnd == "engine" {
				where = append(where, "--elasticsearch", stack.Servers(b).Elasticsearch, "--prefix", stack.Prefix(b))
			}
			readKeywords(b, load.run(b, stack.Command(b, "termflow", slices.Concat(loadRows(file), where)...)), *shortDocuments)
			for i, q := range questions {
				output, err := os.ReadFile(asked[i].run(b, stack.Command(b, "termflow", slices.Concat(strings.Fields(q.line), where)...)))
				if err != nil || !strings.Contains(string(output), q.holds) {
					b.Fatalf("%s, %s: want %s in %.1000s; %v", backEnd, q.line, q.holds, output, err)
				}
			}
		}
		for i, q := range questions {
			work := fmt.Sprintf("`%s` on %d rows, %s", q.line, *shortDocuments, backEnd)
			record(
				report.Row{Work: work, Unit: "s", Ours: asked[i].wall, Peer: "their load", Theirs: load.wall, Target: report.AtMost(q.share)},
				report.Row{Work: work + ": memory", Unit: "MB", Ours: asked[i].memory, Target: report.Under(answersMegabytes)},
			)
		}
	}
}

func shortRows(texts []string, count int) []string {
	return synthetic.Shuffled(synthetic.Take(synthetic.Snippets(synthetic.NewGrower(texts).Texts()), count))
}

// loadRows is the command line for the file of writeRows.
func loadRows(file string) []string {
	return []string{"run", file, "--id-field", "id", "--text-field", "text", "--time-field", "time", "--metadata-field", "team"}
}

// writeRows makes the last row a copy of the first.
func writeRows(b *testing.B, texts []string) string {
	b.Helper()
	const year = 365 * 24 * time.Hour
	var lines strings.Builder
	for i, text := range texts {
		at := time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC).Add(year / time.Duration(len(texts)) * time.Duration(i))
		row := map[string]string{"id": fmt.Sprint(i), "time": at.Format(time.RFC3339), "team": fmt.Sprint("team", i%teams), "text": text}
		if i%10 == 0 && strings.HasPrefix(row["time"], spikeDay) {
			row["text"] += " " + spikeWord
		}
		if i/teams%10 == 0 && row["team"] == team {
			row["text"] += " " + teamWord
		}
		if i == len(texts)-1 {
			row["id"], row["text"] = "copy", texts[0]
		}
		must(b, json.NewEncoder(&lines).Encode(row))
	}
	file := filepath.Join(b.TempDir(), "rows.jsonl")
	writeFile(b, file, lines.String())
	return file
}
