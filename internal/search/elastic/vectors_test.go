package elastic

import (
	"bytes"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/search"
)

// TestVectorReads is TestReads for the vectors index.
func TestVectorReads(t *testing.T) {
	const (
		vectorOfA = `{"hits":{"hits":[{"_source":{"id":"a","vector":{"term":["whale","node.js"],"word":["whales",""],"repeats":{"node%2Ejs":2}}}}]}}`
		damaged   = `{"hits":{"hits":[{"_source":{"id":"b","vector":{"term":"edited by hand"}}}]}}`
	)
	var log bytes.Buffer
	index, expect, record := scripted(t, &log)
	ctx, day := t.Context(), time.Date(1851, 10, 18, 0, 0, 0, 0, time.UTC)
	window := search.Window{From: day, To: day.AddDate(0, 0, 2)}

	expect("nominate", `{"hits":{"total":{"value":7},"hits":[{"fields":{"id":["a"]}}]}}`)
	record(index.Nominate(ctx, search.Nomination{Terms: []search.WeightedTerm{{Term: "node.js", Weight: 2}}, Divisor: search.ByLength, Limit: 1}))
	expect("vectors, of which a large one comes in a smaller page", vectorOfA, damaged)
	var vectors []*search.Vector
	err := index.Vectors(ctx, []string{"a", "b"}, func(v *search.Vector) error {
		vectors = append(vectors, v)
		return nil
	})
	record(vectors, err)
	expect("frequencies from a tenth of the corpus",
		`{"hits":{"total":{"value":500000}},"aggregations":{"sample":{"doc_count":50000,"terms":{"buckets":[{"key":"whale","doc_count":7}]}}}}`)
	record(index.Frequencies(ctx, []string{"rare", "whale"}))
	const (
		sizes      = `{"aggregations":{"0":{"doc_count":9},"1":{"doc_count":2}}}`
		candidates = `{"aggregations":{"0":{"doc_count":2,"terms":{"buckets":[{"key":"whale","doc_count":2},{"key":"gone","doc_count":2}]}}}}`
		inCorpus   = `{"aggregations":{"0":{"doc_count":9,"terms":{"buckets":[{"key":"whale","doc_count":3}]}}}}`
		members    = `{"aggregations":{"0":{"doc_count":2,"members":` + idHits + `}}}`
		examples   = `{"aggregations":{"0":{"doc_count":2,"terms":{"buckets":[{"key":"whale","doc_count":2,"first":` + idHits + `}]}}}}`
	)
	expect("a window against the rest", `{}`, sizes, candidates, `{}`, inCorpus, members, vectorOfA, examples, vectorOfA)
	record(index.Compare(ctx, search.Comparison{Group: search.Selection{Since: window.From, Until: window.To}}))
	expect("series", `{}`, `{"aggregations":{"0":{"doc_count":2,"terms":{"buckets":[{"key":"whale","doc_count":1}]}},"1":{"doc_count":0}}}`)
	record(index.Series(ctx, search.SeriesQuery{Window: window, Step: 24 * time.Hour, Terms: []string{"whale"}}))
	golden(t, "vector-reads.txt", log.Bytes())
}
