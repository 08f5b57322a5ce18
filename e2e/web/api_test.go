package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

// client holds every answer to the description that the server itself gives.
type client struct {
	t           *testing.T
	root        string
	description *openapi3.T
	succeeded   map[*openapi3.Operation]bool
}

func newClient(t *testing.T, root string) *client {
	t.Helper()
	_, text := fetch(t, http.MethodGet, root+"/api/v1/openapi.json", "")
	description, err := openapi3.NewLoader().LoadFromData(text)
	must(t, err)
	must(t, description.Validate(t.Context()))
	for _, schema := range description.Components.Schemas {
		forbidOtherFields(schema.Value)
	}
	return &client{t, root, description, map[*openapi3.Operation]bool{}}
}

// forbidOtherFields makes a field that is not described an error. The published
// description allows them, for the sake of later releases.
func forbidOtherFields(schema *openapi3.Schema) {
	if schema.AdditionalProperties.Has != nil {
		return // it has been seen, and may hold itself
	}
	if len(schema.Properties) > 0 {
		schema.WithoutAdditionalProperties()
	}
	for _, property := range schema.Properties {
		forbidOtherFields(property.Value)
	}
	if schema.Items != nil {
		forbidOtherFields(schema.Items.Value)
	}
}

type head struct {
	StatusCode int
	Header     http.Header
}

func fetch(tb testing.TB, method, address, body string) (head, []byte) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, address, strings.NewReader(body))
	must(tb, err)
	request.Header.Set("Content-Type", "application/json") // for OpenSearch
	response, err := http.DefaultClient.Do(request)
	must(tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(tb, err)
	return head{response.StatusCode, response.Header}, text
}

func (c *client) call(method, target, body string) (int, []byte) {
	c.t.Helper()
	response, text := fetch(c.t, method, c.root+target, body)
	path, _, _ := strings.Cut(target, "?")
	operation := c.description.Paths.Value(path).GetOperation(method)
	described := operation.Responses.Status(response.StatusCode)
	if described == nil || response.StatusCode == http.StatusInternalServerError {
		c.t.Fatalf("%.200s answers %d: %s", target, response.StatusCode, text)
	}
	contentType := response.Header.Get("Content-Type")
	content := described.Value.Content.Get(contentType)
	if content == nil {
		c.t.Fatalf("%s answers with %s, which is not described", target, contentType)
	}
	var value any = string(text)
	if contentType == "application/json" {
		must(c.t, json.Unmarshal(text, &value))
	}
	if err := content.Schema.Value.VisitJSON(value, openapi3.EnableFormatValidation()); err != nil {
		c.t.Errorf("%.200s departs from its description: %.600v", target, err)
	}
	c.succeeded[operation] = c.succeeded[operation] || response.StatusCode == http.StatusOK
	return response.StatusCode, text
}

func (c *client) expect(status int, target string) []byte {
	c.t.Helper()
	got, text := c.call(http.MethodGet, target, "")
	if got != status {
		c.t.Fatalf("%s answers %d, want %d: %s", target, got, status, text)
	}
	return text
}

func ask[T any](c *client, route string) (answer T) {
	c.t.Helper()
	must(c.t, json.Unmarshal(c.expect(http.StatusOK, "/api/v1/"+route), &answer))
	return answer
}

func (c *client) awaitReady() {
	c.t.Helper()
	eventually(c.t, "readiness", func() bool {
		status, _ := c.call(http.MethodGet, "/readyz", "")
		return status == http.StatusOK
	})
}

func largeFolder(t *testing.T) string {
	t.Helper()
	folder := seaFolder(t)
	filler := strings.Repeat("Nothing of note happened on the plain that day. ", 110_000)
	write(t, folder, "large.txt", filler+"At last a narwhal surfaced.", 10)
	return folder
}

func TestAPIOnTheEmbeddedIndex(t *testing.T) {
	folder, data := largeFolder(t), []string{"--data", filepath.Join(t.TempDir(), "data")}
	load(t, append(data, folder, "--phrases")...)
	c := newClient(t, listen(t, append([]string{"serve"}, data...)...))
	checkAPI(t, c, folder)
	checkPushes(t, c, append(data, folder, "--phrases"))
}

func TestAPIOnACluster(t *testing.T) {
	folder, cluster := largeFolder(t), clusterFlags(t)
	c := newClient(t, listen(t, slices.Concat([]string{"serve", "--data", t.TempDir()}, cluster)...))
	// A deployment starts the server and the services together.
	c.expect(http.StatusServiceUnavailable, "/readyz")
	for route, code := range map[string]string{"status": "no_corpus", "term?word=whale": "no_corpus", "search?q=whale": "no_index"} {
		if text := c.expect(http.StatusServiceUnavailable, "/api/v1/"+route); !strings.Contains(string(text), code) {
			t.Errorf("%s before there is a corpus: %s", route, text)
		}
	}
	run := slices.Concat([]string{folder, "--data", t.TempDir(), "--partitions", "2", "--phrases"}, cluster)
	load(t, run...)
	checkAPI(t, c, folder)

	load(t, append(run, "--language", "none")...)
	if term := ask[query.Term](c, "term?word=whales"); term.Term != "whales" || term.DF != 1 || len(term.Hits) != 1 {
		t.Errorf("after a rebuild without stemming: %+v", term)
	}

	// A search needs the index alone.
	out, err := stack.Command(t, "termflow", append([]string{"search", "harpoons"}, cluster[2:6]...)...).Output()
	if err != nil || !strings.Contains(string(out), "ships.txt") {
		t.Errorf("search without --brokers: %s, %v", out, err)
	}
	checkPushes(t, c, append(run, "--language", "none"))
}

func checkAPI(t *testing.T, c *client, folder string) {
	t.Helper()
	c.awaitReady()
	c.expect(http.StatusOK, "/healthz")
	checkDocuments(t, c, folder)
	checkSelections(t, c, folder)
	checkPieces(t, c, folder)
	checkCorpus(t, c)
	checkOddRequests(t, c, folder)
}

// checkPushes moves the client to a server that writes, and then misses any operation that it has not tried.
func checkPushes(t *testing.T, c *client, run []string) {
	t.Helper()
	const note = "/api/v1/document?wait=true&id=note"
	expect := func(status int, text, method, target, body string) {
		t.Helper()
		if got, answer := c.call(method, target, body); got != status || !strings.Contains(string(answer), text) {
			t.Errorf("%s %s answers %d %s, want %d with %s", method, target, got, answer, status, text)
		}
	}
	expect(http.StatusMethodNotAllowed, "--allow-write", http.MethodPut, note, "A kraken.")
	c.root = listen(t, append([]string{"run", "--watch", "--allow-write", "--search-log"}, run...)...)
	expect(http.StatusOK, `"word":"kraken"`, http.MethodPut, note, `{"saw": "A kraken."}`)
	expect(http.StatusOK, `"word":"mermaid"`, http.MethodPost, "/api/v1/documents?wait=true", `{"id":"tale","text":"A mermaid."}`)
	expect(http.StatusOK, `"total":2`, http.MethodGet, "/api/v1/search?q=kraken+OR+mermaid", "")
	expect(http.StatusOK, `"deleted":true`, http.MethodDelete, note, "")
	expect(http.StatusOK, `"total":0`, http.MethodGet, "/api/v1/search?q=kraken", "")
	expect(http.StatusConflict, "source_document", http.MethodDelete, "/api/v1/document?id=s3://bucket/key", "")
	checkSearches(t, c)
	for path, item := range c.description.Paths.Map() {
		for method, operation := range item.Operations() {
			if !c.succeeded[operation] {
				t.Errorf("%s %s is described but was never answered", method, path)
			}
		}
	}
}

// checkSearches needs a server with --search-log.
func checkSearches(t *testing.T, c *client) {
	t.Helper()
	c.expect(http.StatusOK, "/api/v1/search?tab=1&q=mermade")
	found := ask[map[string]any](c, "search?tab=1&q=mermaid")
	c.call(http.MethodPost, fmt.Sprint("/api/v1/opening?rank=1&search=", found["search_id"]), "")
	eventually(t, "the opening in the report", func() bool {
		_, answer := c.call(http.MethodGet, "/api/v1/searches?since=1h", "")
		return strings.Contains(string(answer), `{"query":"mermade","searches":1,"clicked":0,"empty":1,"next":[{"query":"mermaid","searches":1,"clicked":1}]}`)
	})
}

func checkDocuments(t *testing.T, c *client, folder string) {
	t.Helper()
	large := ask[search.Results](c, "search?q=narwhals")
	if large.Total != 1 || len(large.Hits[0].Snippets) == 0 || !slices.Contains(large.Hits[0].Snippets[0], search.Segment{Text: "narwhal", Match: true}) {
		t.Errorf("the end of a 5 MB text is not highlighted: %+v", large)
	}
	if got := ask[search.Detail](c, "document?id="+url.QueryEscape(large.Hits[0].ID)); got.Size < 5e6 {
		t.Errorf("the large document has %d bytes", got.Size)
	}
	narrowed := ask[search.Results](c, "search?q=whale&keyword=harpoon&language=en&facets=5&source="+url.QueryEscape("file://"+folder))
	if narrowed.Total != 1 || len(narrowed.Facets) != 5 {
		t.Errorf("a filtered search: %+v", narrowed)
	}
	whales := "id=" + url.QueryEscape(filepath.Join(folder, "whales.txt"))
	if got := ask[query.Explanation](c, "keywords?top=1&"+whales); got.Keywords[0].Term != "whale" || got.N != 5 || len(got.Phrases) != 1 {
		t.Errorf("keywords: %+v", got)
	}
	if got := c.expect(http.StatusOK, "/api/v1/original?"+whales); !strings.HasPrefix(string(got), "The white whale rose.") {
		t.Errorf("original: %s", got)
	}
	if got := ask[query.Neighbors](c, "similar?"+whales); len(got.Hits) != 1 || got.Hits[0].Title != "ships.txt" {
		t.Errorf("similar: %+v", got)
	}
	if _, text := c.call(http.MethodPost, "/api/v1/keywords?top=1", "A kraken ate the whale."); !strings.Contains(string(text), `"df":0,"n":5`) {
		t.Errorf("a pasted text: %s", text)
	}
}

func checkCorpus(t *testing.T, c *client) {
	t.Helper()
	if got := ask[query.Term](c, "term?word=Whales"); got.DF != 2 || got.Total != 2 {
		t.Errorf("term: %+v", got)
	}
	if got := ask[query.Term](c, "term?word=white+whales"); got.Term != "white whale" || got.DF != 1 {
		t.Errorf("a phrase: %+v", got)
	}
	trending := ask[query.Trending](c, "trending?series=true")
	if len(trending.Terms) != 1 || trending.Terms[0].Word != "volcano" || len(trending.Series) != 3 || trending.Series[2].Counts[0] != 2 {
		t.Errorf("trending: %+v", trending)
	}
	if got := ask[search.Contrast](c, "distinctive?q=volcano"); got.Corpus != 5 || got.Groups[0].Terms[0].Word != "volcano" {
		t.Errorf("distinctive: %+v", got)
	}
	if got := ask[search.Contrast](c, "spikes?through=2999"); len(got.Groups) != 0 || !strings.Contains(got.Notes[0], "chance") {
		t.Errorf("spikes among five documents: %+v", got)
	}
	if got := ask[search.Timeline](c, "timeline?term=volcano"); got.Undated != 0 || len(got.Buckets) == 0 {
		t.Errorf("timeline: %+v", got)
	}
	if got := ask[query.Themes](c, "themes?count=2&documents=true"); got.Documents != 5 || len(got.Themes) != 2 {
		t.Errorf("themes: %+v", got)
	}
	if got := ask[query.Duplicates](c, "duplicates"); got.Documents != 5 || got.Total != 0 {
		t.Errorf("duplicates: %+v", got)
	}
	if got := ask[search.Counts](c, "counts"); got.Documents != 5 {
		t.Errorf("counts: %+v", got)
	}
	if got := ask[query.SkippedPage](c, "skipped"); int64(got.Total) != ask[query.Overview](c, "status").Skipped {
		t.Errorf("skipped: %+v", got)
	}
	status := ask[query.Overview](c, "status")
	if !status.Settled || status.Documents != 5 || status.OffloadedBytes < 5e6 || len(status.Failures) != 1 {
		t.Fatalf("status: %+v", status)
	}
	if got := ask[query.FailuresPage](c, "failures"); got.Total != status.Failed || !slices.Equal(got.Failures, status.Failures) {
		t.Errorf("failures: %+v", got)
	}
	if got := ask[query.State](c, "state?id="+url.QueryEscape(status.Failures[0].ID)); got.State != query.StateFailed || got.Stage != "loader" {
		t.Errorf("state: %+v", got)
	}
	if got := ask[map[string][]string](c, "languages"); !slices.Contains(got["languages"], "de") {
		t.Errorf("languages: %+v", got)
	}
}

func checkOddRequests(t *testing.T, c *client, folder string) {
	t.Helper()
	for query, total := range map[string]int64{
		"": 5, "  ": 5, `"white whale`: 1, `whale"`: 2, `"" whale`: 2, "whale AND": 2, "-whale": 3, "+whale~": 2, "whale*": 2,
		"(whale": 2, "whale\x00": 2, "of": 1, "under": 1, "title:whale": 1, "/wh.*/": 0, "<b>": 0, "鯨": 0,
	} {
		if got := ask[search.Results](c, "search?q="+url.QueryEscape(query)); got.Total != total {
			t.Errorf("%q finds %d, want %d", query, got.Total, total)
		}
	}
	odd := []string{
		"", " ", `"`, `\`, "*", "&&", "{}", "%", "\x00", "\xff", "🐋", "-1", "1e99", "99999999999999999999", "0001-01-01", "9999-12-31", "290d",
		"a=", "../..", "file://", "s3://", "#row=", "to be or not", "a OR", "OR OR", "-", `-"`, "title:", `type:"`, ":", "-a*", "*a", "a:b:c", "9999", "time", "metadata.",
		strings.Repeat("whale ", 100), strings.Repeat("x", 1500), strings.Repeat("x", 40_000),
	}
	text := "text?id=" + url.QueryEscape(filepath.Join(folder, "whales.txt")) + "&"
	for parameter := range strings.FieldsSeq(`search?q search?language search?source search?metadata search?keyword search?offset
		search?limit search?facets search?match search?match=best&q search?sort search?type search?since search?until
		search?until=9999&since search?facets=5,time,folder&sort=time&q text?id ` + text + `q ` + text + `match=best&q
		` + text + `page ` + text + `from ` + text + `size document?id original?id keywords?id similar?id term?word term?term term?word=ship&language
		trending?series=true&since trending?series=true&until trending?series=true&window
		trending?series=true&through trending?series=true&q distinctive?q distinctive?by distinctive?source spikes?q spikes?since spikes?limit themes?q themes?count
		search?term search?mark search?theme search?theme=whale%3Fq%3D&q timeline?q timeline?since timeline?term
		skipped?offset skipped?limit failures?offset failures?limit state?id searches?since searches?through searches?limit`) {
		for _, value := range odd {
			status, answer := c.call(http.MethodGet, "/api/v1/"+parameter+"="+url.QueryEscape(value), "")
			if status >= http.StatusInternalServerError {
				t.Errorf("%s=%.40q answers %d: %.300s", parameter, value, status, answer)
			}
		}
	}
}
