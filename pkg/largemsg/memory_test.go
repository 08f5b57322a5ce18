//go:build !race

// The race detector changes what escapes and empties pools.

package largemsg_test

import (
	"bytes"
	"io"
	"runtime"
	"testing"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/folderstore"
)

func allocatedBytes(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestInlineAllocations(t *testing.T) {
	ctx := t.Context()
	for _, protocol := range []largemsg.Protocol{largemsg.ByteFlag, largemsg.Headers} {
		codec, _ := newCodec(t, largemsg.Config{Protocol: protocol, Keys: largemsg.InlineKeys, RecordLimit: largemsg.DefaultRecordLimit})
		rec := largemsg.Record{Topic: "t", Key: []byte("k"), Value: make([]byte, 1000), Headers: []largemsg.Header{header("trace", 1)}}
		var encoded largemsg.Record
		var data []byte
		for _, step := range []struct {
			name string
			want int
			do   func()
		}{
			{"Encode", 1, func() { encoded, _ = codec.Encode(ctx, rec) }},
			{"Decode", int(protocol), func() { rec, _ = codec.Decode(ctx, encoded) }},
			{"EncodeValue", 1, func() { data, _ = codec.EncodeValue(ctx, "t", rec.Value) }},
			{"DecodeValue", 0, func() { rec.Value, _ = codec.DecodeValue(ctx, data) }},
		} {
			if got := testing.AllocsPerRun(100, step.do); int(got) != step.want || len(rec.Value) != 1000 {
				t.Errorf("protocol %d: %s allocates %v times, want %d", protocol, step.name, got, step.want)
			}
		}
	}
}

func TestBackedPayloadIsNotCopied(t *testing.T) {
	const size, slack = 16 << 20, 1 << 20
	codec, _ := newCodec(t, largemsg.Config{Store: folderstore.New(t.TempDir())})
	payload := make([]byte, size)
	var data []byte
	var err error
	if got := allocatedBytes(func() { data, err = codec.EncodeValue(t.Context(), "t", payload) }); got > slack || err != nil {
		t.Errorf("encoding allocated %d bytes, %v", got, err)
	}
	if got := allocatedBytes(func() { _, err = codec.DecodeValue(t.Context(), data) }); got > size+slack || err != nil {
		t.Errorf("decoding allocated %d bytes, %v", got, err)
	}
}

func TestStreamingAllocatesFarLessThanThePayload(t *testing.T) {
	const copies, copySize = 64, 1 << 20
	piece := bytes.Repeat(mixedBytes(7, 1024), copySize/1024)
	for _, compression := range compressions {
		codec, _ := newCodec(t, largemsg.Config{Store: folderstore.New(t.TempDir()), Compression: compression})
		pieces := make([]io.Reader, copies)
		for i := range pieces {
			pieces[i] = bytes.NewReader(piece)
		}
		got := allocatedBytes(func() {
			rec, err := codec.EncodeStream(t.Context(), largemsg.Record{Topic: "t"}, io.MultiReader(pieces...))
			check(t, err)
			_, stream, err := codec.DecodeStream(t.Context(), rec)
			check(t, err)
			defer stream.Close()
			if n, err := io.Copy(io.Discard, stream); n != copies*copySize || err != nil {
				t.Fatalf("%s: read %d bytes, %v", compression, n, err)
			}
		})
		if got > 24<<20 {
			t.Errorf("%s: 64 MiB allocated %d MiB", compression, got>>20)
		}
	}
}

func TestBombsAreRefusedInBoundedMemory(t *testing.T) {
	type bomb struct {
		compression largemsg.Compression
		object      []byte
		want        error
	}
	const snappyHeader = "82534e41505059000000000100000001"
	bombs := map[string]bomb{
		"snappy block of 4 GiB":  {largemsg.Snappy, unhex(t, snappyHeader+"ffffffff00"), largemsg.ErrCorrupt},
		"snappy output of 2 GiB": {largemsg.Snappy, unhex(t, snappyHeader+"00000006ffffffff0700"), largemsg.ErrCorrupt},
		"lz4 block of 2 GiB":     {largemsg.LZ4, unhex(t, "04224d18604082ffffff7f00"), largemsg.ErrCorrupt},
		"zstd window of 2 GiB":   {largemsg.Zstd, unhex(t, "28b52ffd00a80b000061"), largemsg.ErrCorrupt},
		"zstd segment of 2 GiB":  {largemsg.Zstd, unhex(t, "28b52ffda0000000800b000061"), largemsg.ErrCorrupt},
	}
	zeros := make([]byte, 64<<20)
	for _, compression := range compressions[1:] {
		bombs[compression.String()+" zeros"] = bomb{compression, storedForm(t, zeros, compression), largemsg.ErrTooLarge}
	}
	codec, store := newCodec(t, largemsg.Config{MaxPayloadSize: 1 << 20, MaxStoredSize: 64 << 20})
	for name, bomb := range bombs {
		rec := plant(t, store, "id", bomb.object, bomb.compression)
		var err error
		if got := allocatedBytes(func() { _, err = codec.Decode(t.Context(), rec) }); got > 16<<20 {
			t.Errorf("%s: allocated %d MiB", name, got>>20)
		}
		wantKind(t, err, bomb.want)
	}
}

func BenchmarkInline(b *testing.B) {
	for name, protocol := range map[string]largemsg.Protocol{"byte flag": largemsg.ByteFlag, "headers": largemsg.Headers} {
		codec, _ := newCodec(b, largemsg.Config{Protocol: protocol, RecordLimit: largemsg.DefaultRecordLimit})
		ctx, rec := b.Context(), largemsg.Record{Topic: "t", Key: []byte("k"), Value: make([]byte, 1000)}
		encoded, err := codec.Encode(ctx, rec)
		check(b, err)
		b.Run(name+"/encode", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = codec.Encode(ctx, rec)
			}
		})
		b.Run(name+"/decode", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = codec.Decode(ctx, encoded)
			}
		})
	}
}
