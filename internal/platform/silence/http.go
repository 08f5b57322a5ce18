package silence

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// Transport fails with ErrSilent when a server is silent at any point from the
// dial to the end of the answer's body.
type Transport struct {
	base  *http.Transport
	watch *Watch
	// lost holds, for a moment, the errors of the requests that went unanswered.
	// A client library that repeats one by itself would double the wait.
	lost sync.Map
}

// NewTransport takes base over, and sets how it dials.
func NewTransport(base *http.Transport, limit time.Duration) *Transport {
	t := &Transport{base: base, watch: NewWatch(limit)}
	// A dial outlives the request that began it. These two only make sure that it ends.
	base.TLSHandshakeTimeout = 2 * maxLimitFactor * limit
	dialer := &net.Dialer{Timeout: base.TLSHandshakeTimeout}
	base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return t.watch.count(conn), nil
	}
	return t
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	e := &exchange{transport: t, request: request, name: request.Method + " " + request.URL.String()}
	found, _ := t.lost.Load(e.name)
	lost, _ := found.(error)
	if err := cmp.Or(lost, t.watch.Down()); err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // as a RoundTripper must
		}
		return nil, err
	}
	e.ctx, e.cancel = context.WithCancelCause(request.Context())
	waiting := e.wait()
	response, err := t.base.RoundTrip(request.WithContext(httptrace.WithClientTrace(e.ctx, &httptrace.ClientTrace{GotConn: e.gotConn})))
	waiting.end()
	if err != nil {
		e.cancel(nil)
		return nil, Cause(e.ctx, err)
	}
	e.body, response.Body = response.Body, e
	return response, nil
}

// exchange is one request, and then the body of its answer.
type exchange struct {
	transport *Transport
	request   *http.Request
	name      string
	ctx       context.Context
	cancel    context.CancelCauseFunc
	conn      atomic.Pointer[countedConn]
	body      io.ReadCloser
}

func (e *exchange) gotConn(info httptrace.GotConnInfo) {
	conn := info.Conn
	for secure, ok := conn.(*tls.Conn); ok; secure, ok = conn.(*tls.Conn) { // twice, through an HTTPS proxy
		conn = secure.NetConn()
	}
	if counted, ok := conn.(*countedConn); ok {
		e.conn.Store(counted)
	}
}

func (e *exchange) wait() *wait {
	return (&wait{watch: e.transport.watch, progress: e.progress, abort: e.abort}).begin()
}

func (e *exchange) progress() uint64 {
	if conn := e.conn.Load(); conn != nil {
		return conn.moves.Load()
	}
	return 0
}

func (e *exchange) abort(cause error) {
	t := e.transport
	t.lost.Store(e.name, cause)
	time.AfterFunc(t.watch.downFor(), func() { t.lost.Delete(e.name) })
	// Whatever swallowed this connection has probably swallowed those too.
	t.base.CloseIdleConnections()
	e.cancel(cause)
}

// Cause returns the silence that ended a request's context, in place of the
// error that the ending gave. Any other error passes.
func Cause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, ErrSilent) {
		return cause
	}
	return err
}

// Read times only itself, so a slow consumer is no silence.
func (e *exchange) Read(p []byte) (int, error) {
	waiting := e.wait()
	n, err := e.body.Read(p)
	waiting.end()
	if err != nil && !errors.Is(err, io.EOF) && errors.Is(context.Cause(e.ctx), ErrSilent) {
		// The HTTP client names the server only for a failure before the answer.
		err = &url.Error{Op: e.request.Method, URL: e.request.URL.Redacted(), Err: context.Cause(e.ctx)}
	}
	return n, err
}

func (e *exchange) Close() error {
	defer e.cancel(nil)
	return e.body.Close()
}
