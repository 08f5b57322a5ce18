package stack

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
)

// KafkaProxy stands in front of a single plaintext broker on 127.0.0.1, so that a
// test can cut one client off from it. It is safe for concurrent use.
type KafkaProxy struct {
	// Address is what the code under test is given in place of the broker's.
	Address string

	broker, own netip.AddrPort
	refused     atomic.Int64

	mu   sync.Mutex
	open context.Context // ends when the proxy goes away
	cut  context.CancelFunc
}

// NewKafkaProxy starts a proxy, which ends with the test.
func NewKafkaProxy(tb testing.TB, broker string) *KafkaProxy {
	tb.Helper()
	upstream, err := netip.ParseAddrPort(broker)
	must(tb, err)
	listener, err := listen(hostPort(0))
	must(tb, err)
	address := listener.Addr().String()
	p := &KafkaProxy{Address: address, broker: upstream, own: netip.MustParseAddrPort(address)}
	p.Back()
	tb.Cleanup(func() {
		_ = listener.Close()
		p.Away()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client)
		}
	}()
	return p
}

// Away cuts open connections, and hangs up on new ones.
func (p *KafkaProxy) Away() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Back undoes [KafkaProxy.Away].
func (p *KafkaProxy) Back() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open, p.cut = context.WithCancel(context.Background())
}

// Refused counts the connections that it has hung up on, to show that a fault was felt.
func (p *KafkaProxy) Refused() int { return int(p.refused.Load()) }

func (p *KafkaProxy) serve(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	open := p.open
	p.mu.Unlock()
	broker, err := new(net.Dialer).DialContext(open, "tcp", p.broker.String())
	if err != nil {
		p.refused.Add(1)
		return
	}
	defer broker.Close()
	defer context.AfterFunc(open, func() { _ = broker.Close() })()
	go func() {
		_, _ = io.Copy(broker, client) // either side may hang up
		_ = broker.Close()
	}()
	for err == nil {
		err = p.passReply(client, broker)
	}
}

// passReply puts the proxy's address wherever the broker names its own, or the client would go there next.
func (p *KafkaProxy) passReply(client io.Writer, broker io.Reader) error {
	var reply bytes.Buffer
	if _, err := io.CopyN(&reply, broker, 4); err != nil {
		return err
	}
	if _, err := io.CopyN(&reply, broker, int64(binary.BigEndian.Uint32(reply.Bytes()))); err != nil {
		return err
	}
	_, err := client.Write(bytes.ReplaceAll(reply.Bytes(), advertised(p.broker), advertised(p.own)))
	return err
}

// advertised returns an address as Kafka's replies spell it.
func advertised(address netip.AddrPort) []byte {
	return binary.BigEndian.AppendUint32([]byte(address.Addr().String()), uint32(address.Port()))
}
