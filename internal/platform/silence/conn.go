package silence

import (
	"net"
	"sync/atomic"
)

// maxUnsent is the most that is written at once, and that may wait unsent in the
// kernel. With its usual megabytes, an upload would seem done long before a
// slow link had carried it, and the rest of its time would pass for silence.
const maxUnsent = 32 << 10

// countedConn shows whether bytes are moving.
type countedConn struct {
	net.Conn

	watch *Watch
	moves atomic.Uint64
}

func (w *Watch) count(conn net.Conn) *countedConn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		limitUnsent(tcp, maxUnsent)
	}
	return &countedConn{Conn: conn, watch: w}
}

func (c *countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.moves.Add(1)
		c.watch.heard.Add(1)
	}
	return n, err
}

func (c *countedConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = c.Conn.Write(p[written:min(written+maxUnsent, len(p))])
		written += n
		c.moves.Add(1)
	}
	return written, err
}

// Conn watches a connection that is read only when an answer is due. After a
// silence it is closed, and fails with ErrSilent.
func (w *Watch) Conn(conn net.Conn) net.Conn { return &watchedConn{countedConn: w.count(conn)} }

// HeldConn is Conn for requests that the server may rightly sit on. It fails
// only when another connection finds the server down.
func (w *Watch) HeldConn(conn net.Conn) net.Conn {
	return &watchedConn{countedConn: w.count(conn), held: true}
}

type watchedConn struct {
	*countedConn

	held  bool
	cause atomic.Pointer[error]
}

func (c *watchedConn) Read(p []byte) (int, error) { return c.await(c.countedConn.Read, p, nil) }

func (c *watchedConn) Write(p []byte) (int, error) {
	return c.await(c.countedConn.Write, p, c.moves.Load)
}

func (c *watchedConn) await(transfer func([]byte) (int, error), p []byte, progress func() uint64) (int, error) {
	waiting := (&wait{watch: c.watch, progress: progress, held: c.held, abort: c.cut}).begin()
	n, err := transfer(p)
	waiting.end()
	if cause := c.cause.Load(); err != nil && cause != nil {
		err = *cause
	}
	return n, err
}

func (c *watchedConn) cut(cause error) {
	c.cause.Store(&cause)
	_ = c.Close() // it fails only if the connection is closed already
}
