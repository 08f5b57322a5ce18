package interop_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/franzgo"
)

// compactedTopic is a topic that the broker compacts as eagerly as it can.
type compactedTopic struct {
	name     string
	brokers  []string
	codec    *largemsg.Codec
	producer *franzgo.Client
}

// retained returns the records as they are in Kafka. It produces a marker and
// reads up to it, since the last offset of a log may have been compacted away.
func (c compactedTopic) retained(ctx context.Context) ([]*kgo.Record, error) {
	marker, err := c.producer.ProduceSync(ctx, kgo.KeyStringRecord("marker", "")).First()
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(c.brokers...), kgo.ConsumeTopics(c.name), kgo.DisableClientMetrics())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	var records []*kgo.Record
	for len(records) == 0 || records[len(records)-1].Offset < marker.Offset {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		records = append(records, fetches.Records()...)
	}
	return records, nil
}

func (c compactedTopic) references(ctx context.Context, keep func(string)) error {
	records, err := c.retained(ctx)
	for _, r := range records {
		_, value, inspectErr := c.codec.Inspect(franzgo.ToRecord(r))
		if err = errors.Join(err, inspectErr); value.Backed() {
			keep(value.URI)
		}
	}
	return err
}

func TestCollectUnderLiveTrafficAndCompaction(t *testing.T) {
	const enoughRemoved = 100
	opts := largemsg.CollectOptions{Grace: 5 * time.Second}
	ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
	defer cancel()

	topic := compactedTopic{
		name: createTopic(t,
			kafka.ConfigEntry{ConfigName: "cleanup.policy", ConfigValue: "compact"},
			kafka.ConfigEntry{ConfigName: "segment.ms", ConfigValue: "500"},
			kafka.ConfigEntry{ConfigName: "min.cleanable.dirty.ratio", ConfigValue: "0.01"}),
		brokers: stack.Servers(t).Brokers,
		codec:   codecFrom(t, properties(t, stack.Bucket(t), nil), nil),
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(topic.brokers...), kgo.DefaultProduceTopic(topic.name), kgo.DisableClientMetrics())
	check(t, err)
	defer client.Close()
	topic.producer = franzgo.Wrap(client, topic.codec)
	// The first write to a bucket can take longer than the grace period.
	check(t, topic.producer.ProduceSync(ctx, &kgo.Record{Key: []byte("never updated"), Value: prose(2000)}).FirstErr())

	var removed atomic.Int64
	latest := map[string][]byte{"never updated": prose(2000)}
	traffic, trafficCtx := errgroup.WithContext(ctx)
	untilEnoughRemoved := func(pause time.Duration, step func() error) {
		traffic.Go(func() (err error) {
			for err == nil && removed.Load() < enoughRemoved {
				err = step()
				time.Sleep(pause)
			}
			return err
		})
	}
	random := rand.New(rand.NewPCG(1, 1))
	untilEnoughRemoved(20*time.Millisecond, func() error {
		key, value := fmt.Sprint(random.IntN(25)), prose(threshold+random.IntN(5000))
		if random.IntN(5) == 0 {
			value = nil
		}
		latest[key] = value
		return topic.producer.ProduceSync(trafficCtx, &kgo.Record{Key: []byte(key), Value: value}).FirstErr()
	})
	for range 2 {
		untilEnoughRemoved(500*time.Millisecond, func() error {
			report, err := topic.codec.Collect(trafficCtx, topic.name, topic.references, opts)
			removed.Add(int64(len(report.Removed)))
			return err
		})
	}
	check(t, traffic.Wait())

	// Compaction may still be catching up, and each record it drops starts a new wait.
	var report largemsg.CollectReport
	var records []*kgo.Record
	for backed := -1; report.Waiting > 0 || report.Referenced != backed; time.Sleep(time.Second) {
		report, err = topic.codec.Collect(ctx, topic.name, topic.references, opts)
		check(t, err)
		records, err = topic.retained(ctx)
		check(t, err)
		backed = 0
		for _, r := range records {
			if len(r.Value) > 1 {
				backed++
			}
		}
	}

	decoded := map[string][]byte{}
	for _, r := range records {
		rec, err := topic.codec.Decode(ctx, franzgo.ToRecord(r))
		check(t, err)
		decoded[string(rec.Key)] = rec.Value
	}
	for key, want := range latest {
		if !bytes.Equal(decoded[key], want) {
			t.Errorf("key %s has %d bytes, want %d", key, len(decoded[key]), len(want))
		}
	}
	prefix, err := topic.codec.TopicPrefix(topic.name)
	check(t, err)
	if stored := versions(t, stack.S3(t), prefix.Bucket); len(stored) != report.Referenced {
		t.Errorf("the bucket has %d objects for %d backed records", len(stored), report.Referenced)
	}
}
