package search_test

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
	"github.com/termflow/termflow/pkg/nlp"
)

var firstHour = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// corpus is the benchmark corpus, dated an hour apart, with its vectors and top ten keywords.
type corpus struct {
	documents, vectors, keywords []search.Op
	bytes                        int64
}

func readCorpus(tb testing.TB) corpus {
	tb.Helper()
	dir, err := stack.Corpus(tb.Context())
	must(tb, err)
	analyzer, err := nlp.New(nlp.Options{})
	must(tb, err)
	var c corpus
	var vectors [][]nlp.Term
	frequencies := map[string]int64{}
	must(tb, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(os.DirFS(dir), path)
		vector := analyzer.Analyze(text, "")
		for _, term := range vector.Terms {
			frequencies[term.Term]++
		}
		header := search.Header{
			ID: "s3://corpus/" + path, Title: entry.Name(), Language: vector.Language, Time: firstHour.Add(time.Duration(len(vectors)) * time.Hour),
		}
		c.documents = append(c.documents, search.Op{Document: &search.Document{Header: header, Text: string(text)}})
		vectors, c.bytes = append(vectors, slices.Clone(vector.Terms)), c.bytes+int64(len(text))
		return err
	}))
	for i, vector := range vectors {
		entry := &search.Keywords{Header: c.documents[i].Document.Header, N: int64(len(vectors))}
		for _, k := range (nlp.Scorer{}).Keywords(vector, entry.N, func(term string) int64 { return frequencies[term] }, 10) {
			entry.Keywords = append(entry.Keywords, search.Keyword{Term: k.Term, Word: k.Word, Count: int64(k.Count), DF: k.DF, Score: k.Score})
		}
		c.vectors = append(c.vectors, search.Op{Vector: search.NewVector(entry.Header, vector, nil)})
		c.keywords = append(c.keywords, search.Op{Keywords: entry})
	}
	return c
}

// load writes as the indexer does, some megabytes at a time.
func (c corpus) load(tb testing.TB, index search.Index) {
	tb.Helper()
	for _, ops := range slices.Collect(slices.Chunk(slices.Concat(c.documents, c.vectors, c.keywords), 800)) {
		outcomes, err := index.Write(tb.Context(), 1, ops)
		for _, outcome := range outcomes {
			must(tb, errors.Join(err, outcome.Err))
		}
	}
	must(tb, index.Refresh(tb.Context(), 1))
}

func openEmbedded(tb testing.TB, dir string) search.Index {
	tb.Helper()
	index, err := embedded.Open(dir)
	must(tb, err)
	tb.Cleanup(func() { must(tb, index.Close()) })
	return index
}

func TestBackEndsAgreeOnRealText(t *testing.T) {
	c := readCorpus(t)
	c.documents, c.vectors, c.keywords = c.documents[:300], c.vectors[:300], c.keywords[:300]
	answers := func(index search.Index) []any {
		start(t, index)
		c.load(t, index)
		var list []any
		for _, text := range []string{"memory", "kernel modules", `"grace period"`, `"in order to"`, "how to report a bug"} {
			results, err := index.Search(t.Context(), search.Query{Selection: search.Selection{Text: text}, Facets: 5})
			must(t, err)
			list = append(list, results.Total, results.Facets)
		}
		window := search.Selection{Since: firstHour.Add(100 * time.Hour), Until: firstHour.Add(140 * time.Hour)}
		trends, err := index.Compare(t.Context(), search.Comparison{Group: window})
		must(t, err)
		folders, err := index.Compare(t.Context(), search.Comparison{By: search.FacetFolder})
		must(t, err)
		spikes, err := index.Compare(t.Context(), search.Comparison{Whole: search.Selection{Text: "kernel"}, Spikes: true})
		must(t, err)
		neighbors, err := index.Similar(t.Context(), c.keywords[30].Keywords.ID, 5)
		must(t, err)
		if len(trends.Groups[0].Terms) == 0 || len(folders.Groups) < 2 || len(spikes.Groups) == 0 || len(neighbors) == 0 {
			t.Fatalf("nothing to compare: %v, %v, %v, %v", trends, folders, spikes, neighbors)
		}
		return append(list, trends, folders, spikes, neighbors)
	}
	local, cluster := answers(openEmbedded(t, t.TempDir())), answers(open(t, optionsFor(stack.Servers(t).Elasticsearch), stack.Prefix(t)))
	for i := range local {
		if !reflect.DeepEqual(local[i], cluster[i]) {
			t.Errorf("answer %d:\nembedded   %v\ncluster    %v", i, local[i], cluster[i])
		}
	}
}
