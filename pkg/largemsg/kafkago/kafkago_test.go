package kafkago_test

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/internal/adaptertest"
	"github.com/termflow/termflow/pkg/largemsg/kafkago"
)

var check = adaptertest.Check

func connect(t *testing.T, scene *adaptertest.Scene, group string) (*kafkago.Writer, *kafkago.Reader) {
	t.Helper()
	writer := &kafka.Writer{
		Addr: kafka.TCP(scene.Brokers...), Topic: adaptertest.Topic, Transport: &kafka.Transport{},
		RequiredAcks: kafka.RequireAll, BatchTimeout: time.Millisecond,
	}
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: scene.Brokers, Topic: adaptertest.Topic, GroupID: group, MaxWait: 200 * time.Millisecond})
	t.Cleanup(func() { check(t, errors.Join(writer.Close(), reader.Close())) })
	return kafkago.NewWriter(writer, scene.Codec), kafkago.NewReader(reader, scene.Codec)
}

func TestRoundTrip(t *testing.T) {
	for _, protocol := range []largemsg.Protocol{largemsg.ByteFlag, largemsg.Headers} {
		ctx, scene := adaptertest.New(t, largemsg.Config{Protocol: protocol, Compression: largemsg.Zstd, RecordLimit: largemsg.DefaultRecordLimit})
		writer, reader := connect(t, scene, "")
		trace := []kafka.Header{{Key: "trace", Value: make([]byte, 60_000)}}
		messages := []kafka.Message{
			{Key: []byte("large"), Value: bytes.Repeat([]byte("whale "), 500_000), Headers: trace},
			{Key: []byte("large with its headers"), Value: make([]byte, 999_999), Headers: trace},
			{Key: []byte("small"), Value: []byte("v")},
			{Key: []byte("empty"), Value: []byte{}},
			{Key: []byte("tombstone")},
		}
		check(t, writer.WriteMessages(ctx, messages...))
		for _, want := range messages {
			got, err := reader.ReadMessage(ctx)
			if err != nil || !reflect.DeepEqual([]any{got.Key, got.Value, got.Headers}, []any{want.Key, want.Value, want.Headers}) {
				t.Errorf("protocol %d, %s: got %q with %d bytes (null: %t), %v", protocol, want.Key, got.Key, len(got.Value), got.Value == nil, err)
			}
		}
	}
}

func TestAnOutageLosesNothingAndBadDataBlocksNothing(t *testing.T) {
	ctx, scene := adaptertest.New(t, largemsg.Config{Threshold: 1})
	writer, reader := connect(t, scene, "group")
	wantCommitted := func(want int64) {
		t.Helper()
		offsets, err := (&kafka.Client{Addr: writer.Addr, Transport: writer.Transport}).OffsetFetch(ctx,
			&kafka.OffsetFetchRequest{GroupID: "group", Topics: map[string][]int{adaptertest.Topic: {0}}})
		check(t, err)
		if got := offsets.Topics[adaptertest.Topic][0].CommittedOffset; got != want {
			t.Fatalf("offset %d is committed, want %d", got, want)
		}
	}
	check(t, writer.WriteMessages(ctx, kafka.Message{Value: []byte("first")}))
	check(t, writer.Writer.WriteMessages(ctx, kafka.Message{Value: []byte("foreign")}))
	check(t, writer.WriteMessages(ctx, kafka.Message{Value: []byte("last")}))

	scene.StoreDown.Store(true)
	for range 3 {
		_, readErr := reader.ReadMessage(ctx)
		writeErr := writer.WriteMessages(ctx, kafka.Message{Value: []byte("refused")})
		if !errors.Is(readErr, largemsg.ErrUnavailable) || !errors.Is(writeErr, largemsg.ErrUnavailable) {
			t.Fatalf("got %v and %v", readErr, writeErr)
		}
	}
	wantCommitted(-1)
	scene.StoreDown.Store(false)
	for _, want := range []struct {
		value     string
		err       error
		committed int64
	}{{"first", nil, 1}, {"foreign", largemsg.ErrCorrupt, 1}, {"last", nil, 3}} {
		if got, err := reader.ReadMessage(ctx); string(got.Value) != want.value || !errors.Is(err, want.err) {
			t.Fatalf("got %q, %v; want %+v", got.Value, err, want)
		}
		wantCommitted(want.committed)
	}
}

func TestSeekingForgetsAHeldMessage(t *testing.T) {
	ctx, scene := adaptertest.New(t, largemsg.Config{Threshold: 1})
	writer, reader := connect(t, scene, "")
	later := time.Now().Add(time.Hour)
	check(t, writer.WriteMessages(ctx, kafka.Message{Value: []byte("0")}, kafka.Message{Value: []byte("1"), Time: later}))
	for name, seek := range map[string]func() error{
		"SetOffset":   func() error { return reader.SetOffset(1) },
		"SetOffsetAt": func() error { return reader.SetOffsetAt(ctx, later.Add(-time.Minute)) },
	} {
		check(t, reader.SetOffset(0))
		scene.StoreDown.Store(true)
		if _, err := reader.FetchMessage(ctx); !errors.Is(err, largemsg.ErrUnavailable) {
			t.Fatalf("got %v", err)
		}
		scene.StoreDown.Store(false)
		check(t, seek())
		if got, err := reader.FetchMessage(ctx); string(got.Value) != "1" {
			t.Fatalf("after %s: got %q, %v", name, got.Value, err)
		}
	}
}
