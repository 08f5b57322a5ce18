package web_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/corpus/query"
)

func TestDuplicatesOnBothBackEnds(t *testing.T) {
	folder := seaFolder(t)
	var log strings.Builder // long enough to be offloaded
	for day := range 100_000 {
		log.WriteString([]string{"Calm sea. ", "A gale from the west. ", "Fog until noon. "}[day*day/7%3])
	}
	write(t, folder, "log.txt", log.String(), 1)
	write(t, folder, "log.md", "# The log\n\n"+log.String(), 1)
	write(t, folder, "whales.html", "<p>The white whale rose.<p>Whales sing, and <b>whales</b> dive under ships.", 1)
	id := func(name string) string { return "file://" + filepath.Join(folder, name) }
	whales := query.DuplicateGroup{IDs: []string{id("whales.html"), id("whales.txt")}, Similarity: 1, Size: 2, Title: "whales.html"}
	var answers []query.Duplicates
	for _, where := range [][]string{nil, clusterFlags(t)} {
		where = append(where, "--data", t.TempDir())
		load(t, append(where, folder, "--partitions", "2")...)
		c := newClient(t, listen(t, append([]string{"serve"}, where...)...))
		c.awaitReady()
		all := ask[query.Duplicates](c, "duplicates")
		if len(all.Groups) != 2 || all.Documents != 7 || all.Groups[1].Similarity != 0.9999 {
			t.Errorf("all: %+v", all)
		}
		for _, narrowed := range []string{"q=whales", "limit=1", "threshold=1"} {
			if got := ask[query.Duplicates](c, "duplicates?"+narrowed); !reflect.DeepEqual(got.Groups, []query.DuplicateGroup{whales}) {
				t.Errorf("%s: %+v", narrowed, got)
			}
		}
		c.expect(http.StatusBadRequest, "/api/v1/duplicates?threshold=2")
		c.expect(http.StatusBadRequest, "/api/v1/duplicates?limit=-1")
		answers = append(answers, all)
	}
	if !reflect.DeepEqual(answers[0], answers[1]) {
		t.Errorf("the back ends differ: %+v", answers)
	}
}

// report follows the manual's lines, and prints what they have made.
const report = `
import json
from sklearn.cluster import KMeans
KMeans(2).fit(X)
scores = {id: {terms[j]: X[i, j] for j in X[[i]].indices} for i, id in enumerate(ids)}
rows = table.select(["title", "time", "metadata"]).to_pylist()
print(json.dumps({"scores": scores, "rows": rows}, default=str))
`

func TestTheManualsLinesMakeAMatrix(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(stack.Root(t), "docs", "corpus.md"))
	must(t, err)
	lines := regexp.MustCompile("(?s)## A matrix for scikit-learn.*?```python\n(.*?)```").FindSubmatch(manual)
	if lines == nil {
		t.Fatal("docs/corpus.md has no Python lines for the matrix")
	}
	python, err := stack.Conda(t.Context(), "python=3.12", "scikit-learn=1.9.1", "pyarrow=25.0.0")
	must(t, err)

	folder, where := t.TempDir(), append(clusterFlags(t), "--data", t.TempDir())
	write(t, folder, "news.csv", `id,date,desk,title,text
a,2024-03-01T08:30:00Z,sea,Whales,The white whale rose. Whales sing under ships.
b,,sea,Ships,The ship chased a whale with a harpoon.
c,,land,The,Of the and.
d,,land,Lava,The volcano threw lava over the café.
`, 1)
	load(t, slices.Concat(where, []string{folder, "--partitions", "2", "--phrases", "--language", "en"},
		strings.Fields("--id-field id --time-field date --metadata-field desk --title-field title --text-field text"))...)
	export := stack.Command(t, "termflow", append([]string{"matrix", "corpus.parquet", "--source", folder}, where...)...)
	output(t, export)
	script := exec.CommandContext(t.Context(), filepath.Join(python, "bin", "python"), "-c", string(lines[1])+report)
	script.Dir = export.Dir
	var got struct {
		Scores map[string]map[string]float64
		Rows   []map[string]any
	}
	must(t, json.Unmarshal(output(t, script), &got))

	first := map[string]any{"title": "Whales", "time": "2024-03-01 08:30:00+00:00", "metadata": `{"desk":"sea"}`}
	if len(got.Scores) != 4 || !reflect.DeepEqual(got.Rows[0], first) || got.Rows[1]["time"] != nil {
		t.Fatalf("got %+v", got)
	}
	c := newClient(t, listen(t, append([]string{"serve"}, where...)...))
	c.awaitReady()
	for id, scores := range got.Scores {
		want := map[string]float64{}
		for _, k := range ask[query.Explanation](c, "keywords?top=0&id="+url.QueryEscape(id)).Keywords {
			want[k.Term] = k.Score
		}
		if !reflect.DeepEqual(scores, want) {
			t.Errorf("%s has %v in the matrix, and the keywords %v", id, scores, want)
		}
	}
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", filepath.Base(cmd.Path), err, &complaints)
	}
	return printed
}
