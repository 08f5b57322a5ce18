package elastic

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/pkg/nlp"
)

var update = flag.Bool("update", false, "rewrite the golden files; a change in them needs a new format version")

func golden(t *testing.T, name string, got []byte) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		must(t, os.WriteFile(path, got, 0o600))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("%s differs; got:\n%s", path, got)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func defaultIndex() *Index {
	return &Index{prefix: "termflow", options: config.Defaults[Options]()}
}

func TestMappings(t *testing.T) {
	for _, kind := range search.Kinds() {
		var got bytes.Buffer
		encoder := json.NewEncoder(&got)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		must(t, encoder.Encode(defaultIndex().definition(kind, 1, search.Stamp{PipelineID: "PIPELINE", Settings: "SETTINGS"}, adjustments{})))
		golden(t, string(kind)+".json", got.Bytes())
	}
}

func TestBulkBody(t *testing.T) {
	header := search.Header{
		ID: "s3://books/moby.txt", Title: "Moby Dick", Type: "txt", Language: "en", Revision: "etag",
		Time:     time.Date(1851, 10, 18, 1, 0, 0, 0, time.FixedZone("", 3600)),
		Metadata: json.RawMessage("{\"tags\": [\"sea\", \"epic\"],\n\"year\": 1851}"),
	}
	var body []byte
	for _, op := range []search.Op{
		{Version: 7, Document: &search.Document{Header: header, Text: "The \"white\" whales.\n"}},
		{Version: 8, Document: &search.Document{Header: search.Header{ID: "file:///empty"}}},
		{Version: 9, Keywords: &search.Keywords{
			Header: header, N: 3,
			Keywords: []search.Keyword{
				{Term: "whale", Word: "whales", Count: 3, DF: 1, Score: 1.0986122886681098},
				{Term: "node.js", Word: "node.js", Count: 1, DF: 2, Score: 0.125},
				{Term: "sea", Word: "sea", Count: 2, DF: 3},
			},
			Phrases: []search.Keyword{{Term: "white whale", Word: "white whales", Count: 2, DF: 1, Score: 0.5}},
		}},
		{Version: 11, Vector: &search.Vector{
			Header:  search.Header{ID: header.ID},
			Terms:   []nlp.Term{{Term: "whale", Word: "whales", Count: 4}, {Term: "node.js", Word: "node.js", Count: 3}},
			Phrases: []nlp.Term{{Term: "white whale", Word: "white whales", Count: 2}},
		}},
		{Version: 10, Delete: &search.Deletion{Kind: search.KindKeywords, ID: header.ID}},
	} {
		lines, err := defaultIndex().bulkLines(1, op)
		must(t, err)
		body = append(body, lines...)
	}
	want, err := os.ReadFile(filepath.Join("testdata", "bulk.ndjson"))
	must(t, err)
	if !reflect.DeepEqual(jsonLines(t, body), jsonLines(t, want)) {
		t.Errorf("the body differs from bulk.ndjson in more than the order of names; got:\n%s", body)
	}
}

func jsonLines(t *testing.T, body []byte) (values []any) {
	t.Helper()
	for line := range bytes.Lines(body) {
		var value any
		must(t, json.Unmarshal(line, &value))
		values = append(values, value)
	}
	return values
}

// The limits on a request count bytes of JSON.
func TestMarkupInATextIsNotEscaped(t *testing.T) {
	const text = "<p>a & b</p>"
	lines, err := defaultIndex().bulkLines(1, search.Op{Document: &search.Document{Header: search.Header{ID: "page"}, Text: text}})
	if err != nil || !strings.Contains(lines, text) {
		t.Errorf("got %s, %v", lines, err)
	}
}

func FuzzPassages(f *testing.F) {
	for _, piece := range []string{"word ", "Short one.\n\n", "鯨", "鯨の海。", "a,b", "x", " ", ""} {
		f.Add(piece, uint16(9000))
	}
	f.Fuzz(func(t *testing.T, piece string, repeats uint16) {
		text := strings.Repeat(strings.ToValidUTF8(piece[:min(50, len(piece))], ""), int(repeats))
		list := slices.Collect(passages(text))
		if strings.Join(list, "") != text {
			t.Fatal("the passages do not join to the text")
		}
		if len(list) > 1 && len(list[0]) < len(fulltext.Opening(text, search.ExcerptBytes)) {
			t.Errorf("the first passage, of %d bytes, lacks some of the excerpt", len(list[0]))
		}
		for i, passage := range list {
			if !utf8.ValidString(passage) || i > 0 && len(passage) > minPassageBytes+maxWordBytes+utf8.UTFMax {
				t.Fatalf("passage %d, of %d bytes, is too long or cuts a character", i, len(passage))
			}
		}
	})
}
