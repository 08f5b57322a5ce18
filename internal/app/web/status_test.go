package web_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/blackhole"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// measuredAnew returns a status that was measured after the call.
func measuredAnew(t *testing.T, api string) (status query.Overview) {
	t.Helper()
	first := get[query.Overview](t, api+"status")
	kafkatest.Eventually(t, "the status is measured again", func() bool {
		status = get[query.Overview](t, api+"status")
		return status.Time.After(first.Time)
	})
	return status
}

func TestTheRevisionChangesWithTheAnswersAndOnlyThen(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Write("broken.txt.gz", brokenGzip)
	fixture.Expect(command.SomeFailed, "run", fixture.Docs)
	api := serve(t, fixture) + "/api/v1/"
	last := get[query.Overview](t, api+"status").Revision
	after := func(what string, changes bool, args ...string) {
		t.Helper()
		if result := fixture.Try(args...); result.Status != command.Done && result.Status != command.SomeFailed {
			t.Fatalf("%s: %+v", what, result)
		}
		now := measuredAnew(t, api).Revision
		if (now != last) != changes {
			t.Errorf("after %s the revision went from %s to %s", what, last, now)
		}
		last = now
	}
	after("a scan that finds nothing", false, "scan")
	watch := fixture.Launch("run", fixture.Docs, "--watch", "--watch-interval", "10ms", "--log-level", "info")
	watch.Await(`(?s)(Watching(?:.*?scanned){5})`)
	after("a watch's scans", false, "status")
	watch.Stop()

	fixture.Write("ships.txt", "The boat left the harbour with her sails set.")
	after("an edit", true, "scan")
	fixture.Write("art.png", image)
	after("a skipped file", true, "scan")
	fixture.Remove("art.png")
	fixture.Write("sketch.png", image)
	after("its new name", true, "scan")
	table := filepath.Join(t.TempDir(), "authors.csv")
	admintest.Must(t, os.WriteFile(table, []byte("id,author\n"+fixture.ID("ships.txt")+",Ann\n"), 0o600))
	after("an import", true, "metadata", "import", table)
	after("a rescoring", true, "run", fixture.Docs, "--top", "2")
	after("a rebuild", true, "rebuild")
	fixture.Remove("ships.txt")
	after("a deletion", true, "scan")
	if other := get[query.Overview](t, serve(t, fixture)+"/api/v1/status").Revision; other != last {
		t.Errorf("another server has the revision %s, not %s", other, last)
	}
}

func TestStatusAndSearchesNameASilentKafkaLongBeforeTheirRequestsEnd(t *testing.T) {
	t.Parallel()
	hole := blackhole.Listen(t)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return hole, nil }))
	admintest.Must(t, err)
	t.Cleanup(cluster.Close)
	fixture, brokers := seaFixture(t), "--brokers="+hole.Addr().String()
	fixture.Do("run", fixture.Docs, "--no-index", "--partitions", "1", brokers)
	status := serve(t, fixture, brokers, "--request-timeout", "1h") + "/api/v1/status"
	awaitReply(t, status, 200, `"documents":2`)
	hole.Swallow()
	var asking sync.WaitGroup
	asking.Go(func() {
		send(t, "GET", strings.TrimSuffix(status, "status")+"searches", "").want(t, 503, "Kafka at "+hole.Addr().String())
	})
	defer asking.Wait()
	awaitReply(t, status, 503, "Kafka at "+hole.Addr().String())
}
