package pipeline_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// application knows termflow only by its HTTP API.
type application struct {
	t      *testing.T
	api    string
	server *stack.Process
}

func connect(t *testing.T, server *exec.Cmd) *application {
	t.Helper()
	server.Args = append(server.Args, "--allow-write")
	root, process := stack.ServeCommand(t, server)
	admintest.Must(t, process.WaitUntil(t.Context(), stack.AnswersOK(root+"/readyz")))
	return &application{t, root + "/api/v1/", process}
}

func (a *application) call(method, target, body string) string {
	a.t.Helper()
	reply, err := rig.Call(a.t.Context(), method, a.api+target, body)
	admintest.Must(a.t, err)
	return string(reply)
}

func (a *application) total(query string) int64 {
	a.t.Helper()
	var results search.Results
	admintest.Must(a.t, json.Unmarshal([]byte(a.call(http.MethodGet, "search?q="+query, "")), &results))
	return results.Total
}

func startServices(r *rig.Rig) []*rig.Instance {
	var instances []*rig.Instance
	for _, service := range []string{"loader", "tokenizer", "tfidf", "indexer"} {
		instances = append(instances, r.Instance(service, 0))
		instances[len(instances)-1].Start()
	}
	return instances
}

func TestAnApplicationPushesReadsTagsAndDeletes(t *testing.T) {
	t.Parallel()
	r := rig.New(t, stack.Servers(t).Brokers, "analyzer=standard", "phrases=true", "export=documents", "source=", "no-source=true")
	startServices(r)
	r.Settle()
	app := connect(t, r.Command("termflow", "serve", "--data", t.TempDir()))

	const sentence = "The lighthouse keeper logged the weather. "
	long := strings.Repeat(sentence, 2<<20/len(sentence)) + "Then a narwhal surfaced."
	app.call(http.MethodPut, "document?id=log.txt&title=Log", long)
	pdf := clitest.PDF("Unpaid invoices pile up in bad weather.", "Send the unpaid invoices again.")
	answer := app.call(http.MethodPut, "document?id=bills/q3.pdf&time=2026-03-01&metadata=team=tax&wait=true", pdf)
	admintest.Mentions(t, answer, `"type":"pdf"`, `"word":"invoices"`)
	if app.total("invoice") != 1 {
		t.Error("the wait has ended before the PDF is searchable")
	}
	r.Settle()
	if app.total("narwhal") != 1 {
		t.Error("the end of the long text is not searchable")
	}
	exported := func(id string) string {
		records, err := r.Records(r.Context(), topology.DocumentKeywords)
		r.Must(err)
		return string(rig.ByKey(records)[id].Value)
	}
	admintest.Mentions(t, exported("bills/q3.pdf"), `"word":"invoices"`, `npaid invoices"`, `"time":"2026-03-01T00:00:00Z"`, `"metadata":{"team":"tax"}`)
	admintest.Mentions(t, exported("log.txt"), `"title":"Log"`, `"word":"lighthouse"`)

	vectors, err := r.Records(r.Context(), topology.TermCounts)
	r.Must(err)
	for _, vector := range vectors {
		if awaited := vector.Header(record.HeaderAwaited) != ""; awaited != (string(vector.Key) == "bills/q3.pdf") {
			t.Errorf("%s reaches tfidf with awaited = %t", vector.Key, awaited)
		}
	}

	pushed, err := r.Records(r.Context(), topology.Inbox)
	r.Must(err)
	app.call(http.MethodDelete, "document?id=log.txt", "")
	app.call(http.MethodDelete, "document?id=bills/q3.pdf&wait=true", "")
	// A write that timed out can land after its retry, and after the requests that followed.
	r.Must(r.Pipeline.Kafka.Produce(r.Context(), pushed))
	r.Settle()
	if left := exported("log.txt") + exported("bills/q3.pdf"); left != "" || app.total("") != 0 {
		t.Errorf("after the deletions, %d documents are found and these are exported: %s", app.total(""), left)
	}
}

// pushUntilKilled has several writers at work when kill comes, and returns the ids that were confirmed.
func (a *application) pushUntilKilled(kill func()) (confirmed []string) {
	const writers, enough = 4, 60
	var mu sync.Mutex
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for round := 0; ; round++ {
				id := fmt.Sprint("w", writer, "r", round)
				padding := strings.Repeat(" ", round%2*2000) // so that every other is offloaded
				if _, err := rig.Call(a.t.Context(), http.MethodPut, a.api+"document?id="+id, id+" shared"+padding); err != nil {
					return
				}
				mu.Lock()
				confirmed = append(confirmed, id)
				if len(confirmed) == enough {
					kill()
				}
				mu.Unlock()
			}
		})
	}
	group.Wait()
	if len(confirmed) < enough {
		a.t.Fatalf("only %d pushes were confirmed:\n%s", len(confirmed), a.server.Log())
	}
	return confirmed
}

func (a *application) wantAll(ids []string) {
	a.t.Helper()
	var results search.Results
	admintest.Must(a.t, json.Unmarshal([]byte(a.call(http.MethodGet, "search?q=shared&limit=1000", "")), &results))
	for _, id := range ids {
		if !slices.ContainsFunc(results.Hits, func(hit search.Hit) bool { return hit.ID == id && hit.Keywords[0].Word == id }) {
			a.t.Errorf("%s was confirmed, and is not there with its keyword", id)
		}
	}
}

func TestConfirmedPushesSurviveSIGKILL(t *testing.T) {
	t.Parallel()
	t.Run("of the server and all services", func(t *testing.T) {
		t.Parallel()
		r := rig.New(t, stack.Servers(t).Brokers, "offload-threshold=1kB", "session-timeout=6s")
		services := startServices(r)
		r.Settle()
		app := connect(t, r.Command("termflow", "serve", "--data", t.TempDir()))
		confirmed := app.pushUntilKilled(func() {
			app.server.Kill()
			for _, service := range services {
				service.Kill()
			}
		})
		for _, service := range services {
			r.Must(service.Wipe())
			service.Start()
		}
		r.Settle()
		connect(t, r.Command("termflow", "serve", "--data", t.TempDir())).wantAll(confirmed)
	})
	t.Run("of a run on a data folder", func(t *testing.T) {
		t.Parallel()
		data := []string{"--data", t.TempDir(), "--offload-threshold", "1kB", "--session-timeout", "2s"}
		termflow := func(args ...string) *exec.Cmd { return stack.Command(t, "termflow", append(args, data...)...) }
		app := connect(t, termflow("run", "--watch", "--analyzer", "plain"))
		confirmed := app.pushUntilKilled(app.server.Kill)
		app = connect(t, termflow("run", "--watch", "--analyzer", "plain"))
		for _, args := range [][]string{{"status", "--wait"}, {"verify"}} {
			if result := rig.Run(t.Context(), t, termflow(args...)); result.Status != 0 {
				t.Fatalf("%s: %+v", args, result)
			}
		}
		app.wantAll(confirmed)
	})
}
