package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/bench/jsonhttp"
	"github.com/termflow/termflow/e2e/stack"
)

// bareIndex has the JSON of an index's analyzers and of its text fields, of which "text" is sent.
type bareIndex struct{ analysis, fields string }

const bareDefinition = `{
  "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1, "translog.durability": "request", "analysis": %s},
  "mappings": {"properties": {"id": {"type": "keyword"}, %s}}
}`

var (
	// stemmedOnly answers phrases with their stop words, and highlights in a text of any length.
	stemmedOnly = bareIndex{
		`{"analyzer": {"stemmed": {"tokenizer": "standard", "filter": ["lowercase", "snowball"]}}}`,
		`"text": {"type": "text", "analyzer": "stemmed", "index_options": "offsets"}`,
	}
	stockEnglish = bareIndex{`{}`, `"text": {"type": "text", "analyzer": "english"}`}
)

// textFieldsOf copies the two fields that an English text goes to in termflow's index, with their analyzers.
func textFieldsOf(b *testing.B, alias string) (same bareIndex) {
	b.Helper()
	var reply map[string]struct {
		Settings struct {
			Index struct{ Analysis json.RawMessage }
		}
		Mappings struct {
			Properties struct {
				Text struct {
					Properties struct{ En json.RawMessage }
				}
				Spellings json.RawMessage
			}
		}
	}
	must(b, jsonhttp.Call(b.Context(), http.MethodGet, alias, nil, &reply))
	for _, index := range reply {
		fields := index.Mappings.Properties
		same = bareIndex{string(index.Settings.Index.Analysis), fmt.Sprintf(`"text": %s, "spellings": %s`, fields.Text.Properties.En, fields.Spellings)}
	}
	return same
}

// loadBare measures from the first bulk request until the texts are searchable.
func loadBare(b *testing.B, texts []string, peer bareIndex, loads *engineLoads) {
	b.Helper()
	index, bodies := stack.Servers(b).Elasticsearch+"/"+stack.Prefix(b), bulkBodies(b, texts)
	must(b, jsonhttp.Call(b.Context(), http.MethodPut, index, fmt.Appendf(nil, bareDefinition, peer.analysis, peer.fields), new(struct{})))

	loads.measure(b, index, func() {
		senders, ctx := errgroup.WithContext(b.Context())
		senders.SetLimit(2 * runtime.NumCPU())
		for _, body := range bodies {
			senders.Go(func() error {
				return jsonhttp.Call(ctx, http.MethodPost, index+"/_bulk?filter_path=errors", body, new(struct{}))
			})
		}
		must(b, senders.Wait())
	})
	checkCount(b, index, len(texts))
}

func bulkBodies(b *testing.B, texts []string) [][]byte {
	b.Helper()
	const bulkBytes = 2 << 20
	bodies := [][]byte{nil}
	for i, text := range texts {
		if len(bodies[len(bodies)-1]) > bulkBytes {
			bodies = append(bodies, nil)
		}
		line, err := json.Marshal(map[string]string{"id": documentID(i), "text": text})
		must(b, err)
		bodies[len(bodies)-1] = fmt.Appendf(bodies[len(bodies)-1], "{\"index\":{}}\n%s\n", line)
	}
	return bodies
}
