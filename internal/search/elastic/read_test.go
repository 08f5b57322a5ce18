package elastic

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
)

// Replies in the server's form, about the document a.
const (
	keywordsOfA = `{"id":"a","title":"A","language":"en","time":"1851-10-18T00:00:00Z","metadata":{"n":1.0},"metadata_json":"{\"n\":1.00}","n":2,
		"keywords":[{"term":"whale","word":"whales","count":3,"df":2,"score":2}],"phrases":[{"term":"white whale","score":1}]}`
	textOfA = `{"id":"a","title":"A","language":"en","revision":"etag","size":17,"text":{"en":["The white ","whales."]}}`

	idHits   = `{"hits":{"total":{"value":1},"hits":[{"_score":1.5,"fields":{"id":["a"],"size":[17]}}]}}`
	textHit  = `{"_index":"termflow-documents-1","_id":"ENTRY","_version":7,"_source":` + textOfA + `,"highlight":{"text.en":["The white whales."]}}`
	textHits = `{"_scroll_id":"s","hits":{"total":{"value":1},"hits":[` + textHit + `]}}`

	inEnglish = `"languages":{"buckets":[{"key":"en","doc_count":1}]}`
	schema    = `{"aggregations":{` + inEnglish + `,"names":{"buckets":[{"key":"n","doc_count":1}]},"current":{"doc_count":1}}}`
	counted   = `{"aggregations":{"each":{"buckets":[{` + inEnglish + `},{` + inEnglish + `}]}}}`
)

func tallied(value string) string {
	return `{"aggregations":{"0":{"buckets":[{"key":"` + value + `","doc_count":1,"first":` + idHits + `}]}}}`
}

func fetched(sources ...string) string {
	return `{"docs":[{"_id":"ENTRY","_source":` + strings.Join(sources, `},{"_id":"ENTRY","_source":`) + `}]}`
}

// scripted returns an index whose server gives the replies that expect was last given.
// The log gets each request, and each result that is passed to record.
func scripted(t *testing.T, log io.Writer) (index *Index, expect func(name string, replies ...string), record func(any, error)) {
	t.Helper()
	replies := make(chan string, 10)
	index = served(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead { // a probe
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(log, "%s\n", bytes.TrimSpace(fmt.Appendf(nil, "%s %s %s", r.Method, r.URL.RequestURI(), body)))
		select {
		case reply := <-replies:
			_, _ = w.Write(bytes.ReplaceAll([]byte(reply), []byte("ENTRY"), []byte(entryID("a"))))
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	expect = func(name string, list ...string) {
		fmt.Fprintf(log, "# %s\n", name)
		for _, reply := range list {
			replies <- reply
		}
	}
	record = func(result any, err error) {
		t.Helper()
		must(t, errors.Join(err, json.NewEncoder(log).Encode(result)))
	}
	return index, expect, record
}

// TestReads pins what each read asks of the server and makes of the replies.
func TestReads(t *testing.T) {
	var log bytes.Buffer
	index, expect, record := scripted(t, &log)
	ctx := t.Context()

	expect("search", schema, counted, idHits, idHits, fetched(textOfA, keywordsOfA))
	record(index.Search(ctx, search.Query{Selection: search.Selection{
		Text: `the "white whale" -title:sea*`, Language: "en", Sources: []string{"a"}, Keywords: []string{"whale"},
	}}))
	index.lastSchema.Store(nil) // so that the requests come in a set order
	expect("browse with facets", schema, idHits, fetched(keywordsOfA), tallied("whale"), fetched(keywordsOfA), counted, tallied("metadata.n=1.00"), fetched(keywordsOfA))
	record(index.Search(ctx, search.Query{
		Selection: search.Selection{Metadata: []search.Field{{Name: "n", Value: "1.00"}}}, Sort: search.ByTime, Offset: 3, Facets: 5, FacetFields: []string{"n"},
	}))
	expect("get", `{"hits":{"hits":[`+textHit+`,{"_index":"termflow-keywords-1","_source":`+keywordsOfA+`}]}}`)
	record(index.Get(ctx, "a"))
	expect("counts", `{"aggregations":{"indices":{"buckets":[
		{"key":"termflow-documents-1","doc_count":3,"languages":{"buckets":[{"key":"en","doc_count":3}]},"earliest":{"value":-1.0E3},"latest":{"value":0.0}},
		{"key":"termflow-keywords-1","doc_count":2,"languages":{"buckets":[]},"earliest":{"value":null},"latest":{"value":null}}]}}}`)
	record(index.Counts(ctx))
	expect("scan", `{}`, textHits, `{"_scroll_id":"s"}`, `{}`, `{}`)
	var entries []search.Entry
	err := index.Scan(ctx, 1, search.KindDocuments, func(entry search.Entry) error {
		entries = append(entries, entry)
		return nil
	})
	record(entries, err)
	golden(t, "reads.txt", log.Bytes())
}
