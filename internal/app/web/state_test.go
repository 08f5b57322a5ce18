package web_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	image      = "\x89PNG\r\n\x1a\n0000"
	brokenGzip = "\x1f\x8b\x08 cut short"
)

func withCorpus(t *testing.T, fixture *clitest.Fixture, use func(*corpus.Corpus) error) {
	t.Helper()
	options := config.Defaults[corpus.Options]()
	options.Local.Data = fixture.Data
	c, err := corpus.Connect(t.Context(), options, zap.NewNop(), nil, false)
	admintest.Must(t, err)
	admintest.Must(t, c.Open(t.Context()))
	admintest.Must(t, errors.Join(use(c), c.Close()))
}

// wantStates takes, by id, the start of "STATE STAGE: REASON".
func wantStates(t *testing.T, api string, states map[string]string) {
	t.Helper()
	for id, want := range states {
		state := get[query.State](t, api+"state?id="+url.QueryEscape(id))
		if got := fmt.Sprintf("%s %s: %s", state.State, state.Stage, state.Reason); !strings.HasPrefix(got, want) {
			t.Errorf("%s is %q, want %q", id, got, want)
		}
	}
}

func TestStatesOutlastARestartAndACompaction(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	for name, content := range map[string]string{
		"turns-bad.txt": "A kraken.", "turns-image.txt": "A mermaid.", "rows.csv": "id,body\n1,ship\n2,sail\n",
		"bad.zip": zipOf(t, "in.txt", "An anchor."), "mixed.zip": zipOf(t, "in.txt", "A mast.", "art.png", image),
	} {
		fixture.Write(name, content)
	}
	server := takePushes(t, fixture, fixture.Docs, "--text-field", "body", "--id-field", "id")
	server.put("kept&wait=true", "A note.").want(t, 200, "")
	server.put("a+note&wait=true", "Another.").want(t, 200, "")
	send(t, "DELETE", server.api+"document?id=a+note&wait=true", "").want(t, 200, "")
	server.Stop()

	fixture.Remove("ships.txt")
	fixture.Write("turns-bad.txt", brokenGzip)
	fixture.Write("turns-image.txt", image)
	fixture.Write("rows.csv", "id,body\n1,ship\n")
	fixture.Write("bad.zip", "PK\x03\x04 and no more")
	admintest.Must(t, os.Symlink("nowhere", filepath.Join(fixture.Docs, "link")))
	fixture.Expect(command.SomeFailed, "scan")
	withCorpus(t, fixture, func(c *corpus.Corpus) error { return c.Folder.Compact(t.Context(), nil) })

	api := serve(t, fixture) + "/api/v1/"
	wantStates(t, api, map[string]string{
		fixture.ID("whales.txt"):                 "loaded :",
		fixture.ID("ships.txt"):                  "deleted :",
		filepath.Join(fixture.Docs, "ships.txt"): "deleted :",
		fixture.ID("never.txt"):                  "unknown :",
		fixture.ID("turns-bad.txt"):              "failed loader: ",
		fixture.ID("turns-image.txt"):            "skipped : image",
		fixture.ID("link"):                       "skipped : a link",
		fixture.ID("rows.csv"):                   "loaded : it is a collection",
		fixture.ID("rows.csv#row=1"):             "loaded :",
		fixture.ID("rows.csv#row=2"):             "deleted :",
		fixture.ID("rows.csv#row=3"):             "unknown :",
		fixture.ID("bad.zip#row=in.txt"):         "failed loader: ",
		fixture.ID("mixed.zip#row=in.txt"):       "loaded :",
		fixture.ID("mixed.zip#row=art.png"):      "skipped : image",
		"kept":                                   "loaded :",
		"a note":                                 "deleted :",
		"note":                                   "unknown :",
	})
	send(t, "GET", api+"state", "").want(t, 400, "id is empty")

	status, failures := get[query.Overview](t, api+"status"), get[query.FailuresPage](t, api+"failures?offset=1")
	if status.Failed != 2 || failures.Total != 2 || len(failures.Failures) != 1 || failures.Failures[0] != status.Failures[1] {
		t.Errorf("the status has %+v, and the list %+v", status.Summary, failures)
	}
	send(t, "GET", api+"failures?offset=9", "").want(t, 200, `{"total":2,"failures":[]}`)
	send(t, "GET", api+"failures?name=no-such-file", "").want(t, 200, `{"total":0,"failures":[]}`)
	if found := get[query.SkippedPage](t, api+"skipped?name=Turns-IMAGE"); found.Total != 1 || found.Skipped[0].ID != fixture.ID("turns-image.txt") {
		t.Errorf("a name finds %+v", found)
	}
	send(t, "GET", api+"failures?limit=-1", "").want(t, 400, "limit")
}

func TestStatesOfWhatIsHeldUpOnTheWay(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Do("run", fixture.Docs)
	fixture.Write("late.txt", "A squid.")
	fixture.Do("run", fixture.Docs, "--no-index")
	withCorpus(t, fixture, func(c *corpus.Corpus) error {
		p := c.Pipeline
		err := p.Requests.Send(t.Context(), map[string]*pb.Request{fixture.ID("listed.txt"): {Fingerprint: "1"}, fixture.ID("missed.txt"): {}})
		bad := kafka.Record{Topic: p.Topic(topology.TermCounts), Key: []byte(fixture.ID("ships.txt"))}
		return errors.Join(err, p.DeadLetters.Send(t.Context(), p.Stage(topology.TFIDF), bad, errors.New("no vector")))
	})
	wantStates(t, serve(t, fixture)+"/api/v1/", map[string]string{
		fixture.ID("whales.txt"): "loaded :",
		fixture.ID("ships.txt"):  "failed tfidf: no vector",
		fixture.ID("late.txt"):   "loading indexer: the search index is out of date",
		fixture.ID("listed.txt"): "loading loader: the loader stage has 2 records waiting",
		fixture.ID("missed.txt"): "unknown :",
	})
}

func TestAPushIsLoadingUntilALoaderTakesIt(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	cluster := []string{"--brokers", kafkatest.NewBroker(t).ListenAddrs()[0], "--partitions", "1"}
	fixture.Do(append([]string{"run", fixture.Docs, "--no-index"}, cluster...)...)
	api := serve(t, fixture, append(cluster, "--allow-write")...) + "/api/v1/"
	awaitReply(t, api+"status", 200, `"instances":0`)
	send(t, "PUT", api+"document?id=a+note", "A kraken.").want(t, 200, "")
	send(t, "PUT", api+"document?id=withdrawn", "A mermaid.").want(t, 200, "")
	send(t, "DELETE", api+"document?id=withdrawn", "").want(t, 200, "")
	wantStates(t, api, map[string]string{"a note": "loading loader:", "note": "unknown :", "withdrawn": "unknown :", fixture.ID("ships.txt"): "loaded :"})

	fixture.Start("Watching", append([]string{"run", fixture.Docs, "--no-index", "--watch"}, cluster...)...)
	awaitReply(t, api+"state?id=a+note", 200, `"loaded"`)
	awaitReply(t, api+"status", 200, `"instances":1`)
}
