package quality_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/termflow/termflow/bench/quality/measure"
)

const mostThemes = 8

// withCommonTopic keeps the documents that have exactly one topic, if that is among their commonest.
func withCommonTopic(s *set) (documents []document, topics int) {
	documents = slices.DeleteFunc(slices.Clone(s.documents), func(d document) bool { return len(d.Topics) != 1 })
	sizes := map[string]int{}
	for _, d := range documents {
		sizes[d.Topics[0]]++
	}
	common := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	common = common[:min(mostThemes, len(common))]
	return slices.DeleteFunc(documents, func(d document) bool { return !slices.Contains(common, d.Topics[0]) }), len(common)
}

func hasThemes(s *set) bool {
	_, topics := withCommonTopic(s)
	return topics > 1
}

func measureThemes(b *testing.B, s *set) {
	b.Helper()
	documents, count := withCommonTopic(s)
	fmt.Printf("%s: %d documents with one of %d topics\n", s.name, len(documents), count)
	var texts, topics []string
	for _, d := range documents {
		texts, topics = append(texts, d.titledText()), append(topics, d.Topics[0])
	}
	f := figure{measure: fmt.Sprintf("NMI of %d themes", count), format: "%.3f"}
	for _, server := range serveOnEach(b, writeDocuments(b, documents), len(documents)) {
		f.ours = append(f.ours, measure.NMI(topics, server.themeOfEach(b, documents, count)))
	}
	beside := func(peer string, runs [][]int) {
		f.peer, f.theirs = peer, measure.Mean(len(runs), func(i int) float64 { return measure.NMI(topics, runs[i]) })
		record(s, f)
	}
	runs := askPython[struct{ Plain, Reduced [][]int }](b, "themes.py", texts, strconv.Itoa(count))
	beside("scikit-learn's k-means", runs.Plain)
	beside("the same after an SVD", runs.Reduced)
}

func (s server) themeOfEach(b *testing.B, documents []document, count int) []int {
	b.Helper()
	var answer struct {
		Themes []struct {
			Theme int
			IDs   []string
		}
	}
	must(b, s.ask(b.Context(), "themes", url.Values{"count": {strconv.Itoa(count)}, "documents": {"true"}}, &answer))
	themes := map[string]int{}
	for _, theme := range answer.Themes {
		for _, id := range theme.IDs {
			themes[id] = theme.Theme
		}
	}
	labels := make([]int, len(documents))
	for i, d := range documents {
		theme, listed := themes[s.idPrefix+d.ID]
		if !listed {
			b.Fatalf("the document %s is in no theme", d.ID)
		}
		labels[i] = theme
	}
	return labels
}
