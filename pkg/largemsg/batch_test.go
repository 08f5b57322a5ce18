package largemsg_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

// These tests run on synctest's clock, so their waits cost nothing and are exact.

func slowStore(delay func() time.Duration) *hookedStore {
	return &hookedStore{
		Store:  memstore.New(),
		onPut:  func(largemsg.Location) error { time.Sleep(delay()); return nil },
		onOpen: func(_ largemsg.Location, body io.Reader) io.Reader { time.Sleep(delay()); return body },
	}
}

func oneSecond() time.Duration { return time.Second }

func valuesOfSize(count, size int) []largemsg.Record {
	records := make([]largemsg.Record, count)
	for i := range records {
		records[i] = largemsg.Record{Topic: "t", Value: make([]byte, size)}
	}
	return records
}

func TestBatchKeepsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(30) {
			random := rand.New(rand.NewPCG(seed, 4))
			cfg := randomConfig(random)
			cfg.Store, cfg.BatchMemory = slowStore(func() time.Duration { return rand.N(time.Second) }), 1+random.Int64N(20_000)
			codec, _ := newCodec(t, cfg)
			records := make([]largemsg.Record, 40)
			for i := range records {
				records[i] = randomRecord(random, 20_000)
			}
			encoded, err := codec.EncodeBatch(t.Context(), records)
			check(t, err)
			for decoded, err := range codec.DecodeBatch(t.Context(), encoded) {
				if err != nil || !sameRecord(decoded, records[0]) {
					t.Fatalf("seed %d: a record is out of place: %v", seed, err)
				}
				records = records[1:]
			}
			if len(records) > 0 {
				t.Fatalf("seed %d: %d records were not yielded", seed, len(records))
			}
		}
	})
}

func TestBatchRunsAsManyTransfersAsItsLimitsAllow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, tc := range []struct {
			memory int64
			rounds int
		}{{1 << 20, 3}, {2000, 6}, {10, 12}} {
			codec, _ := newCodec(t, largemsg.Config{Store: slowStore(oneSecond), Threshold: 1, Parallelism: 4, BatchMemory: tc.memory})
			start := time.Now()
			encoded, err := codec.EncodeBatch(t.Context(), valuesOfSize(12, 1000))
			check(t, err)
			uploaded := time.Now()
			for _, err := range codec.DecodeBatch(t.Context(), encoded) {
				check(t, err)
			}
			if up, down := uploaded.Sub(start), time.Since(uploaded); up != time.Duration(tc.rounds)*time.Second || down != up {
				t.Errorf("with %d bytes: uploading took %s and fetching %s, want %d rounds", tc.memory, up, down, tc.rounds)
			}
		}
	})
}

func TestBatchWaitsForASlowConsumerAndStopsWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var opened atomic.Int32
		store := &hookedStore{Store: memstore.New(), onOpen: func(_ largemsg.Location, body io.Reader) io.Reader { opened.Add(1); return body }}
		codec, _ := newCodec(t, largemsg.Config{Store: store, Threshold: 1, BatchMemory: 3500})
		encoded, err := codec.EncodeBatch(t.Context(), valuesOfSize(50, 1000))
		check(t, err)
		var consumed int32
		for range codec.DecodeBatch(t.Context(), encoded) {
			synctest.Wait()
			if held := opened.Load() - consumed; held != 3 {
				t.Fatalf("%d records of 1000 bytes are held within 3500", held)
			}
			if consumed++; consumed == 10 {
				break
			}
		}
		if opened.Load() != 12 {
			t.Fatalf("%d objects were opened by the time the loop was left", opened.Load())
		}
	})
}

func TestBatchDecodeGoesOnAfterAFailure(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{})
	good := plant(t, store, "id", []byte("good"), largemsg.NoCompression)
	records := []largemsg.Record{{Value: []byte("foreign")}, good, {Value: []byte("\x01mem://b/p/gone")}, good}
	want := []error{largemsg.ErrCorrupt, nil, largemsg.ErrNotFound, nil}
	i := 0
	for got, err := range codec.DecodeBatch(t.Context(), records) {
		if !errors.Is(err, want[i]) || err == nil && string(got.Value) != "good" || err != nil && !sameRecord(got, records[i]) {
			t.Errorf("record %d: got %q, %v", i, got.Value, err)
		}
		i++
	}
	if i != len(records) {
		t.Errorf("got %d results", i)
	}
}

func TestBatchFailures(t *testing.T) {
	store := &hookedStore{Store: memstore.New()}
	codec, _ := newCodec(t, largemsg.Config{Store: store, Threshold: 1, RecordLimit: 500})
	records := append(valuesOfSize(3, 10), largemsg.Record{Topic: "t", Key: make([]byte, 500)})
	_, err := codec.EncodeBatch(t.Context(), records)
	wantKind(t, err, largemsg.ErrTooLarge)
	if stored := storedKeys(t, store, ""); !strings.Contains(err.Error(), "record 3") || stored != nil {
		t.Errorf("got %v, and the objects %q", err, stored)
	}

	encoded, err := codec.EncodeBatch(t.Context(), records[:3])
	check(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range codec.DecodeBatch(cancelled, encoded) {
		wantKind(t, err, largemsg.ErrUnavailable)
	}

	store.onPut = func(largemsg.Location) error { return errOutage }
	if _, err = codec.EncodeBatch(t.Context(), valuesOfSize(50, 10)); !errors.Is(err, errOutage) {
		t.Errorf("got %v, want the store's error", err)
	}
}
