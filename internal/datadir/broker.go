package datadir

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// BrokerAddress is what the embedded broker calls itself. Nothing listens
// there: DialBroker ignores the address.
const BrokerAddress = "embedded:9092"

// ErrUnreadable means that the embedded broker cannot start from its files.
var ErrUnreadable = errors.New("cannot read the topics")

// DiscardTopics deletes the files of a broker that cannot start from them.
func (f *Folder) DiscardTopics() error { return os.RemoveAll(f.topicsDir()) }

// HasTopics reports whether an embedded broker has ever run here.
func (f *Folder) HasTopics() bool {
	_, err := os.Stat(f.topicsDir())
	return err == nil
}

// StartBroker makes sure that some process hosts the broker.
func (f *Folder) StartBroker(ctx context.Context) error { return f.broker.reach(ctx) }

// DialBroker connects to the embedded broker.
func (f *Folder) DialBroker(ctx context.Context, _, _ string) (net.Conn, error) {
	return f.broker.dial(ctx)
}

func (f *Folder) topicsDir() string { return filepath.Join(f.path, "kafka") }

func (f *Folder) serveBroker(listener net.Listener) (stop func() error, err error) {
	if err := f.recoverCompaction(); err != nil {
		return nil, err
	}
	clients := &brokerListener{Listener: listener}
	cluster, err := newCluster(f.topicsDir(), kfake.ListenFn(func(string, string) (net.Listener, error) { return clients, nil }))
	if err != nil {
		return nil, fmt.Errorf("%w in %s; run `termflow reset` and load again: %w", ErrUnreadable, f.topicsDir(), err)
	}
	return func() error {
		cluster.Close()
		clients.hangUp()
		return nil
	}, nil
}

func newCluster(dir string, options ...kfake.Opt) (*kfake.Cluster, error) {
	const century = "3153600000000"
	return kfake.NewCluster(append(options,
		kfake.NumBrokers(1), kfake.DataDir(dir), kfake.GroupMinSessionTimeout(time.Second),
		// kfake compacts in place, so being killed meanwhile would lose records: see compact.
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": century}),
	)...)
}

// brokerListener gives a Unix socket the host and port that Kafka's protocol
// needs, and remembers its connections.
type brokerListener struct {
	net.Listener

	conns sync.Map
}

type brokerAddress struct{}

func (brokerAddress) Network() string { return "tcp" }
func (brokerAddress) String() string  { return BrokerAddress }

func (l *brokerListener) Addr() net.Addr { return brokerAddress{} }

func (l *brokerListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	tracked := &brokerConn{conn, l}
	l.conns.Store(tracked, conn)
	return tracked, nil
}

// hangUp tells clients at once that they need a new host.
func (l *brokerListener) hangUp() {
	for _, conn := range l.conns.Range {
		if open, ok := conn.(net.Conn); ok {
			_ = open.Close()
		}
	}
}

type brokerConn struct {
	net.Conn

	listener *brokerListener
}

func (c *brokerConn) Close() error {
	c.listener.conns.Delete(c)
	return c.Conn.Close()
}
