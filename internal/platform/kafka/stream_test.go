package kafka_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// rig is a broker with two compacted topics of one partition, "in" and "out".
type rig struct {
	*kafkatest.Broker

	t      *testing.T
	client *kafka.Client
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Broker: kafkatest.NewBroker(t), t: t}
	r.client = r.Connect(nil).Kafka
	for _, topic := range []string{"in", "out"} {
		r.must(r.CreateTopic(topic, 1, map[string]string{"cleanup.policy": "compact"}))
	}
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) produce(topic string, keys ...string) {
	r.t.Helper()
	var records []kafka.Record
	for _, key := range keys {
		records = append(records, kafka.Record{Topic: topic, Key: []byte(key), Value: []byte("v")})
	}
	r.must(r.client.Produce(kafkatest.Context(r.t), records))
}

func (r *rig) keys(topic string) string {
	r.t.Helper()
	ctx := kafkatest.Context(r.t)
	ends, err := r.client.Ends(ctx, kafka.Layout{topic: 1})
	r.must(err)
	var keys []string
	r.must(r.client.Read(ctx, topic, 0, 0, ends[topic][0], func(batch kafka.Batch) error {
		keys = append(keys, keysOf(batch.Records)...)
		return nil
	}))
	return strings.Join(keys, " ")
}

func (r *rig) committed(topic string) int64 {
	r.t.Helper()
	commits, err := r.client.Committed(kafkatest.Context(r.t), "copier", kafka.Layout{topic: 1})
	r.must(err)
	return commits[topic][0].Offset
}

func keysOf(records []kafka.Record) []string {
	var keys []string
	for _, record := range records {
		keys = append(keys, string(record.Key))
	}
	return keys
}

// copier is a stage that copies "in" to "out" and notes its suspects.
type copier struct {
	before   func(context.Context, []kafka.Record) error
	mu       sync.Mutex
	suspects []string
}

func (c *copier) run(client *kafka.Client) func(context.Context) error {
	open := func(_ context.Context, p *kafka.Partition) (kafka.Task, error) { //nolint:unparam // Stage.Open's signature
		return kafka.Task{
			Process: func(ctx context.Context, records []kafka.Record) error {
				if c.before != nil {
					if err := c.before(ctx, records); err != nil {
						return err
					}
				}
				for i := range records {
					records[i].Topic = "out"
				}
				return p.Write(ctx, records)
			},
			Redo: func(_ context.Context, suspects []kafka.Record) error {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.suspects = append(c.suspects, keysOf(suspects)...)
				return nil
			},
		}, nil
	}
	return func(ctx context.Context) error {
		return client.Run(ctx, kafka.Stage{Name: "copier", Group: "copier", Inputs: []string{"in"}, Outputs: []string{"out"}, Open: open})
	}
}

func TestOnlyRecordsThatTheOwnerDidNotWriteAreRedone(t *testing.T) {
	t.Parallel()
	r, stage := newRig(t), &copier{}
	r.produce("out", "before-takeover")
	r.produce("in", "a", "b")
	stop := kafkatest.Go(t, stage.run(r.client))
	kafkatest.Eventually(t, "both are copied", func() bool { return r.committed("in") == 2 })
	r.produce("out", "between-writes")
	r.produce("in", "c")
	kafkatest.Eventually(t, "the third is copied", func() bool { return r.committed("in") == 3 })
	r.produce("out", "while-idle")
	kafkatest.Eventually(t, "all is accounted for", func() bool { return r.committed("out") == 6 })
	r.must(stop())
	if want := []string{"before-takeover", "between-writes", "while-idle"}; !slices.Equal(stage.suspects, want) {
		t.Errorf("suspects %v, want %v", stage.suspects, want)
	}
}

func TestNothingIsCommittedUntilItsOutputIsAcknowledged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.produce("in", "a")
	refusals := 0
	r.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.KeepControl()
		if refusals++; refusals > 6 {
			return nil, nil, false
		}
		response, _ := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{
			Topic: "out", Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.NotEnoughReplicas.Code}},
		}}
		return response, nil, true
	})
	kafkatest.Go(t, (&copier{}).run(r.client))
	kafkatest.Eventually(t, "the input is committed", func() bool {
		committed := r.committed("in") == 1
		if committed && r.keys("out") != "a" {
			t.Fatalf("committed, but the output holds %q", r.keys("out"))
		}
		return committed
	})
}

func TestShutdownFinishesTheBatchAndCommits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.produce("in", "a")
	ctx, terminate := context.WithCancel(kafkatest.Context(t))
	defer terminate()
	stage := &copier{before: func(context.Context, []kafka.Record) error {
		terminate()
		return nil
	}}
	r.must(stage.run(r.client)(ctx))
	if r.keys("out") != "a" || r.committed("in") != 1 || r.committed("out") != 1 {
		t.Errorf("output %q, committed %d and %d", r.keys("out"), r.committed("in"), r.committed("out"))
	}
}

func TestAFailedBatchStopsTheStageUncommitted(t *testing.T) {
	t.Parallel()
	r, failure := newRig(t), errors.New("no disk")
	r.produce("in", "a")
	stage := &copier{before: func(context.Context, []kafka.Record) error { return failure }}
	if err := stage.run(r.client)(kafkatest.Context(t)); !errors.Is(err, failure) || r.committed("in") != 0 {
		t.Errorf("got %v, committed %d", err, r.committed("in"))
	}
}

func TestBatchesFitADefaultBroker(t *testing.T) {
	t.Parallel()
	for _, compression := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		r := newRig(t)
		r.Stream.Compression = compression
		client := r.Connect(nil).Kafka
		var records []kafka.Record
		for i, size := range []int{400_000, 400_000, 400_000, kafka.MaxRecordBytes - 37} {
			records = append(records, kafka.Record{Topic: "in", Key: fmt.Append(nil, i), Value: make([]byte, size)})
			_, _ = rand.Read(records[i].Value) // so that compression only adds
		}
		r.must(client.Produce(kafkatest.Context(t), records))
		if r.keys("in") != "0 1 2 3" || records[3].Offset != 3 {
			t.Errorf("%s: the topic holds %q, the last at %d", compression, r.keys("in"), records[3].Offset)
		}
		records[3].Value = append(records[3].Value, 0)
		if err := client.Produce(kafkatest.Context(t), records[3:]); err == nil {
			t.Errorf("%s: a record over the limit was sent", compression)
		}
	}
}

func TestReadPassesWhatCompactionAndRetentionRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.produce("in", "expired")
	r.produce("in", "a", "b", "c")
	r.produce("in", "b", "c")
	r.produce("in", "z")
	r.must(r.DeleteRecords("in", 0, 1))
	r.Compact()
	if got := r.keys("in"); got != "a b c z" {
		t.Errorf("got %q", got)
	}
	// This stretch ends in the part of a batch that was cut off.
	var keys []string
	r.must(r.client.Read(kafkatest.Context(t), "in", 0, 2, 4, func(batch kafka.Batch) error {
		keys = append(keys, keysOf(batch.Records)...)
		return nil
	}))
	if keys != nil {
		t.Errorf("got %v from offsets that are gone", keys)
	}
}

func TestAbortedRecordsAndMarkersNeverComeOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	producer, err := kgo.NewClient(kgo.SeedBrokers(r.ListenAddrs()...), kgo.TransactionalID("p"), kgo.DefaultProduceTopic("in"))
	r.must(err)
	defer producer.Close()
	for _, key := range []string{"aborted", "first", "aborted", "second", "aborted"} {
		r.must(producer.BeginTransaction())
		r.must(producer.ProduceSync(t.Context(), kgo.KeyStringRecord(key, "v")).FirstErr())
		r.must(producer.EndTransaction(t.Context(), key != "aborted"))
	}
	if got := r.keys("in"); got != "first second" {
		t.Errorf("got %q", got)
	}
}

func TestKeysArePlacedAsJavaPlacesThem(t *testing.T) {
	t.Parallel()
	java := kgo.StickyKeyPartitioner(nil).ForTopic("t")
	for i := range 500 {
		key, partitions := fmt.Appendf(nil, "s3://bucket/%d", i*i), 1+i%12
		if got, want := kafka.PartitionFor(key, partitions), java.Partition(&kgo.Record{Key: key}, partitions); got != want {
			t.Fatalf("%s of %d: got %d, want %d", key, partitions, got, want)
		}
	}
}

func TestAFormerOwnerRedoesNothing(t *testing.T) {
	t.Parallel()
	r, stage := newRig(t), &copier{}
	r.produce("in", "a")
	stop := kafkatest.Go(t, stage.run(r.client))
	kafkatest.Eventually(t, "it is copied", func() bool { return r.committed("in") == 1 })
	// The group has moved on while this member was paused, and no heartbeat has told it yet.
	var refused atomic.Bool
	r.ControlKey(int16(kmsg.OffsetCommit), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.KeepControl()
		refused.Store(true)
		response, _ := request.ResponseKind().(*kmsg.OffsetCommitResponse)
		response.Topics = []kmsg.OffsetCommitResponseTopic{{
			Topic: "in", Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.IllegalGeneration.Code}},
		}}
		return response, nil, true
	})
	r.produce("out", "by-the-new-owner")
	kafkatest.Eventually(t, "it has tried to commit", refused.Load)
	if r.must(stop()); stage.suspects != nil {
		t.Errorf("it has redone %v", stage.suspects)
	}
}

func TestOffsetsAreLostOnlyIfThereIsOutputAndNoCommit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	lost := func() bool {
		opened := make(chan bool, 1)
		ctx, stop := context.WithCancel(kafkatest.Context(t))
		defer stop()
		r.must(r.client.Run(ctx, kafka.Stage{
			Name: "copier", Group: "copier", Inputs: []string{"in"}, Outputs: []string{"out"},
			Open: func(_ context.Context, p *kafka.Partition) (kafka.Task, error) {
				opened <- p.OffsetsLost()
				stop()
				return kafka.Task{}, nil
			},
		}))
		return <-opened
	}
	first := lost()
	r.produce("out", "a")
	committedZero := lost()
	r.must(r.client.DeleteGroup(kafkatest.Context(t), "copier"))
	if expired := lost(); first || committedZero || !expired {
		t.Errorf("at the first start %t, after a commit of zero %t, after expiry %t", first, committedZero, expired)
	}
}

func TestALongBatchDoesNotCostAMemberItsPlaceInARebalance(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Stream.SessionTimeout = 4500 * time.Millisecond // less than a batch gets at a shutdown
	r.produce("in", "a")
	var busy atomic.Bool
	endless := &copier{before: func(ctx context.Context, _ []kafka.Record) error {
		if !busy.Swap(true) {
			<-ctx.Done()
		}
		return ctx.Err()
	}}
	kafkatest.Go(t, endless.run(r.Connect(nil).Kafka))
	kafkatest.Eventually(t, "the batch has begun", busy.Load)
	first := r.GroupInfo("copier").Members[0].MemberID
	kafkatest.Go(t, endless.run(r.Connect(nil).Kafka))
	group, err := r.WaitGroupStable(kafkatest.Context(t), "copier", 2)
	if r.must(err); group.Members[0].MemberID != first && group.Members[1].MemberID != first {
		t.Error("the busy member was evicted, and its return began another rebalance")
	}
}
