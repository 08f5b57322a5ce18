package datadir

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// BrokerAddress is what the embedded broker calls itself. Nothing listens
// there: DialBroker ignores the address.
const BrokerAddress = "embedded:9092"

// ErrUnreadable means that the embedded broker cannot start from its files.
var ErrUnreadable = errors.New("cannot read the topics")

// DiscardTopics deletes the files of a broker that cannot start from them.
func (f *Folder) DiscardTopics() error {
	return errors.Join(os.RemoveAll(f.spareDir()), os.RemoveAll(f.topicsDir()))
}

// HasTopics reports whether an embedded broker has ever run here.
func (f *Folder) HasTopics() bool { return exists(f.topicsDir()) }

// StartBroker makes sure that some process hosts the broker.
func (f *Folder) StartBroker(ctx context.Context) error { return f.broker.reach(ctx) }

// DialBroker connects to the embedded broker.
func (f *Folder) DialBroker(ctx context.Context, _, _ string) (net.Conn, error) {
	return f.broker.dial(ctx)
}

// BrokerIsElsewhere reports whether another process hosts the broker, and has finished loading it.
func (f *Folder) BrokerIsElsewhere() bool {
	return !f.broker.hosting() && exists(f.broker.base+".address")
}

func (f *Folder) topicsDir() string { return filepath.Join(f.path, "kafka") }

func (f *Folder) serveBroker(listener net.Listener) (stop func() error, err error) {
	clients := &brokerListener{Listener: listener, ready: make(chan struct{})}
	defer close(clients.ready)
	var cluster *kfake.Cluster
	err = f.withFiles(func() (err error) {
		if err := f.recoverCompaction(); err != nil {
			return err
		}
		if err := f.mendFiles(); err != nil {
			return err
		}
		cluster, err = newCluster(f.topicsDir(), kfake.ListenFn(func(string, string) (net.Listener, error) { return clients, nil }))
		return err
	})
	if _, damaged := errors.AsType[*json.SyntaxError](err); damaged {
		return nil, fmt.Errorf("%w in %s; run `termflow reset` and load again: %w", ErrUnreadable, f.topicsDir(), err)
	} else if err != nil {
		return nil, cmp.Or(f.Full(), fmt.Errorf("cannot open the topics in %s: %w", f.topicsDir(), err))
	}
	cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		if err := f.markUnsynced(); err != nil {
			cluster.KeepControl()
			return nil, err, true // the client is cut off, and tries again
		}
		cluster.DropControl()
		return nil, nil, false
	})
	stopAnswering := f.answerCompactions()
	return func() error {
		stopAnswering()
		if f.Gone() {
			return nil // it is left idle, since it cannot stop without saving its state over whatever is there now
		}
		cluster.Close() // which hangs up on the clients, so they look for a new host
		if err := f.syncStopped(); err != nil || !exists(f.spareDir()) {
			return err
		}
		return f.SyncTopics() // drops the spares of deleted topics
	}, nil
}

func newCluster(dir string, options ...kfake.Opt) (*kfake.Cluster, error) {
	const century = "3153600000000"
	return kfake.NewCluster(append(options,
		kfake.NumBrokers(1), kfake.DataDir(dir), kfake.GroupMinSessionTimeout(time.Second),
		kfake.BrokerConfigs(map[string]string{
			// kfake compacts in place, so being killed meanwhile would lose records: see compact.
			"log.cleaner.backoff.ms": century,
			// Unlike Kafka, it would apply its default of seven days to compacted topics too.
			"log.retention.ms": "-1",
			// A laptop is often idle for longer than that.
			"offset.retention.ms": century,
		}),
	)...)
}

// brokerListener gives a Unix socket the host and port that Kafka's protocol needs.
type brokerListener struct {
	net.Listener

	ready chan struct{} // closed once writes are watched for
}

// Addr uses UnixAddr only because that prints whatever name it is given.
func (l *brokerListener) Addr() net.Addr { return &net.UnixAddr{Net: "tcp", Name: BrokerAddress} }

func (l *brokerListener) Accept() (net.Conn, error) {
	<-l.ready
	return l.Listener.Accept()
}
