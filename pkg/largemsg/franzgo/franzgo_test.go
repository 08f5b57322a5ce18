package franzgo_test

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/franzgo"
	"github.com/termflow/termflow/pkg/largemsg/internal/adaptertest"
)

var check = adaptertest.Check

func connect(t *testing.T, scene *adaptertest.Scene, options ...kgo.Opt) *franzgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(scene.Brokers...), kgo.DefaultProduceTopic(adaptertest.Topic),
		kgo.ConsumeTopics(adaptertest.Topic), kgo.FetchMaxWait(50*time.Millisecond))...)
	check(t, err)
	t.Cleanup(client.Close)
	return franzgo.Wrap(client, scene.Codec)
}

func TestRoundTrip(t *testing.T) {
	for _, protocol := range []largemsg.Protocol{largemsg.ByteFlag, largemsg.Headers} {
		ctx, scene := adaptertest.New(t, largemsg.Config{Protocol: protocol, Compression: largemsg.LZ4, RecordLimit: franzgo.DefaultRecordLimit})
		client := connect(t, scene)
		sent := []*kgo.Record{
			{Key: []byte("large"), Value: bytes.Repeat([]byte("whale "), 500_000), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("1")}}},
			{Key: []byte("just under the threshold"), Value: make([]byte, 999_999)},
			{Key: []byte("empty"), Value: []byte{}},
			{Key: []byte("tombstone")},
		}
		promised := make(chan kgo.ProduceResult, 2)
		promise := func(r *kgo.Record, err error) { promised <- kgo.ProduceResult{Record: r, Err: err} }
		client.Produce(ctx, sent[0], promise)
		client.TryProduce(ctx, sent[1], promise)
		for i, result := range append(kgo.ProduceResults{<-promised, <-promised}, client.ProduceSync(ctx, sent[2:]...)...) {
			if result.Err != nil || result.Record != sent[i] || sent[i].Offset != int64(i) || sent[i].Topic != adaptertest.Topic {
				t.Fatalf("record %d: got offset %d, %v", i, result.Record.Offset, result.Err)
			}
		}

		for len(sent) > 0 {
			fetches := client.PollFetches(ctx)
			check(t, fetches.Err())
			for _, got := range fetches.Records() {
				if want := sent[0]; !reflect.DeepEqual([]any{got.Key, got.Value, got.Headers}, []any{want.Key, want.Value, want.Headers}) {
					t.Errorf("protocol %d, %s: got %q with %d bytes", protocol, want.Key, got.Key, len(got.Value))
				}
				sent = sent[1:]
			}
		}
	}
}

func TestAnOutageLosesNothingAndBadDataBlocksNothing(t *testing.T) {
	ctx, scene := adaptertest.New(t, largemsg.Config{Threshold: 6})
	client := connect(t, scene, kgo.ConsumerGroup("group"), kgo.DisableAutoCommit())
	check(t, client.ProduceSync(ctx, kgo.StringRecord("first"), kgo.StringRecord("offloaded")).FirstErr())
	check(t, client.Client.ProduceSync(ctx, kgo.StringRecord("foreign")).FirstErr())
	check(t, client.ProduceSync(ctx, kgo.StringRecord("last")).FirstErr())

	var values, refused []string
	outages := 0
	poll := func() {
		fetches := client.PollFetches(ctx)
		fetches.EachRecord(func(r *kgo.Record) { values = append(values, string(r.Value)) })
		fetches.EachError(func(_ string, _ int32, err error) {
			switch failure, ok := errors.AsType[*franzgo.RecordError](err); {
			case !ok:
				t.Fatal(err)
			case errors.Is(err, largemsg.ErrUnavailable):
				outages++
			default:
				refused = append(refused, string(failure.Record.Value))
			}
		})
		check(t, client.CommitUncommittedOffsets(ctx))
	}

	scene.StoreDown.Store(true)
	var promised error
	client.Produce(ctx, kgo.StringRecord("never sent"), func(_ *kgo.Record, err error) { promised = err })
	if err := client.ProduceSync(ctx, kgo.StringRecord("never sent")).FirstErr(); !errors.Is(err, largemsg.ErrUnavailable) || !errors.Is(promised, largemsg.ErrUnavailable) {
		t.Fatalf("got %v and %v", err, promised)
	}
	for outages < 3 {
		poll()
	}
	if committed := client.CommittedOffsets()[adaptertest.Topic][0].Offset; committed > 1 || !slices.Equal(values, []string{"first"}) {
		t.Fatalf("during the outage: got %q and committed %d", values, committed)
	}
	scene.StoreDown.Store(false)
	for len(values) < 3 {
		poll()
	}
	if !slices.Equal(values, []string{"first", "offloaded", "last"}) || !slices.Equal(refused, []string{"foreign"}) {
		t.Fatalf("got %q and refused %q", values, refused)
	}
}
