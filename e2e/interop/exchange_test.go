package interop_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/franzgo"
	"github.com/termflow/termflow/pkg/largemsg/kafkago"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
)

const threshold = 1000

// settings are properties, less their prefix, on top of those for the test's store.
type settings map[string]string

func properties(tb testing.TB, bucket string, extra settings) map[string]string {
	tb.Helper()
	servers := stack.Servers(tb)
	all := settings{
		"base.path":            "s3://" + bucket + "/Base/",
		"max.byte.size":        strconv.Itoa(threshold),
		"s3.endpoint":          servers.S3Endpoint,
		"s3.region":            "us-east-1",
		"s3.access.key":        servers.S3AccessKey,
		"s3.secret.key":        servers.S3SecretKey,
		"s3.path.style.access": "true",
	}
	maps.Copy(all, extra)
	prefixed := map[string]string{}
	for name, value := range all {
		prefixed["large.message."+name] = value
	}
	return prefixed
}

// codecFrom configures Go from the very properties that the peer gets.
func codecFrom(tb testing.TB, properties map[string]string, adjust func(*largemsg.Config)) *largemsg.Codec {
	tb.Helper()
	cfg, err := largemsg.ConfigFromProperties(properties)
	check(tb, err)
	cfg.Store, err = s3store.FromProperties(properties)
	check(tb, err)
	if adjust != nil {
		adjust(&cfg)
	}
	codec, err := largemsg.New(cfg)
	check(tb, err)
	return codec
}

func createTopic(tb testing.TB, configs ...kafka.ConfigEntry) string {
	tb.Helper()
	topic := stack.Prefix(tb) + ".Mixed_Case"
	client := kafka.Client{Addr: kafka.TCP(stack.Servers(tb).Brokers...)}
	created, err := client.CreateTopics(tb.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1, ConfigEntries: configs}},
	})
	check(tb, err)
	check(tb, created.Errors[topic])
	return topic
}

// exchange is one partition and one bucket that Go shares with a peer. Each
// write appends a set of records, and each read takes the latest set.
type exchange struct {
	peer          *peer
	bucket, topic string
	writer        *kafka.Writer
	offset        int64
	count         int
}

func newExchange(t *testing.T, p *peer) *exchange {
	t.Helper()
	x := &exchange{peer: p, bucket: stack.Bucket(t), topic: createTopic(t)}
	transport := &kafka.Transport{MetadataTTL: time.Second}
	x.writer = &kafka.Writer{
		Addr: kafka.TCP(stack.Servers(t).Brokers...), Topic: x.topic, Transport: transport,
		RequiredAcks: kafka.RequireAll, BatchTimeout: time.Millisecond,
	}
	t.Cleanup(func() {
		check(t, x.writer.Close())
		transport.CloseIdleConnections()
	})
	return x
}

// scenario is how both sides are set up.
type scenario struct {
	settings settings
	keys     largemsg.KeyMode
	adjust   func(*largemsg.Config)
}

func (x *exchange) codec(t *testing.T, s scenario) *largemsg.Codec {
	t.Helper()
	return codecFrom(t, properties(t, x.bucket, s.settings), func(cfg *largemsg.Config) {
		if cfg.Keys = s.keys; s.adjust != nil {
			s.adjust(cfg)
		}
	})
}

func (x *exchange) ask(t *testing.T, op string, s scenario, records []pair) []pair {
	t.Helper()
	return x.peer.call(t, request{
		Op: op, Topic: x.topic, Properties: properties(t, x.bucket, s.settings),
		Keys: s.keys != largemsg.PlainKeys, Records: records, Offset: x.offset, Count: x.count,
	}).Records
}

func (x *exchange) appended(records []pair) {
	x.offset, x.count = x.offset+int64(x.count), len(records)
}

func (x *exchange) peerWrites(t *testing.T, s scenario, records []pair) {
	t.Helper()
	x.ask(t, "produce", s, records)
	x.appended(records)
}

func (x *exchange) goWrites(t *testing.T, s scenario, records []pair) {
	t.Helper()
	messages := make([]kafka.Message, len(records))
	for i, r := range records {
		messages[i] = kafka.Message{Key: r.Key, Value: r.Value}
	}
	check(t, kafkago.NewWriter(x.writer, x.codec(t, s)).WriteMessages(t.Context(), messages...))
	x.appended(records)
}

// goReads uses the other adapter, so that both meet a real broker.
func (x *exchange) goReads(t *testing.T, s scenario) []pair {
	t.Helper()
	client := x.consumer(t)
	defer client.Close()
	var pairs []pair
	for _, r := range pollCount(t, franzgo.Wrap(client, x.codec(t, s)).PollFetches, x.count) {
		pairs = append(pairs, pair{Key: r.Key, Value: r.Value})
		if len(r.Headers) > 0 {
			t.Errorf("decoding left the headers %q", r.Headers)
		}
	}
	return pairs
}

// wire returns the latest set as it is in Kafka.
func (x *exchange) wire(t *testing.T) []*kgo.Record {
	t.Helper()
	client := x.consumer(t)
	defer client.Close()
	return pollCount(t, client.PollFetches, x.count)
}

func (x *exchange) consumer(t *testing.T) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(
		kgo.SeedBrokers(stack.Servers(t).Brokers...), kgo.DisableClientMetrics(), kgo.FetchMaxWait(20*time.Millisecond),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{x.topic: {0: kgo.NewOffset().At(x.offset)}}),
	)
	check(t, err)
	return client
}

func pollCount(t *testing.T, poll func(context.Context) kgo.Fetches, count int) []*kgo.Record {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
	defer cancel()
	var records []*kgo.Record
	for len(records) < count {
		fetches := poll(ctx)
		check(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func (x *exchange) bothWays(t *testing.T, s scenario, records []pair) {
	t.Helper()
	x.peerWrites(t, s, records)
	wantPairs(t, "Go reading the peer", x.goReads(t, s), records)
	x.goWrites(t, s, records)
	wantPairs(t, "the peer reading Go", x.ask(t, "consume", s, nil), records)
}

func wantPairs(t *testing.T, who string, got, want []pair) {
	t.Helper()
	same := func(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
	if len(got) != len(want) {
		t.Fatalf("%s: got %d records, want %d", who, len(got), len(want))
	}
	for i := range want {
		if got[i].Error != "" || !same(got[i].Key, want[i].Key) || !same(got[i].Value, want[i].Value) {
			t.Errorf("%s, record %d: got %s, want %s", who, i, got[i], want[i])
		}
	}
}

func (p pair) String() string {
	show := func(data []byte) string {
		if data == nil {
			return "null"
		}
		return fmt.Sprintf("%d bytes %.20q", len(data), data)
	}
	return fmt.Sprintf("key %s, value %s %s", show(p.Key), show(p.Value), p.Error)
}

func prose(size int) []byte {
	return bytes.Repeat([]byte("the whale surfaced; "), size/20+1)[:size]
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return data
}

// valueCases span null, empty, both sides of the threshold, data that grows
// when compressed or ends in zeros, and a value no default broker would take.
func valueCases() []pair {
	return []pair{
		{Key: []byte("tombstone")},
		{Value: []byte("no key")},
		{Key: []byte{}, Value: []byte{}},
		{Key: []byte("looks flagged"), Value: []byte("\x01s3://b/k")},
		{Key: []byte("under"), Value: prose(threshold - 1)},
		{Key: []byte("at"), Value: prose(threshold)},
		{Key: []byte("noise"), Value: append(noise(70_000), make([]byte, 9)...)},
		{Key: []byte("over the broker's limit"), Value: prose(1_100_000)},
	}
}

func keyCases() []pair {
	return []pair{
		{Key: prose(5000)},
		{Key: prose(5000), Value: []byte("small")},
		{Key: []byte("small"), Value: prose(6000)},
		{Key: noise(2000), Value: prose(7000)},
		{Key: []byte{}, Value: []byte{}},
		{Value: []byte("no key")},
	}
}
