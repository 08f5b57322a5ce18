package elastic

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/search"
)

// pastTheLimit is longer than a silent node may hold a request.
const pastTheLimit = probeEvery + probeLimit + 2*time.Second

// deaf returns the address of a socket whose connections nobody ever reads.
func deaf(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func hang(r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the client leave
	<-r.Context().Done()
}

func writeOnce(t *testing.T, index *Index, size int) error {
	t.Helper()
	outcomes, err := index.Write(t.Context(), 1, texts(size))
	return errors.Join(err, outcomes[0].Err)
}

func TestSilenceIsToldFromSlowness(t *testing.T) {
	t.Parallel()
	opened := func(urls ...string) *Index {
		index, err := Open(withDefaults(Options{URLs: urls}), "termflow")
		must(t, err)
		index.transport.current.Store(0)
		return index
	}
	const written = `{"items":[{"index":{"status":201}}]}`
	silent := func(t *testing.T, index *Index, err error) {
		t.Helper()
		if !errors.Is(err, silence.ErrSilent) || !errors.Is(err, search.ErrUnavailable) || !strings.Contains(err.Error(), index.options.Address()) {
			t.Errorf("got %v, want a silence with the server's name", err)
		}
	}
	//nolint:thelper // each is a subtest
	cases := map[string]func(t *testing.T){
		"from the start": func(t *testing.T) {
			index := opened("http://" + deaf(t))
			silent(t, index, index.Ping(t.Context()))
		},
		"in the TLS handshake": func(t *testing.T) {
			index := opened("https://" + deaf(t))
			silent(t, index, index.Ping(t.Context()))
		},
		"in an upload": func(t *testing.T) {
			index := opened("http://" + deaf(t))
			silent(t, index, writeOnce(t, index, 20<<20))
		},
		"in an answer": func(t *testing.T) {
			index := served(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					_, _ = io.WriteString(w, `{"items":[`)
					_ = http.NewResponseController(w).Flush()
				}
				hang(r)
			})
			silent(t, index, writeOnce(t, index, 1))
		},
		"a silent node is passed over": func(t *testing.T) {
			living := httptest.NewServer(limited(1<<20, nil))
			defer living.Close()
			must(t, writeOnce(t, opened("http://"+deaf(t), "http://"+deaf(t), living.URL), 1))
		},
		"a slow bulk finishes": func(t *testing.T) {
			must(t, writeOnce(t, served(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/_bulk" {
					time.Sleep(pastTheLimit)
				}
				_, _ = io.WriteString(w, written)
			}), 1))
		},
		"an answer that trickles finishes, though the probe is stuck": func(t *testing.T) {
			must(t, writeOnce(t, served(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodHead {
					hang(r)
					return
				}
				for i := range len(written) {
					_, _ = io.WriteString(w, written[i:i+1])
					_ = http.NewResponseController(w).Flush()
					time.Sleep(pastTheLimit / time.Duration(len(written)))
				}
			}), 1))
		},
		"a slow scroll finishes": func(t *testing.T) {
			var pages atomic.Int64
			index := served(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost && r.URL.Path == scrollPath && pages.Add(1) == 1 {
					time.Sleep(pastTheLimit)
				}
				if pages.Load() > 1 {
					_, _ = io.WriteString(w, `{}`)
					return
				}
				_, _ = io.WriteString(w, `{"_scroll_id":"s","hits":{"hits":[{"_source":{"id":"a"}}]}}`)
			})
			visits := 0
			must(t, index.Scan(t.Context(), 1, search.KindKeywords, func(search.Entry) error { visits++; return nil }))
			if visits != 2 {
				t.Errorf("got %d of 2 pages", visits)
			}
		},
	}
	// They only wait, so more run at once than t.Parallel would allow.
	var running sync.WaitGroup
	for name, test := range cases {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}
