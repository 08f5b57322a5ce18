// Package search_test runs the search index against the shared search engine.
package search_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
	"github.com/termflow/termflow/internal/search/searchtest"
)

var stamp = search.Stamp{PipelineID: "e2e"}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func optionsFor(url string) elastic.Options {
	options := config.Defaults[elastic.Options]()
	options.URLs = []string{url}
	return options
}

func open(tb testing.TB, options elastic.Options, prefix string) *elastic.Index {
	tb.Helper()
	index, err := elastic.Open(options, prefix)
	must(tb, err)
	tb.Cleanup(func() { must(tb, index.Close()) })
	return index
}

func start(tb testing.TB, index search.Index) {
	tb.Helper()
	must(tb, index.Prepare(tb.Context(), 1, stamp))
	must(tb, index.Activate(tb.Context(), 1))
}

// direct sends a request straight to the engine and returns its reply.
func direct(tb testing.TB, method, path, body string) string {
	tb.Helper()
	req, err := http.NewRequestWithContext(tb.Context(), method, stack.Servers(tb).Elasticsearch+path, strings.NewReader(body))
	must(tb, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	must(tb, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	must(tb, err)
	if resp.StatusCode >= http.StatusMultipleChoices {
		tb.Fatalf("%s %s: %s: %s", method, path, resp.Status, reply)
	}
	return string(reply)
}

func TestContract(t *testing.T) {
	// Several shards, since counts and rankings must not depend on them.
	for _, shards := range []int{1, 3} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			t.Parallel()
			searchtest.Run(t, func(t *testing.T) searchtest.Backend {
				t.Helper()
				options, prefix := optionsFor(stack.Servers(t).Elasticsearch), stack.Prefix(t)
				options.Shards = shards
				return searchtest.Backend{Index: open(t, options, prefix), Lose: func(epoch int, kind search.Kind) error {
					direct(t, http.MethodDelete, fmt.Sprintf("/%s-%s-%d", prefix, kind, epoch), "")
					return nil
				}}
			})
		})
	}
}

func FuzzSearch(f *testing.F) {
	searchtest.Fuzz(f, open(f, optionsFor(stack.Servers(f).Elasticsearch), stack.Prefix(f)))
}
