package quality_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"github.com/termflow/termflow/bench/jsonhttp"
	"github.com/termflow/termflow/bench/quality/measure"
)

const (
	mapDepth  = 100
	ndcgDepth = 10
)

func hasQueries(s *set) bool { return len(s.queries) > 0 }

// searchMeasures each take a ranking for every query.
var searchMeasures = []struct {
	name, format string
	of           func(queries []query, rankings [][]string) float64
}{
	{"MAP", "%.3f", meanOf(measure.AveragePrecision, mapDepth)},
	{"nDCG@10", "%.3f", meanOf(measure.NDCG, ndcgDepth)},
	{"Empty answers", "%.0f", countEmpty},
}

func meanOf(score func(ranking, relevant []string, depth int) float64, depth int) func([]query, [][]string) float64 {
	return func(queries []query, rankings [][]string) float64 {
		return measure.Mean(len(queries), func(i int) float64 { return score(rankings[i], queries[i].Relevant, depth) })
	}
}

func countEmpty(_ []query, rankings [][]string) (count float64) {
	for _, ranking := range rankings {
		if len(ranking) == 0 {
			count++
		}
	}
	return count
}

func measureSearch(b *testing.B, s *set) {
	b.Helper()
	fmt.Printf("%s: %d documents, %d queries\n", s.name, len(s.documents), len(s.queries))
	theirs := plainBM25(b, s)
	servers := serveOnEach(b, writeDocuments(b, s.documents), len(s.documents))
	for _, match := range []string{"best", "all"} {
		var ours [][][]string
		for _, server := range servers {
			ours = append(ours, server.searchEach(b, s.queries, match))
		}
		for _, m := range searchMeasures {
			f := figure{measure: fmt.Sprintf("%s of `%s`", m.name, match), format: m.format, peer: "plain BM25", theirs: m.of(s.queries, theirs)}
			for _, rankings := range ours {
				f.ours = append(f.ours, m.of(s.queries, rankings))
			}
			record(s, f)
		}
	}
}

// searchEach sends the queries as they are. One that is refused, as for its length,
// leaves a user without hits too, so it is named and counts as an empty answer.
func (s server) searchEach(b *testing.B, queries []query, match string) [][]string {
	b.Helper()
	rankings := make([][]string, len(queries))
	var refusals []error
	for i, q := range queries {
		ranking, err := s.ranking(b.Context(), "search", url.Values{"q": {q.Text}, "match": {match}, "limit": {strconv.Itoa(mapDepth)}})
		rankings[i] = ranking
		if status, ok := errors.AsType[*jsonhttp.StatusError](err); ok && status.Code == http.StatusBadRequest {
			refusals = append(refusals, fmt.Errorf("query %s: %w", q.ID, status))
			continue
		}
		must(b, err)
	}
	if len(refusals) == len(queries) {
		b.Fatalf("`%s` refuses every query, such as %v", match, refusals[0])
	}
	if len(refusals) > 0 {
		fmt.Printf("`%s` refuses %d queries, such as %v\n", match, len(refusals), refusals[0])
	}
	return rankings
}

func marshal(tb testing.TB, value any) []byte {
	tb.Helper()
	encoded, err := json.Marshal(value)
	must(tb, err)
	return encoded
}
