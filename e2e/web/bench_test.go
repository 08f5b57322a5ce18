package web_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/search"
)

type latencies []time.Duration

func (l *latencies) time(work func()) {
	began := time.Now()
	work()
	*l = append(*l, time.Since(began))
}

func (l latencies) report(b *testing.B, name string) (median float64) {
	b.Helper()
	slices.Sort(l)
	median = l[len(l)/2].Seconds() * 1000
	b.ReportMetric(median, name+"p50-ms")
	b.ReportMetric(l[len(l)*99/100].Seconds()*1000, name+"p99-ms")
	return median
}

func succeed(b *testing.B, method, address, body string) []byte {
	b.Helper()
	response, text := fetch(b, method, address, body)
	if response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %d %.300s", address, response.StatusCode, text)
	}
	return text
}

// BenchmarkAPI times requests to `termflow serve` on the benchmark corpus, in
// turn with the requests that each one causes, sent straight to the engine.
func BenchmarkAPI(b *testing.B) {
	folder, err := stack.Corpus(b.Context())
	must(b, err)
	engine := stack.Servers(b).Elasticsearch
	corpus := []string{"--data", b.TempDir(), "--prefix", stack.Prefix(b), "--elasticsearch"}
	load(b, append(corpus, engine, folder)...)

	type request struct{ method, path, body string }
	var mu sync.Mutex
	var overheard []request
	proxy := stack.NewProxy(b, engine)
	proxy.SetFilter(func(_ http.ResponseWriter, r *http.Request) bool {
		body, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		overheard = append(overheard, request{r.Method, r.URL.RequestURI(), string(body)})
		return err == nil
	})
	api := listen(b, slices.Concat([]string{"serve"}, corpus, []string{engine})...) + "/api/v1/"
	watched := listen(b, slices.Concat([]string{"serve"}, corpus, []string{proxy.URL})...) + "/api/v1/"

	routes := map[string][]string{}
	for query := range strings.SplitSeq(`memory|page cache|"grace period"|socket timeout|device tree binding|unicode|lock|import module`, "|") {
		route := "search?q=" + url.QueryEscape(query)
		var results search.Results
		must(b, json.Unmarshal(succeed(b, http.MethodGet, api+route, ""), &results))
		routes["search"] = append(routes["search"], route)
		routes["similar"] = append(routes["similar"], "similar?id="+url.QueryEscape(results.Hits[0].ID))
	}
	for name, routes := range routes {
		requests := make([][]request, len(routes))
		for i, route := range routes {
			succeed(b, http.MethodGet, watched+route, "")
			mu.Lock()
			requests[i], overheard = overheard, nil
			mu.Unlock()
		}
		b.Run(name, func(b *testing.B) {
			var ours, direct latencies
			for i := 0; b.Loop(); i = (i + 1) % len(routes) {
				ours.time(func() { succeed(b, http.MethodGet, api+routes[i], "") })
				direct.time(func() {
					for _, r := range requests[i] {
						succeed(b, r.method, engine+r.path, r.body)
					}
				})
			}
			median := ours.report(b, "")
			b.ReportMetric(median/direct.report(b, "engine-"), "x-engine")
		})
	}
}
