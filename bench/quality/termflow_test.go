package quality_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/jsonhttp"
	"github.com/termflow/termflow/e2e/stack"
)

// patience bounds a load, so that a stuck one fails with its log.
const patience = 15 * time.Minute

// backEnd is where termflow keeps its index.
type backEnd struct {
	name  string
	flags func(testing.TB) []string
}

var backEnds = []backEnd{
	{"Embedded", func(testing.TB) []string { return nil }},
	{"Engine", func(tb testing.TB) []string {
		tb.Helper()
		return []string{"--elasticsearch", stack.Servers(tb).Elasticsearch, "--prefix", stack.Prefix(tb)}
	}},
}

// server is `termflow serve` on one file of documents.
type server struct {
	api string
	// idPrefix turns a set's id into termflow's.
	idPrefix string
}

// serveOnEach loads a file of writeDocuments on each of backEnds, with the default settings.
func serveOnEach(b *testing.B, file string, documents int) []server {
	b.Helper()
	var servers []server
	for _, back := range backEnds {
		where := append(back.flags(b), "--data", b.TempDir())
		run := []string{"run", file, "--id-field", "id", "--title-field", "title", "--text-field", "text"}
		cmd := stack.Command(b, "termflow", slices.Concat(run, where)...)
		cmd.Stdout = io.Discard // or the keywords would fill the log that a failure shows
		status, err := stack.Spawn(b, cmd).Wait(patience)
		if err != nil || status != 0 {
			b.Fatalf("termflow run: status %d, %v", status, err)
		}
		s := server{api: stack.Serve(b, append([]string{"serve"}, where...)...) + "/api/v1/", idPrefix: "file://" + file + "#row="}
		var counts struct{ Documents int }
		must(b, s.ask(b.Context(), "counts", nil, &counts))
		if counts.Documents != documents {
			b.Fatalf("%s: the index has %d documents, want %d", back.name, counts.Documents, documents)
		}
		servers = append(servers, s)
	}
	return servers
}

func (s server) ask(ctx context.Context, route string, parameters url.Values, answer any) error {
	return jsonhttp.Call(ctx, http.MethodGet, s.api+route+"?"+parameters.Encode(), nil, answer)
}

// ranking returns the set's ids of a route's hits.
func (s server) ranking(ctx context.Context, route string, parameters url.Values) ([]string, error) {
	var answer struct{ Hits []struct{ ID string } }
	if err := s.ask(ctx, route, parameters, &answer); err != nil {
		return nil, err
	}
	var ids []string
	for _, hit := range answer.Hits {
		id, ok := strings.CutPrefix(hit.ID, s.idPrefix)
		if !ok {
			return nil, fmt.Errorf("the hit %s does not start with %s", hit.ID, s.idPrefix)
		}
		ids = append(ids, id)
	}
	return ids, nil
}
