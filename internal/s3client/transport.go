package s3client

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	connectTimeout = 5 * time.Second
	// idleConnections covers the loader's parallel reads and the blob store's,
	// which would otherwise pay for a handshake per object.
	idleConnections = 128
)

var (
	errStalled = errors.New("the server stopped sending in the middle of its answer")
	errNotS3   = errors.New("the server answered a listing with a web page")
)

// transport bounds silence instead of total time, so a stalled server gives an
// error while a large object on a slow link still gets through.
type transport struct {
	base    *http.Transport
	silence time.Duration
}

func newTransport(tlsConfig *tls.Config, silence time.Duration) *transport {
	dialer := &net.Dialer{Timeout: min(connectTimeout, silence), KeepAlive: 30 * time.Second}
	return &transport{silence: silence, base: &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &impatientConn{conn, silence}, nil
		},
		TLSClientConfig:       tlsConfig,
		TLSHandshakeTimeout:   min(2*connectTimeout, silence),
		ResponseHeaderTimeout: silence,
		MaxIdleConnsPerHost:   idleConnections,
		IdleConnTimeout:       time.Minute,
		DisableCompression:    true, // an object stored with Content-Encoding arrives as stored
	}}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	response, err := t.base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	timer := time.AfterFunc(t.silence, func() { cancel(errStalled) })
	timer.Stop()
	response.Body = &impatientBody{response.Body, t.silence, timer, cancel}

	// minio refuses an object whose uploader set Expires to 0 or "never".
	response.Header.Del("Expires")
	// It also takes any well-formed page, such as a proxy's login form, for
	// the empty last page of a listing.
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") &&
		(request.URL.Query().Has("list-type") || request.URL.Query().Has("location")) {
		_ = response.Body.Close()
		return nil, errNotS3
	}
	return response, nil
}

// impatientConn fails an upload that the server has stopped reading.
type impatientConn struct {
	net.Conn
	silence time.Duration
}

func (c *impatientConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.silence)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// impatientBody times only its reads, so a slow consumer is not a stall.
type impatientBody struct {
	body    io.ReadCloser
	silence time.Duration
	timer   *time.Timer
	cancel  context.CancelCauseFunc
}

func (b *impatientBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.silence)
	defer b.timer.Stop()
	return b.body.Read(p)
}

func (b *impatientBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
