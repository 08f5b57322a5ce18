package web_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

func (c *client) awaitStatus(what string, holds func(query.Overview) bool) (status query.Overview) {
	c.t.Helper()
	eventually(c.t, what, func() bool {
		status = ask[query.Overview](c, "status")
		return holds(status)
	})
	return status
}

// settledWith goes by the tokenizer's count, which is measured with the offsets. That of the documents is taken later.
func settledWith(documents int64) func(query.Overview) bool {
	return func(s query.Overview) bool {
		return s.Settled && slices.ContainsFunc(s.Stages, func(stage corpus.Stage) bool { return stage.Name == "tokenizer" && stage.Done == documents })
	}
}

func TestStatusFollowsWhatTheEngineShows(t *testing.T) {
	folder, cluster := seaFolder(t), clusterFlags(t)
	prefix, engine := cluster[3], cluster[5]
	watch := slices.Concat([]string{"run", folder, "--data", t.TempDir(), "--partitions", "2", "--watch", "--watch-interval", "200ms"}, cluster)
	writer := newClient(t, listen(t, watch...))
	writer.awaitReady()
	writer.awaitStatus("the load", settledWith(4))
	tell := func(method, path, body string) {
		t.Helper()
		if answer, text := fetch(t, method, engine+"/"+prefix+"-*/"+path, body); answer.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s", path, text)
		}
	}
	tell(http.MethodPut, "_settings", `{"refresh_interval": -1}`)
	tell(http.MethodPost, "_refresh", "")

	proxy := stack.NewProxy(t, engine)
	c := newClient(t, listen(t, slices.Concat([]string{"serve", "--data", t.TempDir()}, cluster[:5], []string{proxy.URL}, cluster[6:])...))
	c.awaitReady()
	write(t, folder, "squid.txt", "A squid.", 22)
	unseen := c.awaitStatus("the new document", settledWith(5))
	state := "state?id=" + url.QueryEscape(filepath.Join(folder, "squid.txt"))
	if got := ask[query.State](c, state); got.State != query.StateLoading || ask[search.Results](c, "search?q=squid").Total != 0 {
		t.Fatalf("before the engine's refresh: %+v", got)
	}
	for _, stage := range unseen.Stages {
		if stage.Instances != 1 {
			t.Errorf("beside one watch: %+v", stage)
		}
	}
	stays := func(what, revision, trouble string, since query.Overview) query.Overview {
		t.Helper()
		now := c.awaitStatus(what, func(s query.Overview) bool {
			return s.Time.After(since.Time) && strings.Contains(s.Trouble, trouble) && (trouble == "") == (s.Trouble == "")
		})
		if now.Revision != revision {
			t.Errorf("%s has changed the revision", what)
		}
		return now
	}
	stays("a quiet watch", unseen.Revision, "", unseen)

	tell(http.MethodPost, "_refresh", "")
	seen := c.awaitStatus("a new revision", func(s query.Overview) bool { return s.Revision != unseen.Revision })
	if got := ask[query.State](c, state); got.State != query.StateLoaded {
		t.Errorf("after the engine's refresh: %+v", got)
	}

	proxy.Away()
	seen = stays("an engine that is away", seen.Revision, "cannot reach "+proxy.URL, seen)
	must(t, proxy.Back())
	hole := stack.NewBlackHole(proxy)
	seen = stays("an engine that hangs", seen.Revision, "has not answered", seen)
	hole.Heal()
	stays("its return", seen.Revision, "", seen)
}
