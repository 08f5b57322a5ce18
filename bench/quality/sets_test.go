package quality_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/bench/jsonl"
)

// set is a file of documents, with the judgments that are in it or beside it.
type set struct {
	name      string
	documents []document
	queries   []query
}

type document struct {
	ID      string   `json:"id"`
	Title   string   `json:"title"`
	Text    string   `json:"text"`
	Topics  []string `json:"topics,omitempty"`
	Phrases []string `json:"phrases,omitempty"`
}

type query struct {
	ID       string   `json:"id"`
	Text     string   `json:"text"`
	Relevant []string `json:"relevant"`
}

// readSets reads each NAME.jsonl or NAME-documents.jsonl, with its NAME-queries.jsonl
// if there is one. Any of them may be gzipped.
func readSets(tb testing.TB, dir string) []*set {
	tb.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		tb.Fatalf("%v; give DATA a folder of judged sets, as docs/quality.md describes", err)
	}
	var sets []*set
	queries := map[string][]query{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		stem, isLines := strings.CutSuffix(strings.TrimSuffix(entry.Name(), ".gz"), ".jsonl")
		name, isQueries := strings.CutSuffix(stem, "-queries")
		switch {
		case !isLines:
		case isQueries:
			queries[name] = readLines[query](tb, path)
		default:
			sets = append(sets, &set{name: strings.TrimSuffix(name, "-documents"), documents: readLines[document](tb, path)})
		}
	}
	for _, s := range sets {
		// As in trec_eval, a question with no known answer cannot be scored.
		s.queries = slices.DeleteFunc(queries[s.name], func(q query) bool { return len(q.Relevant) == 0 })
		delete(queries, s.name)
	}
	for name := range queries {
		tb.Fatalf("%s has %s-queries but no %[2]s-documents; add that file", dir, name)
	}
	return sets
}

func readLines[T any](tb testing.TB, path string) []T {
	tb.Helper()
	values, err := jsonl.Read[T](path)
	if err != nil {
		tb.Fatalf("%v; docs/quality.md describes the fields", err)
	}
	return values
}

// writeDocuments writes what termflow and its peers may see, which is none of the
// judgments. The file's name is no word, since termflow searches that too.
func writeDocuments(tb testing.TB, documents []document) (path string) {
	tb.Helper()
	var lines bytes.Buffer
	for _, d := range documents {
		must(tb, json.NewEncoder(&lines).Encode(document{ID: d.ID, Title: d.Title, Text: d.Text}))
	}
	path = filepath.Join(tb.TempDir(), "_.jsonl")
	must(tb, os.WriteFile(path, lines.Bytes(), 0o600))
	return path
}

func TestSetsAreFoundByTheirNames(t *testing.T) {
	dir := t.TempDir()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, `{"id":"1","text":"whale"}`+"\n"+`{"id":"2","text":"ship"}`)
	must(t, errors.Join(err, packer.Close()))
	for name, content := range map[string]string{
		"README.md":              "# Sets",
		"news.jsonl":             `{"id":"1","text":"wheat","topics":["grain"]}`,
		"sea-documents.jsonl.gz": packed.String(),
		"sea-queries.jsonl":      `{"id":"1","text":"ships","relevant":["2"]}` + "\n" + `{"id":"2","text":"unjudged"}`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	var got []string
	for _, s := range readSets(t, dir) {
		got = append(got, fmt.Sprint(s.name, " ", len(s.documents), len(s.queries), hasQueries(s), hasTopics(s)))
	}
	if want := []string{"news 1 0 false true", "sea 2 1 true false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
