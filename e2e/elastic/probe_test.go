package elastic_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
)

// testProbe holds a write back until a probe has been answered. An index that
// the probe read would not be idle, and so be refreshed every second of a load.
func (c *cluster) testProbe(t *testing.T) {
	const prefix = "termflow-idle"
	target, err := url.Parse(c.URL)
	op.Must(t, err)
	engine, probed := httputil.NewSingleHostReverseProxy(target), make(chan struct{})
	release := sync.OnceFunc(func() { close(probed) })
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/_bulk" {
			<-probed
		}
		engine.ServeHTTP(w, r)
		if r.Method == http.MethodHead {
			release()
		}
	}))
	defer proxy.Close()
	defer release()

	index := c.open(t, prefix, 1<<20)
	op.Must(t, index.Prepare(t.Context(), 1, search.Stamp{}))
	op.Must(t, index.Activate(t.Context(), 1))
	slowed := &cluster{&stack.Search{URL: proxy.URL}, c.password}
	outcomes, err := slowed.open(t, prefix, 1<<20).Write(t.Context(), 1, []search.Op{{Document: &search.Document{Header: search.Header{ID: "a"}, Text: "whale"}}})
	op.Must(t, err)
	op.Must(t, outcomes[0].Err)
	op.Mentions(t, c.admin(t, http.MethodGet, "/"+prefix+"-*/_stats/get?filter_path=_all.total.get.total", ""), `"total":0`)
	op.Must(t, index.Drop(t.Context(), 1))
}
