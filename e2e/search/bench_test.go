package search_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/search"
)

// query is the nth search or similarity query of a benchmark.
type query func(index search.Index, n int) error

func queries(b *testing.B, c corpus) map[string]query {
	b.Helper()
	texts := []string{
		"memory", "scheduler", "page cache", "socket timeout", "interrupt handler", "unicode string encoding", "how to mount a filesystem",
		`"device tree"`, `"context manager"`, `"reference count" lock`,
	}
	return map[string]query{
		"search": func(index search.Index, n int) error {
			_, err := index.Search(b.Context(), search.Query{Text: texts[n%len(texts)]})
			return err
		},
		"similar": func(index search.Index, n int) error {
			_, err := index.Similar(b.Context(), c.keywords[n*37%len(c.keywords)].Keywords.ID, 0)
			return err
		},
	}
}

type latencies []time.Duration

func (l *latencies) time(run func()) {
	began := time.Now()
	run()
	*l = append(*l, time.Since(began))
}

// report returns the median.
func (l latencies) report(b *testing.B, name string) float64 {
	b.Helper()
	slices.Sort(l)
	median := l[len(l)/2].Seconds() * 1000
	b.ReportMetric(median, name+"p50-ms")
	b.ReportMetric(l[len(l)*99/100].Seconds()*1000, name+"p99-ms")
	b.ReportMetric(0, "ns/op")
	return median
}

// BenchmarkLatency sets each call beside two peers that go straight to the
// engine and parse nothing: all of the call's requests, and its one ranking
// query without the look-up of keywords.
func BenchmarkLatency(b *testing.B) {
	const distinct = 20
	c, prefix := readCorpus(b), stack.Prefix(b)
	index := open(b, optionsFor(stack.Servers(b).Elasticsearch), prefix)
	start(b, index)
	c.load(b, index)

	type request struct{ path, body string }
	var mu sync.Mutex
	var sent []request
	proxy := stack.NewProxy(b, stack.Servers(b).Elasticsearch)
	proxy.SetFilter(func(_ http.ResponseWriter, r *http.Request) bool {
		body, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		sent = append(sent, request{r.URL.RequestURI(), string(body)})
		return err == nil
	})
	overheard := open(b, optionsFor(proxy.URL), prefix)

	for name, ask := range queries(b, c) {
		var requests [distinct][]request
		for n := range distinct {
			must(b, ask(overheard, n))
			mu.Lock()
			requests[n], sent = sent, nil
			mu.Unlock()
		}
		b.Run(name, func(b *testing.B) {
			var ours, all, ranking latencies
			for n := 0; b.Loop(); n = (n + 1) % distinct {
				ours.time(func() { must(b, ask(index, n)) })
				all.time(func() {
					for _, r := range requests[n] {
						if strings.Contains(r.path, "_search") {
							ranking.time(func() { direct(b, http.MethodPost, r.path, r.body) })
						} else {
							direct(b, http.MethodPost, r.path, r.body)
						}
					}
				})
			}
			median := ours.report(b, "")
			b.ReportMetric(median/all.report(b, "all-"), "x-all")
			b.ReportMetric(median/ranking.report(b, "ranking-"), "x-ranking")
		})
	}
}

// BenchmarkLoad sets a load of both indices beside a bare bulk load of the
// same text into one field with the engine's English analyzer.
func BenchmarkLoad(b *testing.B) {
	c := readCorpus(b)
	var bodies []string
	for ops := range slices.Chunk(c.documents, 200) {
		var body strings.Builder
		for _, op := range ops {
			line, err := json.Marshal(map[string]string{"id": op.Document.ID, "text": op.Document.Text})
			must(b, err)
			fmt.Fprintf(&body, "{\"index\":{}}\n%s\n", line)
		}
		bodies = append(bodies, body.String())
	}
	var ours, bare latencies
	for b.Loop() {
		index, peer := open(b, optionsFor(stack.Servers(b).Elasticsearch), stack.Prefix(b)), "/"+stack.Prefix(b)
		start(b, index)
		direct(b, http.MethodPut, peer, `{"mappings":{"properties":{"id":{"type":"keyword"},"text":{"type":"text","analyzer":"english"}}}}`)
		ours.time(func() { c.load(b, index) })
		bare.time(func() {
			for four := range slices.Chunk(bodies, 4) {
				var senders sync.WaitGroup
				for _, body := range four {
					senders.Go(func() {
						if reply := direct(b, http.MethodPost, peer+"/_bulk", body); !strings.Contains(reply, `"errors":false`) {
							b.Errorf("%.300s", reply)
						}
					})
				}
				senders.Wait()
			}
			direct(b, http.MethodPost, peer+"/_refresh", "")
		})
	}
	b.ReportMetric(ours.report(b, "")/bare.report(b, "bare-"), "x-bare")
}

func BenchmarkEmbedded(b *testing.B) {
	c := readCorpus(b)
	b.Run("load", func(b *testing.B) {
		b.SetBytes(c.bytes)
		b.ReportAllocs()
		for b.Loop() {
			index := openEmbedded(b, b.TempDir())
			start(b, index)
			c.load(b, index)
			must(b, index.Close())
		}
	})
	dir := b.TempDir()
	loaded := openEmbedded(b, dir)
	start(b, loaded)
	c.load(b, loaded)
	must(b, loaded.Close())
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			index := openEmbedded(b, dir)
			must(b, index.Refresh(b.Context(), 1))
			must(b, index.Close())
		}
	})
	index := openEmbedded(b, dir)
	for name, ask := range queries(b, c) {
		b.Run(name, func(b *testing.B) {
			var ours latencies
			for n := 0; b.Loop(); n++ {
				ours.time(func() { must(b, ask(index, n)) })
			}
			ours.report(b, "")
		})
	}
}
