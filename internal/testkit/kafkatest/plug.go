package kafkatest

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/termflow/termflow/internal/platform/retry"
)

// Plug is a client's network. Once it is pulled, the client's calls fail and
// the broker hears nothing more, as when a machine dies.
//
// The sockets stay open, because kfake never expires a group member whose
// connection closes in the middle of a join.
type Plug struct {
	mu     sync.Mutex
	conns  []net.Conn
	pulled bool
}

func (p *Plug) dial(ctx context.Context, network, address string) (net.Conn, error) {
	var conn net.Conn
	err := p.unlessPulled(func() (err error) {
		if conn, err = new(net.Dialer).DialContext(ctx, network, address); err == nil {
			p.conns = append(p.conns, conn)
		}
		return err
	})
	if errors.Is(err, net.ErrClosed) {
		return nil, retry.Permanent(err) // or a crashed service would spend its drain time retrying
	}
	if err != nil {
		return nil, err
	}
	return pluggedConn{conn, p}, nil
}

// Pull fails every connection, and refuses new ones.
func (p *Plug) Pull() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pulled = true
	for _, conn := range p.conns {
		_ = conn.SetDeadline(time.Unix(1, 0))
	}
}

func (p *Plug) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
}

func (p *Plug) unlessPulled(act func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pulled {
		return net.ErrClosed
	}
	return act()
}

// pluggedConn keeps the client from closing or reviving a pulled connection.
type pluggedConn struct {
	net.Conn

	plug *Plug
}

func (c pluggedConn) Close() error { return c.plug.unlessPulled(c.Conn.Close) }

func (c pluggedConn) SetDeadline(t time.Time) error {
	return c.plug.unlessPulled(func() error { return c.Conn.SetDeadline(t) })
}

func (c pluggedConn) SetReadDeadline(t time.Time) error {
	return c.plug.unlessPulled(func() error { return c.Conn.SetReadDeadline(t) })
}

func (c pluggedConn) SetWriteDeadline(t time.Time) error {
	return c.plug.unlessPulled(func() error { return c.Conn.SetWriteDeadline(t) })
}
