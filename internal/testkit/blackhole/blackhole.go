// Package blackhole makes a test's server fall silent without closing anything.
package blackhole

import (
	"net"
	"sync"
	"testing"
	"time"
)

// Listener is on loopback. Give it to the server in place of its own.
type Listener struct {
	net.Listener

	ended <-chan struct{}

	mu      sync.Mutex
	silent  bool
	healed  int // how many silences have ended
	allowed int // if positive, the bytes left before it falls silent
	pause   time.Duration
}

// Listen returns a listener that works until it is told otherwise.
func Listen(t testing.TB) *Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return &Listener{Listener: listener, ended: t.Context().Done()}
}

// Swallow stops all traffic. Connections are still accepted.
func (l *Listener) Swallow() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silent = true
}

// SwallowAfter is Swallow once about this many more bytes have passed, either way.
func (l *Listener) SwallowAfter(bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.allowed = bytes
}

// Silent reports whether traffic is being swallowed.
func (l *Listener) Silent() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.silent
}

// Heal lets new connections work. Those from before stay silent for good.
func (l *Listener) Heal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silent = false
	l.healed++
}

// Throttle limits each connection to about this many bytes a second.
func (l *Listener) Throttle(rate int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pause = time.Second / time.Duration(rate)
}

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if tcp, ok := accepted.(*net.TCPConn); ok {
		_ = tcp.SetReadBuffer(64 << 10) // or loopback's megabytes would hide a throttled upload
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return &conn{Conn: accepted, listener: l, healed: l.healed}, nil
}

const piece = 4 << 10

type conn struct {
	net.Conn

	listener *Listener
	healed   int
}

// pass holds swallowed bytes until the test ends.
func (c *conn) pass(bytes int) error {
	l := c.listener
	l.mu.Lock()
	swallowed, pause := l.silent || l.healed > c.healed, l.pause
	if l.allowed > 0 {
		l.allowed -= bytes
		l.silent = l.silent || l.allowed <= 0
	}
	l.mu.Unlock()
	if swallowed {
		<-l.ended
		return net.ErrClosed
	}
	time.Sleep(time.Duration(bytes) * pause)
	return nil
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), piece)])
	if err := c.pass(n); err != nil {
		return 0, err
	}
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		next := p[written:min(written+piece, len(p))]
		if err = c.pass(len(next)); err == nil {
			var n int
			n, err = c.Conn.Write(next)
			written += n
		}
	}
	return written, err
}
