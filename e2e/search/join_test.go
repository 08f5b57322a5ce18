package search_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// A term's holders are carried from the vectors to the texts as ids, of which one terms query takes 65,536.
func TestATermFilterTakesMoreHoldersThanATermsQuery(t *testing.T) {
	t.Parallel()
	const holders, textEvery = 66_000, 100
	index := open(t, optionsFor(stack.Servers(t).Elasticsearch), stack.Prefix(t))
	start(t, index)
	ops := []search.Op{{Version: 1, Document: &search.Document{Header: search.Header{ID: "other", Language: "en"}, Text: "ship"}}}
	for n := range holders {
		header := search.Header{ID: strconv.Itoa(n), Language: "en"}
		ops = append(ops, search.Op{Version: 1, Vector: search.NewVector(header, []nlp.Term{{Term: "sea", Word: "sea", Count: 1}}, nil)})
		if n%textEvery == 0 {
			ops = append(ops, search.Op{Version: 1, Document: &search.Document{Header: header, Text: "ship"}})
		}
	}
	for batch := range slices.Chunk(ops, 5000) {
		_, err := index.Write(t.Context(), 1, batch) // the totals miss any that fails
		must(t, err)
	}
	must(t, index.Refresh(t.Context(), 1))
	for text, want := range map[string]int64{"": holders, "ship": holders / textEvery} {
		got, err := index.Search(t.Context(), search.Query{Selection: search.Selection{Text: text, Terms: []string{"sea"}}})
		if err != nil || got.Total != want {
			t.Errorf("%q finds %d, want %d: %v", text, got.Total, want, err)
		}
	}
}
