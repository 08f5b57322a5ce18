package elastic_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
	"github.com/termflow/termflow/internal/search/searchtest"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// The parts take turns, since each would fill the small heap or stop the node under the others.
func TestWithTheLeastPrivileges(t *testing.T) {
	c := newCluster(t)
	t.Run("contract", c.testContract)
	t.Run("pipeline", c.testPipeline)
	t.Run("probe", c.testProbe)
	t.Run("heap", c.testHeap)
	t.Run("refusals", c.testRefusals)
	t.Run("hang", c.testHang)
}

func (c *cluster) open(t *testing.T, prefix string, bulkSize config.Bytes) *elastic.Index {
	t.Helper()
	options := config.Defaults[elastic.Options]()
	options.URLs, options.BulkSize = []string{c.URL}, bulkSize
	if c.secured() {
		options.Username, options.Password = "loader", config.NewSecret(c.password)
	}
	index, err := elastic.Open(options, prefix)
	op.Must(t, err)
	t.Cleanup(func() { op.Must(t, index.Close()) })
	return index
}

func harbour(t *testing.T) *clitest.Fixture {
	t.Helper()
	d := clitest.New(t)
	d.Write("whales.txt", "The whales are singing to other whales.")
	d.Write("otters.txt", "Otters hold hands while they sleep.")
	d.Write("tamil.txt", "தமிழ் ஒரு பழமையான மொழி ஆகும்")
	return d
}

// failure returns the error that a command ends with. Its log would name the
// cause even if the command had only been cut short.
func failure(t *testing.T, d *clitest.Fixture, args []string) string {
	t.Helper()
	_, last, _ := strings.Cut("\n"+d.Expect(command.Failed, args...).Stderr, "\ntermflow: ")
	t.Log(last)
	return last
}

func (c *cluster) testContract(t *testing.T) {
	var parts atomic.Int64
	searchtest.Run(t, func(t *testing.T) searchtest.Backend {
		t.Helper()
		prefix := fmt.Sprint("termflow-contract", parts.Add(1))
		return searchtest.Backend{Index: c.open(t, prefix, config.Defaults[elastic.Options]().BulkSize), Lose: func(epoch int, kind search.Kind) error {
			c.admin(t, http.MethodDelete, fmt.Sprintf("/%s-%s-%d", prefix, kind, epoch), "")
			return nil
		}}
	})
}

func (c *cluster) testPipeline(t *testing.T) {
	d := harbour(t)
	indices := func() string {
		return c.admin(t, http.MethodGet, "/_cat/indices/termflow-documents*,termflow-keywords*,termflow-vectors*?h=index&s=index", "")
	}
	requireWhole := func() {
		t.Helper()
		op.Mentions(t, d.Do(c.as("searcher", "search", "sings")...).Stdout, "whales.txt")
		op.Mentions(t, d.Do(c.as("searcher", "search", "பழமையான")...).Stdout, "tamil.txt")
		op.Mentions(t, d.Do(c.as("verifier", "verify")...).Stderr, "Recounted 3 of 3 documents", "no differences")
		op.Mentions(t, d.Do(c.as("loader", "doctor", "--format", "jsonl")...).Stdout, "takes writes")
	}
	d.Do(c.as("loader", "run", d.Docs)...)
	requireWhole()
	op.Mentions(t, d.Do(c.as("searcher", "term", "otter")...).Stdout, "otters.txt")
	d.Do(c.as("searcher", "similar", d.ID("whales.txt"))...)
	d.Do(c.as("searcher", "trending")...)
	server := d.Launch(c.as("searcher", "serve", "--listen", "127.0.0.1:0")...)
	if status := op.Get(t, server.Await(`Serving on (http://[^/]+)/`)+"/api/v1/status"); strings.Contains(status, `"trouble"`) {
		t.Errorf("the right to read does not give the index's revision: %s", status)
	}
	server.Stop()
	d.Do(c.as("verifier", "status", "--wait")...)
	d.Do(c.as("loader", "rebuild")...)
	requireWhole()
	if got := indices(); got != "termflow-documents-2\ntermflow-keywords-2\ntermflow-vectors-2\n" {
		t.Errorf("after a rebuild, the indices are %q", got)
	}
	if c.secured() {
		var key struct{ Encoded string }
		op.Must(t, json.Unmarshal([]byte(c.admin(t, http.MethodPost, "/_security/api_key",
			`{"name":"search","role_descriptors":{"search":{"indices":[{"names":["termflow-*"],"privileges":["read"]}]}}}`)), &key))
		op.Mentions(t, d.Do("search", "otter", "--elasticsearch", c.URL, "--elasticsearch-api-key", key.Encoded).Stdout, "otters.txt")
	}
	d.Do(c.as("loader", "reset", "--yes")...)
	if got := indices(); got != "" {
		t.Errorf("after a reset, the indices are %q", got)
	}
}

func (c *cluster) testHeap(t *testing.T) {
	words := func(size int) string {
		const line = "whale ...........................................................................................\n"
		return strings.Repeat(line, size/len(line))
	}
	d := harbour(t)
	d.Write("large.txt", words(14e6))
	as := func(args ...string) []string { return c.as("loader", append(args, "--prefix", "termflow-heap")...) }
	op.Mentions(t, d.Expect(command.SomeFailed, as("run", d.Docs, "--partitions", "1")...).Stderr, "large.txt", "a larger heap")
	op.Mentions(t, d.Do(as("search", "whale")...).Stdout, "whales.txt")
	op.Mentions(t, d.Do(as("search", "otter")...).Stdout, "otters.txt")
	op.Mentions(t, d.Expect(command.Failed, as("doctor", "--format", "jsonl")...).Stdout, "large.txt", "a larger heap")
	d.Do(as("verify")...)

	// In one request, these are too large together. On 9, the last is too large only with the request counted.
	index := c.open(t, "termflow-sum", 100e6)
	op.Must(t, index.Prepare(t.Context(), 1, search.Stamp{}))
	sizes := []int{8e6, 8e6, 8e6, 14e6}
	if stack.ChosenEngine(stack.Elasticsearch9) == stack.Elasticsearch9 {
		sizes[3] = 11e6
	}
	var ops []search.Op
	for i, size := range sizes {
		ops = append(ops, search.Op{Document: &search.Document{Header: search.Header{ID: fmt.Sprint(i)}, Text: words(size)}})
	}
	outcomes, err := index.Write(t.Context(), 1, ops)
	op.Must(t, err)
	for i, want := range []search.WriteState{search.Done, search.Done, search.Done, search.Rejected} {
		if outcomes[i].State != want {
			t.Errorf("the text of %d bytes: got %v, want %v", sizes[i], outcomes[i], want)
		}
	}
}

func (c *cluster) testRefusals(t *testing.T) {
	d := harbour(t)
	run := func(user string) []string { return c.as(user, "run", d.Docs, "--prefix", "termflow-refused") }
	c.admin(t, http.MethodPut, "/_cluster/settings", `{"persistent":{"cluster.max_shards_per_node":1}}`)
	op.Mentions(t, failure(t, d, run("loader")), "refuses to create the index", "raise cluster.max_shards_per_node")
	c.admin(t, http.MethodPut, "/_cluster/settings", `{"persistent":{"cluster.max_shards_per_node":null}}`)
	if c.secured() {
		op.Mentions(t, failure(t, d, run("no-create")), "refuses to create the index", "manage, write and read")
		op.Mentions(t, failure(t, d, run("no-write")), "403", "manage, write and read")
	}
	d.Do(run("loader")...)
	d.Do(c.as("loader", "verify", "--prefix", "termflow-refused")...)
}

func (c *cluster) testHang(t *testing.T) {
	// The whole group, because the launcher runs the server as its child.
	op.Must(t, syscall.Kill(-c.PID(), syscall.SIGSTOP))
	defer func() { op.Must(t, syscall.Kill(-c.PID(), syscall.SIGCONT)) }()
	op.Mentions(t, failure(t, clitest.New(t), c.as("searcher", "search", "whale")), c.URL+": no answer for 7s")
}

func TestZoneAwareness(t *testing.T) {
	c := &cluster{Search: stack.NewSearch(t, stack.SearchOptions{Engine: stack.OpenSearch, Heap: "512m", Settings: []string{
		"node.attr.zone: a",
		"cluster.routing.allocation.awareness.attributes: zone",
		"cluster.routing.allocation.awareness.force.zone.values: a,b,c",
		"cluster.routing.allocation.awareness.balance: true",
	}})}
	d := harbour(t)
	op.Mentions(t, failure(t, d, c.as("", "run", d.Docs, "--elasticsearch-replicas", "1")), "--elasticsearch-replicas to 2")
	d.Do(c.as("", "run", d.Docs)...)
	op.Mentions(t, d.Do(c.as("", "search", "whale")...).Stdout, "whales.txt")
	op.Mentions(t, c.admin(t, http.MethodGet, "/termflow-keywords/_settings", ""), `"auto_expand_replicas":"0-2"`)
}
