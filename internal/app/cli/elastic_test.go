package cli_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/search/elastic/elastictest"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func elasticFixture(t *testing.T) (*clitest.Fixture, *elastictest.Server) {
	t.Helper()
	d := clitest.New(t)
	d.Write("a.txt", "Whales sing.")
	d.Write("z.txt", "Otters hold hands.")
	return d, elastictest.New(t)
}

func requireIndexed(t *testing.T, d *clitest.Fixture, server *elastictest.Server, names ...string) {
	t.Helper()
	var want []string
	for _, name := range names {
		want = append(want, d.ID(name))
	}
	if got := server.IDs("termflow-documents-1"); !slices.Equal(got, want) {
		t.Errorf("the index has %v, want %v", got, want)
	}
}

// lastWords leaves out the log, which would name the cause even if the command had only been cut short.
func lastWords(result clitest.Result) string {
	_, last, _ := strings.Cut("\n"+result.Stderr, "\ntermflow: ")
	return last
}

func TestDocumentOverTheHeapIsSetAsideUntilTheHeapGrows(t *testing.T) {
	t.Parallel()
	d, server := elasticFixture(t)
	d.Write("large.txt", strings.Repeat("The white whale. ", 8000))
	heap := elastictest.Heap9(500_000)
	var bulks atomic.Int64
	server.SetRule(func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		if r.URL.Path == "/_bulk" && bulks.Add(1) <= 3 {
			elastictest.Refuse(w, http.StatusTooManyRequests, "es_rejected_execution_exception", "the queue is full")
			return true
		}
		return heap(w, r, body)
	})
	at := "--elasticsearch=" + server.URL
	op.Mentions(t, d.Expect(command.SomeFailed, "run", d.Docs, at, "--partitions", "1").Stderr, "large.txt", "a larger heap")
	requireIndexed(t, d, server, "a.txt", "z.txt")
	op.Mentions(t, doctorsFindings(t, d, command.Failed, at)["index heap"], "failed", "large.txt", "a larger heap", "dead-letters retry")

	server.SetRule(nil)
	d.Do("dead-letters", "retry", at)
	requireIndexed(t, d, server, "a.txt", "large.txt", "z.txt")
	op.Mentions(t, doctorsFindings(t, d, command.Done, at)["index heap"], "ok")
}

func TestRunEndsWhenTheIndexRefusesToBeSetUp(t *testing.T) {
	t.Parallel()
	d, server := elasticFixture(t)
	run := []string{"run", d.Docs, "--elasticsearch", server.URL}
	for _, test := range []struct {
		path              string
		status            int
		kind, reason, fix string
		flags             []string
	}{
		{"/termflow-documents-1", 403, "security_exception", "action [indices:admin/create] is unauthorized", "manage", nil},
		{"/termflow-documents-1", 403, "cluster_block_exception", "cluster read-only", "lift the block", []string{"--watch"}},
		{"/termflow-keywords-1", 400, "validation_exception", "[9]/[9] maximum normal shards open", "max_shards_per_node", nil},
		{"/_aliases", 400, "invalid_alias_name_exception", "an index exists with the same name as the alias", "--prefix", nil},
		{"/_bulk", 403, "security_exception", "action [indices:data/write/bulk] is unauthorized", "write", nil},
	} {
		server.SetRule(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
			if r.URL.Path == test.path {
				elastictest.Refuse(w, test.status, test.kind, test.reason)
			}
			return r.URL.Path == test.path
		})
		d.Write("a.txt", "Whales sing of "+test.reason)
		op.Mentions(t, lastWords(d.Expect(command.Failed, append(run, test.flags...)...)), server.URL, test.reason, test.fix)
	}
	server.SetRule(nil)
	d.Do(run...)
	requireIndexed(t, d, server, "a.txt", "z.txt")
}

func TestCommandsGiveUpOnASilentElasticsearch(t *testing.T) {
	t.Parallel()
	// They only wait, so more run at once than t.Parallel would allow.
	var running sync.WaitGroup
	for _, test := range []struct {
		args []string
		// from is the path of the first request that gets no answer. Without it, none does.
		from string
	}{
		{[]string{"run"}, ""},
		{[]string{"run"}, "/_bulk"},
		{[]string{"rebuild"}, "/termflow-documents-2"},
		{[]string{"search", "whale"}, ""},
		{[]string{"status", "--wait"}, ""},
		{[]string{"verify"}, ""},
		{[]string{"doctor"}, ""},
		{[]string{"reset", "--yes"}, ""},
	} {
		running.Go(func() {
			t.Run(test.args[0]+test.from, func(t *testing.T) {
				d, server := elasticFixture(t)
				at := "--elasticsearch=" + server.URL
				d.Do("run", d.Docs, at)
				var silent atomic.Bool
				server.SetRule(func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
					if test.from == "" || r.URL.Path == test.from || silent.Load() {
						silent.Store(true)
						<-r.Context().Done()
					}
					return r.Context().Err() != nil
				})
				args := append(slices.Clone(test.args), at)
				if args[0] == "run" {
					d.Write("b.txt", "Seals bark.")
					args = append(args, d.Docs)
				}
				result := d.Expect(command.Failed, args...)
				op.Mentions(t, result.Stdout+lastWords(result), server.URL+": no answer for 7s")
			})
		})
	}
	running.Wait()
}
