package largemsg_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"testing"
	"testing/iotest"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

func TestStreamingWritesWhatEncodeWrites(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 3))
		cfg, rec := randomConfig(random), randomRecord(random, 300_000)
		cfg.RecordLimit = []int{0, 2000}[random.IntN(2)]
		rec.Value = append([]byte{}, rec.Value...) // a stream cannot be null
		codec, _ := newCodec(t, cfg)

		whole, err := codec.Encode(t.Context(), rec)
		check(t, err)
		streamed, err := codec.EncodeStream(t.Context(), largemsg.Record{Topic: "t", Key: rec.Key, Headers: rec.Headers}, iotest.HalfReader(bytes.NewReader(rec.Value)))
		check(t, err)
		if len(streamed.Value) != len(whole.Value) || cfg.IDs != largemsg.RandomUUID && !sameRecord(streamed, whole) {
			t.Fatalf("seed %d: streamed %.100q, whole %.100q", seed, streamed.Value, whole.Value)
		}
		if got, err := decodeEveryWay(t, codec, streamed); err != nil || !sameBytes(got, rec.Value) {
			t.Fatalf("seed %d: the value came back changed: %v", seed, err)
		}
	}
}

func TestFailedStreamLeavesNothing(t *testing.T) {
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	payload := func(size int) io.Reader { return bytes.NewReader(mixedBytes(8, size)) }
	for _, ids := range []largemsg.IDGenerator{largemsg.RandomUUID, largemsg.SHA256Hash} {
		for _, compression := range compressions {
			store := &hookedStore{Store: memstore.New()}
			codec, _ := newCodec(t, largemsg.Config{Store: store, Threshold: 10, MaxPayloadSize: 200_000, IDs: ids, Compression: compression})
			encode := func(value io.Reader) error {
				_, err := codec.EncodeStream(t.Context(), largemsg.Record{Topic: "t"}, value)
				return err
			}

			for _, after := range []int{5, 100_000} {
				err := encode(io.MultiReader(payload(after), iotest.ErrReader(io.ErrUnexpectedEOF)))
				if !errors.Is(err, io.ErrUnexpectedEOF) || len(kindsOf(err)) > 0 {
					t.Fatalf("%s: got %v, want the source's own error", compression, err)
				}
			}
			wantKind(t, encode(payload(200_001)), largemsg.ErrTooLarge)
			store.onPut = func(largemsg.Location) error { return errOutage }
			wantKind(t, encode(payload(200_000)), largemsg.ErrUnavailable)

			files, err := os.ReadDir(spool)
			if stored := storedKeys(t, store, ""); stored != nil || len(files) > 0 || err != nil {
				t.Fatalf("%s: left the objects %q and the files %v, %v", compression, stored, files, err)
			}
		}
	}
}
