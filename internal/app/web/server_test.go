package web_test

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func seaFixture(t *testing.T) *clitest.Fixture {
	t.Helper()
	fixture := clitest.New(t)
	fixture.Write("whales.txt", "The whales sang, and the whales dived under the ship.")
	fixture.Write("ships.txt", "The ship left the harbour with her sails set.")
	return fixture
}

type reply struct {
	status int
	header http.Header
	body   string
}

func send(t *testing.T, method, address, body string, headers ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return reply{}
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return reply{}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Error(err)
	}
	return reply{response.StatusCode, response.Header, string(text)}
}

func (r reply) want(t *testing.T, status int, text string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, text) {
		t.Errorf("got %d %.300s\nwant %d with %q", r.status, r.body, status, text)
	}
}

func get[T any](t *testing.T, address string) (answer T) {
	t.Helper()
	r := send(t, http.MethodGet, address, "")
	if err := json.Unmarshal([]byte(r.body), &answer); err != nil || r.status != http.StatusOK {
		t.Errorf("%s: %d %s", address, r.status, r.body)
	}
	return answer
}

func TestGuards(t *testing.T) {
	t.Parallel()
	const token, signedIn = "0123456789abcdef", "Authorization: Bearer 0123456789abcdef"
	fixture := seaFixture(t)
	fixture.Do("run", fixture.Docs, "--no-index")
	server := start(fixture, "serve", "--token", token, "--allowed-hosts", "docs.example.com", "--ops-listen", "127.0.0.1:0", "--log-level", "info")
	root, ops := server.root(), server.Await(`serving health checks.*(127\.0\.0\.1:\d+)`)
	term := root + "/api/v1/term?word=whale"

	send(t, "GET", term, "").want(t, 401, "Bearer TOKEN")
	send(t, "GET", term, "", signedIn+"0").want(t, 401, "unauthorized")
	send(t, "GET", term, "", "Authorization: Basic "+token).want(t, 401, "unauthorized")
	send(t, "GET", term, "", signedIn).want(t, 200, `"df":1`)
	send(t, "GET", term, "", signedIn, "Host: docs.example.com").want(t, 200, `"df":1`)
	send(t, "GET", term, "", signedIn, "Host: other.example.com").want(t, 403, "--allowed-hosts")
	send(t, "GET", root+"/", "", "Host: other.example.com").want(t, 403, "unknown_host")
	send(t, "GET", root+"/healthz", "", "Host: other.example.com").want(t, 200, "ok")

	send(t, "DELETE", term, "", signedIn).want(t, 405, "read-only")
	send(t, "PUT", root+"/", "").want(t, 405, "read-only")
	send(t, "GET", root+"/api/v1/nothing", "", signedIn).want(t, 404, "openapi.json")
	send(t, "GET", term+"&limt=3", "", signedIn).want(t, 400, "takes word, term, language, limit")
	send(t, "GET", term+"&limit=many", "", signedIn).want(t, 400, "whole number")
	send(t, "GET", term+"&word=ship", "", signedIn).want(t, 400, "give it once")
	send(t, "GET", term+"%zz", "", signedIn).want(t, 400, "percent-encode")
	send(t, "GET", term+strings.Repeat("e", 100_000), "", signedIn).want(t, 431, "")
	send(t, "POST", root+"/api/v1/keywords", strings.Repeat("a", query.MaxTextBytes+1), signedIn, "Expect: 100-continue").want(t, 413, "10 MB")
	send(t, "GET", root+"/api/v1/search?q=whale", "", signedIn).want(t, 503, "no_index")

	page := send(t, "GET", root+"/", "")
	page.want(t, 200, "<title>termflow</title>")
	if policy := page.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the page's policy is %q", policy)
	}
	send(t, "GET", "http://"+ops+"/metrics", "").want(t, 200, `termflow_api_requests_total{route="term",status="200"} 2`)

	refused := fixture.Expect(command.WrongUsage, "serve", "--listen", ":8080")
	taken := fixture.Expect(command.Failed, "serve", "--listen", strings.TrimPrefix(root, "http://"))
	if !strings.Contains(refused.Stderr, "--allow-anonymous") || !strings.Contains(taken.Stderr, "free address") {
		t.Errorf("unclear: %q, %q", refused.Stderr, taken.Stderr)
	}
}

func TestSlowRequestIsCutOff(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Do("run", fixture.Docs, "--no-index")
	root := serve(t, fixture, "--request-timeout", "1ms")
	send(t, "POST", root+"/api/v1/keywords", strings.Repeat("whales dive ", 300_000)).want(t, 504, "--request-timeout")
}

func TestServerFollowsWritersAndRebuilds(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Do("run", fixture.Docs, "--no-index")
	api := serve(t, fixture) + "/api/v1/"
	keywords := api + "keywords?id=" + url.QueryEscape(fixture.ID("whales.txt"))
	if got := get[query.Explanation](t, keywords); got.N != 2 || got.Keywords[0].Term != "whale" {
		t.Fatalf("at first: %+v", got)
	}

	fixture.Write("more.txt", "A whale and a squid.")
	fixture.Write("whales.txt", "Whales, whales and whales, but no ship.")
	fixture.Remove("ships.txt")
	fixture.Write("port.txt", "The harbour is quiet.")
	fixture.Do("run", fixture.Docs)
	if got := get[query.Explanation](t, keywords).Keywords[0]; got.Count != 3 || got.DF != 2 || math.Abs(got.Score-math.Log(1.5)) > 1e-12 {
		t.Errorf("after an update: %+v", got)
	}
	send(t, "GET", api+"keywords?id="+url.QueryEscape(fixture.ID("ships.txt")), "").want(t, 404, "no document")
	if got := get[search.Results](t, api+"search?q=whale"); got.Total != 2 {
		t.Errorf("an index made later is not searched: %+v", got)
	}

	rebuilt := make(chan struct{})
	var readers sync.WaitGroup
	for _, address := range []string{keywords, api + "term?word=whales", api + "status", api + "search?q=whale"} {
		readers.Go(func() {
			for !t.Failed() {
				get[struct{}](t, address)
				select {
				case <-rebuilt:
					return
				case <-time.After(5 * time.Millisecond):
				}
			}
		})
	}
	result := fixture.Try("run", fixture.Docs, "--analyzer", "plain", "--tf", "raw")
	close(rebuilt)
	readers.Wait()
	if result.Status != command.Done {
		t.Fatalf("%+v", result)
	}
	term := get[query.Term](t, api+"term?word=Whales")
	if term.Term != "whales" || term.DF != 1 || term.Formula.TF != "raw" || len(term.Hits) != 1 {
		t.Errorf("after a rebuild: %+v", term)
	}
	send(t, "GET", strings.TrimSuffix(api, "api/v1/")+"readyz", "").want(t, 200, "ok")
}

func TestWatchingRunServes(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	if result := fixture.Expect(command.WrongUsage, "run", fixture.Docs, "--listen", "0"); !strings.Contains(result.Stderr, "needs --watch") {
		t.Errorf("unclear: %s", result.Stderr)
	}
	writer := start(fixture, "run", fixture.Docs, "--watch")
	writer.Await("(Watching for changes)")
	if got := get[query.Overview](t, writer.root()+"/api/v1/status"); got.Documents != 2 || got.Idle {
		t.Errorf("status: %+v", got)
	}
	for _, args := range [][]string{{"search", "harbour"}, {"term", "harbour"}} {
		if result := fixture.Do(args...); !strings.Contains(result.Stdout, "ships.txt") {
			t.Errorf("%v beside the writer: %+v", args, result)
		}
	}
	result := writer.Stop()
	serving, loaded := strings.Index(result.Stderr, "Serving on"), strings.Index(result.Stderr, "2 documents")
	if result.Status != command.Done || serving < 0 || serving > loaded || !strings.Contains(result.Stderr, "Next: open "+writer.root()) {
		t.Errorf("%+v", result)
	}
}
