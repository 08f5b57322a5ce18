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
	expect("vectors, of which a large one comes alone", vectorOfA, damaged)
	var vectors []*search.Vector
	err := index.Vectors(ctx, []string{"a", "b"}, func(v *search.Vector) error {
		vectors = append(vectors, v)
		return nil
	})
	record(vectors, err)
	expect("frequencies from a tenth of the corpus",
		`{"hits":{"total":{"value":500000}},"aggregations":{"sample":{"doc_count":50000,"terms":{"buckets":[{"key":"whale","doc_count":7}]}}}}`)
	record(index.Frequencies(ctx, []string{"rare", "whale"}))
	expect("trending", `{"hits":{"total":{"value":2}}}`,
		`{"aggregations":{"sample":{"doc_count":2,"terms":{"doc_count":2,"bg_count":9,"buckets":[{"key":"whale","doc_count":2},{"key":"gone","doc_count":2}]}}}}`,
		`{"hits":{"total":{"value":9}},"aggregations":{"window":{"doc_count":2},"terms":{"buckets":[
			{"doc_count":3,"window":{"doc_count":2,"shortest":`+idHits+`}},{"doc_count":4,"window":{"doc_count":2,"shortest":`+idHits+`}}]}}}`,
		vectorOfA)
	record(index.Trending(ctx, search.TrendQuery{Window: window}))
	expect("series", `{"aggregations":{"steps":{"buckets":[
		{"key":"one","doc_count":2,"terms":{"buckets":[{"doc_count":1}]}},{"key":"two","doc_count":0,"terms":{"buckets":[{"doc_count":0}]}}]}}}`)
	record(index.Series(ctx, search.SeriesQuery{Window: window, Step: 24 * time.Hour, Terms: []string{"whale"}}))
	golden(t, "vector-reads.txt", log.Bytes())
}
