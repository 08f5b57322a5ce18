package search_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/remote"
)

func writeTexts(tb testing.TB, index search.Index, version int64, texts map[string]string) {
	tb.Helper()
	var c corpus
	for id, text := range texts {
		c.documents = append(c.documents, search.Op{Version: version, Document: &search.Document{Header: search.Header{ID: id, Language: "en"}, Text: text}})
	}
	c.load(tb, index)
}

// The contract's long texts come in one request, and this one takes two.
func TestBlocksOnTheEngine(t *testing.T) {
	t.Parallel()
	prefix := stack.Prefix(t)
	index, documents := open(t, optionsFor(stack.Servers(t).Elasticsearch), prefix), "/"+prefix+"-documents-1"
	start(t, index)
	text := strings.Repeat("whale"+strings.Repeat(" ", 995), 7000) + "narwhal"
	writeTexts(t, index, 1, map[string]string{"long": text})
	check := func(what string, intact bool) {
		t.Helper()
		part, err := index.Piece(t.Context(), search.PieceQuery{ID: "long", Text: "whale narwhal", From: len(text), Part: true})
		if err != nil || part.TotalMatches != 7001 || part.Text != text[part.From:] {
			t.Errorf("%s: got %d matches, %v", what, part.TotalMatches, err)
		}
		results, err := index.Search(t.Context(), search.Query{Selection: search.Selection{Text: "narwhal"}})
		if err != nil || results.Total != 1 || results.Hits[0].FirstMatch != 7_000_000 {
			t.Errorf("%s: got %+v, %v", what, results, err)
		}
		if got := scannedHash(t, index) == search.HashText(text); got != intact {
			t.Errorf("%s: verify would find it intact: %t", what, got)
		}
	}
	check("with blocks", true)
	if got := direct(t, http.MethodGet, "/"+prefix+"-documents/_count", ""); !strings.Contains(got, `"count":1,`) {
		t.Errorf("a client counts %s", got)
	}

	_, entry, _ := strings.Cut(direct(t, http.MethodGet, documents+"/_search?filter_path=hits.hits._id", ""), `"_id":"`)
	entry, _, _ = strings.Cut(entry, `"`)
	direct(t, http.MethodPost, documents+"/_update/"+entry+"?refresh=true", `{"doc":{"blocks":[]}}`)
	check("once someone has removed its blocks", false)

	writeTexts(t, index, 8, map[string]string{"long": text[:search.LongTextBytes+1]})
	corpus{documents: []search.Op{{Version: 9, Delete: &search.Deletion{Kind: search.KindDocuments, ID: "long"}}}}.load(t, index)
	if got := direct(t, http.MethodGet, documents+"/_stats/docs?filter_path=_all.primaries.docs.count", ""); !strings.Contains(got, `"count":1}`) {
		t.Errorf("more than a stub is left: %s", got)
	}
}

func scannedHash(t *testing.T, index search.Index) (hash string) {
	t.Helper()
	must(t, index.Scan(t.Context(), 1, search.KindDocuments, func(entry search.Entry) error {
		hash = entry.TextHash
		return nil
	}))
	return hash
}

// BenchmarkLongText sets a text of 50 MB beside one of 32 KB, both of the benchmark corpus.
// Each request goes to an index that was just opened, so termflow has nothing in memory.
func BenchmarkLongText(b *testing.B) {
	var joined strings.Builder
	for _, op := range readCorpus(b).documents {
		joined.WriteString(op.Document.Text)
	}
	long := strings.ToValidUTF8(strings.Repeat(joined.String(), 2)[:50_000_000], "") + " narwhal"
	texts := map[string]string{"long": long, "short": strings.ToValidUTF8(long[:partBytes-8], "") + " narwhal"}
	dir, prefix := b.TempDir(), stack.Prefix(b)
	onDisk := func() search.Index { return openEmbedded(b, dir) }
	onEngine := func() search.Index { return open(b, optionsFor(stack.Servers(b).Elasticsearch), prefix) }
	for _, index := range []search.Index{onDisk(), onEngine()} {
		start(b, index)
		writeTexts(b, index, 1, texts)
		must(b, index.Close())
	}
	for name, reopen := range map[string]func() search.Index{"embedded": onDisk, "remote": func() search.Index { return overSocket(onDisk()) }, "engine": onEngine} {
		for _, r := range longRequests {
			b.Run(name+"/"+r.name, func(b *testing.B) { r.compare(b, reopen, texts) })
		}
	}
}

const partBytes = 32 << 10

// longRequest is timed after another, if it has one before it.
type longRequest struct {
	name        string
	before, ask func(ctx context.Context, index search.Index, id, text string, at int) error
}

var longRequests = []longRequest{
	{name: "quick", ask: askPart(true)},
	{name: "all matches", ask: askPart(false)},
	{name: "next part", before: askPart(false), ask: askPart(false)},
	{name: "search", ask: func(ctx context.Context, index search.Index, id, text string, _ int) error {
		results, err := index.Search(ctx, search.Query{Selection: search.Selection{Text: "narwhal", Sources: []string{id}}})
		if err == nil && (len(results.Hits) != 1 || text[results.Hits[0].FirstMatch:] != "narwhal") {
			return fmt.Errorf("wrong hits: %+v", results.Hits)
		}
		return err
	}},
}

func askPart(quick bool) func(context.Context, search.Index, string, string, int) error {
	return func(ctx context.Context, index search.Index, id, text string, at int) error {
		part, err := index.Piece(ctx, search.PieceQuery{ID: id, Text: "kernel device", Match: search.MatchBest, From: at, Size: partBytes, Part: true, Quick: quick})
		unmarked := strings.Contains(part.Text, " kernel ") && len(part.Matches) == 0
		if err == nil && (at < part.From || at >= part.To || part.Text != text[part.From:part.To] || unmarked) {
			return fmt.Errorf("the part of %s at %d is wrong: %d to %d, with %d matches", id, at, part.From, part.To, len(part.Matches))
		}
		return err
	}
}

func (r longRequest) compare(b *testing.B, reopen func() search.Index, texts map[string]string) {
	b.Helper()
	times := map[string]latencies{}
	for n := 0; b.Loop(); n++ {
		for id, text := range texts {
			index, taken := reopen(), times[id]
			must(b, index.Refresh(b.Context(), 1)) // which opens the files, or a connection
			if r.before != nil {
				must(b, r.before(b.Context(), index, id, text, 0))
			}
			taken.time(func() { must(b, r.ask(b.Context(), index, id, text, n*7_654_321%len(text))) })
			times[id] = taken
			must(b, index.Close())
		}
	}
	median := func(l latencies) float64 {
		return float64(slices.Sorted(slices.Values(l))[len(l)/2]) / float64(time.Millisecond)
	}
	b.ReportMetric(median(times["long"]), "long-ms")
	b.ReportMetric(median(times["short"]), "short-ms")
	b.ReportMetric(median(times["long"])/median(times["short"]), "ratio")
	b.ReportMetric(0, "ns/op")
}

// served is an index as another process sees it.
type served struct {
	*remote.Client
	server *httptest.Server
	index  search.Index
}

func overSocket(index search.Index) search.Index {
	server := httptest.NewServer(remote.Handler(index))
	return served{remote.NewClient(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}), server, index}
}

func (s served) Close() error {
	s.server.Close()
	return errors.Join(s.Client.Close(), s.index.Close())
}
