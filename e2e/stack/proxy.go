package stack

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy stands on loopback in front of S3 or the search engine, so that a test
// can break or secure its own view of a shared server. It is safe for concurrent use.
type Proxy struct {
	// URL is what the code under test is given in place of the server's.
	URL string

	address string
	tls     *tls.Config
	forward *httputil.ReverseProxy
	filter  atomic.Pointer[Filter]
	refused atomic.Int64

	mu       sync.Mutex
	listener net.Listener
	server   *http.Server // nil while away
}

// A Filter either lets a request through, or answers it and returns false.
type Filter func(http.ResponseWriter, *http.Request) (pass bool)

// NewProxy starts a plain HTTP proxy to the server at the target URL. It ends with the test.
func NewProxy(tb testing.TB, target string) *Proxy {
	tb.Helper()
	return newProxy(tb, target, nil)
}

// NewTLSProxy is [NewProxy] for HTTPS, with a certificate issued by ca.
func NewTLSProxy(tb testing.TB, target string, ca *CA) *Proxy {
	tb.Helper()
	return newProxy(tb, target, &tls.Config{
		Certificates: []tls.Certificate{ca.Issue(tb, "proxy").TLS},
		MinVersion:   tls.VersionTLS12,
	})
}

func newProxy(tb testing.TB, target string, tlsConfig *tls.Config) *Proxy {
	tb.Helper()
	upstream, err := url.Parse(target)
	must(tb, err)
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 32}
	p := &Proxy{address: FreeAddress(tb), tls: tlsConfig}
	p.forward = &httputil.ReverseProxy{
		// The Host header, path and query stay as they came, because S3 clients sign them.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = upstream.Scheme, upstream.Host
		},
		Transport: transport,
		ErrorLog:  quiet,
	}
	p.URL = "http://" + p.address
	if tlsConfig != nil {
		p.URL = "https://" + p.address
	}
	must(tb, p.Back())
	tb.Cleanup(func() {
		p.Away()
		transport.CloseIdleConnections()
	})
	return p
}

// quiet drops reports of cut connections and failed handshakes, which tests cause on purpose.
var quiet = log.New(io.Discard, "", 0)

// Away cuts open connections and refuses new ones, like a server that is down.
func (p *Proxy) Away() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		_ = p.server.Close()   // The connections are cut whatever it reports.
		_ = p.listener.Close() // Serve may not have taken it yet.
		p.server = nil
	}
}

// Back undoes [Proxy.Away], at the same address.
func (p *Proxy) Back() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		return nil
	}
	listener, err := listen(p.address)
	if err != nil {
		return fmt.Errorf("start the proxy: %w", err)
	}
	if p.tls != nil {
		listener = tls.NewListener(listener, p.tls)
	}
	server := &http.Server{Handler: http.HandlerFunc(p.handle), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
	p.server, p.listener = server, listener
	go func() { _ = server.Serve(listener) }() // It returns when Away closes it.
	return nil
}

// SetFilter puts a filter, such as [Throttle] or [BasicAuth], before every
// later request. Nil lets all through again.
func (p *Proxy) SetFilter(filter Filter) { p.filter.Store(&filter) }

// Refused counts the requests that filters have answered, to show that a fault was felt.
func (p *Proxy) Refused() int { return int(p.refused.Load()) }

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	if filter := p.filter.Load(); filter != nil && *filter != nil && !(*filter)(w, r) {
		p.refused.Add(1)
		return
	}
	p.forward.ServeHTTP(w, r)
}
