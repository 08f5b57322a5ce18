package quality_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/bench/jsonhttp"
	"github.com/termflow/termflow/e2e/stack"
)

// plainIndex has one shard, so that all documents are scored with the same frequencies.
const plainIndex = `{
  "settings": {"number_of_shards": 1, "number_of_replicas": 0},
  "mappings": {"properties": {"text": {"type": "text", "analyzer": "english"}}}
}`

// plainBM25 ranks the documents for each query with nothing but the engine.
func plainBM25(b *testing.B, s *set) [][]string {
	b.Helper()
	index := loadPlainIndex(b, s.documents)
	rankings := make([][]string, len(s.queries))
	for i, q := range s.queries {
		var reply struct {
			Hits struct {
				Hits []struct {
					ID string `json:"_id"`
				}
			}
		}
		request := fmt.Appendf(nil, `{"size": %d, "_source": false, "query": {"match": {"text": %s}}}`, mapDepth, marshal(b, q.Text))
		must(b, jsonhttp.Call(b.Context(), http.MethodPost, index+"/_search", request, &reply))
		for _, hit := range reply.Hits.Hits {
			rankings[i] = append(rankings[i], hit.ID)
		}
	}
	return rankings
}

func loadPlainIndex(b *testing.B, documents []document) (index string) {
	b.Helper()
	const perRequest = 1000
	index = stack.Servers(b).Elasticsearch + "/" + stack.Prefix(b)
	must(b, jsonhttp.Call(b.Context(), http.MethodPut, index, []byte(plainIndex), new(struct{})))
	for some := range slices.Chunk(documents, perRequest) {
		var body []byte
		for _, d := range some {
			body = fmt.Appendf(body, "{\"index\": {\"_id\": %s}}\n{\"text\": %s}\n", marshal(b, d.ID), marshal(b, d.titledText()))
		}
		var reply struct{ Errors bool }
		must(b, jsonhttp.Call(b.Context(), http.MethodPost, index+"/_bulk?refresh=true", body, &reply))
		if reply.Errors {
			b.Fatalf("the engine refused one of the documents from %s on", some[0].ID)
		}
	}
	return index
}

// titledText has the title once, as termflow does, though some sets repeat it in the text.
func (d document) titledText() string {
	if strings.HasPrefix(d.Text, d.Title) {
		return d.Text
	}
	return d.Title + "\n\n" + d.Text
}
