package kafka

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/internal/platform/silence"
)

const (
	// hungAfter is short of dialTimeout, which leaves kafka-go time to dial the next broker.
	hungAfter = dialTimeout * 3 / 4
	shunFor   = 10 * time.Second
)

var errHung = errors.New("it takes connections but does not answer")

// DialFunc opens a connection to a broker.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// hangWatch refuses, for a while, to dial a broker that has left a connection
// unanswered. kafka-go tries the next broker only when a dial fails, and the
// kernel of a hung one still accepts, so it would block the whole cluster.
type hangWatch struct {
	connect   DialFunc
	elsewhere func() bool
	silence   *silence.Watch // for brokers that fall silent later on
	shuns     bool           // false if no other broker is listed
	hangs     atomic.Int64   // how many connections have gone unanswered
	hungAt    sync.Map       // address → time.Time
}

func newHangWatch(env Environment, brokers []string) *hangWatch {
	w := &hangWatch{connect: env.Dial, elsewhere: env.Elsewhere, silence: silence.NewWatch(silence.Limit), shuns: len(brokers) > 1}
	if w.connect == nil {
		w.connect = (&net.Dialer{Timeout: hungAfter}).DialContext
	}
	return w
}

func (w *hangWatch) inProcess() bool { return w.elsewhere != nil && !w.elsewhere() }

// unanswered reports whether err is from a new connection that got no answer in time.
func (w *hangWatch) unanswered(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return !w.inProcess() && (errors.Is(err, errHung) || ok && network.Timeout())
}

func (w *hangWatch) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return w.open(ctx, network, address, w.silence.Conn)
}

// dialCoordinator is dial for a group's member, whose join is held until the others have joined.
func (w *hangWatch) dialCoordinator(ctx context.Context, network, address string) (net.Conn, error) {
	return w.open(ctx, network, address, w.silence.HeldConn)
}

func (w *hangWatch) open(ctx context.Context, network, address string, watch func(net.Conn) net.Conn) (net.Conn, error) {
	if err := w.silence.Down(); err != nil {
		return nil, err
	}
	last, _ := w.hungAt.Load(address)
	if at, ok := last.(time.Time); ok && w.shuns && time.Since(at) < shunFor {
		return nil, &net.OpError{Op: "dial", Net: network, Addr: kafkago.TCP(address), Err: errHung}
	}
	conn, err := w.connect(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if !w.inProcess() {
		conn = watch(conn)
	}
	watched := &watchedConn{Conn: conn, watch: w, address: address, opened: time.Now()}
	// A group's SASL exchange has no deadline of its own.
	time.AfterFunc(dialTimeout, func() {
		if !watched.answered.Load() {
			_ = conn.SetDeadline(time.Now()) // it fails only if the connection is closed already
		}
	})
	return watched, nil
}

// watchedConn relies on every connection starting with a request that a broker answers at once.
type watchedConn struct {
	net.Conn

	watch    *hangWatch
	address  string
	opened   time.Time
	answered atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.answered.Store(true)
	}
	return n, err
}

func (c *watchedConn) Close() error {
	if !c.answered.Load() && time.Since(c.opened) >= hungAfter {
		c.watch.hungAt.Store(c.address, time.Now())
		c.watch.hangs.Add(1)
	}
	return c.Conn.Close()
}
