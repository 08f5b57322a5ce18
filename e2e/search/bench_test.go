package search_test

import (
	"slices"
	"testing"
	"time"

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
			_, err := index.Search(b.Context(), search.Query{Selection: search.Selection{Text: texts[n%len(texts)]}})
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

func (l latencies) report(b *testing.B) {
	b.Helper()
	slices.Sort(l)
	b.ReportMetric(l[len(l)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(l[len(l)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkEmbedded measures the embedded index. Package e2e/web measures the API on OpenSearch.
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
			ours.report(b)
		})
	}
}
