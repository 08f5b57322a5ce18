package quality_test

import (
	"context"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/termflow/termflow/bench/quality/measure"
	"github.com/termflow/termflow/internal/platform/parallel"
)

const nearest = 5

func hasTopics(s *set) bool { return len(withTopics(s)) > 0 }

// withTopics leaves out the documents of which nobody can say whether they are similar.
func withTopics(s *set) []document {
	return slices.DeleteFunc(slices.Clone(s.documents), func(d document) bool { return len(d.Topics) == 0 })
}

func measureSimilar(b *testing.B, s *set) {
	b.Helper()
	documents, topics := withTopics(s), map[string][]string{}
	fmt.Printf("%s: %d documents with topics\n", s.name, len(documents))
	var texts []string
	for _, d := range documents {
		topics[d.ID] = d.Topics
		texts = append(texts, d.titledText())
	}
	percent := func(neighborsOf func(i int) []string) float64 {
		return 100 * measure.Mean(len(documents), func(i int) float64 {
			return measure.SharedTopic(documents[i].ID, neighborsOf(i), topics, nearest)
		})
	}

	places := askPython[[][]int](b, "nearest.py", texts, strconv.Itoa(nearest))
	f := figure{measure: "Five nearest that share a topic", format: "%.1f%%", peer: "scikit-learn's cosine"}
	f.theirs = percent(func(i int) (ids []string) {
		for _, place := range places[i] {
			ids = append(ids, documents[place].ID)
		}
		return ids
	})
	for _, server := range serveOnEach(b, writeDocuments(b, documents), len(documents)) {
		neighbors := server.nearestOfEach(b, documents)
		f.ours = append(f.ours, percent(func(i int) []string { return neighbors[i] }))
	}
	record(s, f)
}

func (s server) nearestOfEach(b *testing.B, documents []document) [][]string {
	b.Helper()
	neighbors := make([][]string, len(documents))
	must(b, parallel.Each(b.Context(), len(documents), 2*runtime.NumCPU(), func(ctx context.Context, i int) (err error) {
		neighbors[i], err = s.ranking(ctx, "similar", url.Values{"id": {s.idPrefix + documents[i].ID}, "limit": {strconv.Itoa(nearest)}})
		return err
	}))
	return neighbors
}
