package interop_test

import (
	"bytes"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/interop"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/largemsg"
)

// BenchmarkStream1GB reports the whole process's peak resident memory, which
// it reads from Linux's /proc.
func BenchmarkStream1GB(b *testing.B) {
	const size = 1 << 30
	for _, tc := range []struct {
		name     string
		settings settings
	}{
		{"plain", nil},
		{"zstd", settings{"compression.type": "zstd"}},
		{"sha256 id", settings{"id.generator": "com.bakdata.kafka.Sha256HashIdGenerator"}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			codec := codecFrom(b, properties(b, stack.Bucket(b), tc.settings), nil)
			debug.FreeOSMemory()
			check(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // resets the peak
			b.SetBytes(size)
			for b.Loop() {
				sent, received := crc32.NewIEEE(), crc32.NewIEEE()
				source := io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), size), sent)
				rec, err := codec.EncodeStream(b.Context(), largemsg.Record{Topic: "t"}, source)
				check(b, err)
				_, stream, err := codec.DecodeStream(b.Context(), rec)
				check(b, err)
				if n, err := io.Copy(received, stream); err != nil || n != size || received.Sum32() != sent.Sum32() {
					b.Fatalf("%d bytes came back, changed: %v", n, err)
				}
				check(b, stream.Close())
			}
			status, err := os.ReadFile("/proc/self/status")
			check(b, err)
			kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
			check(b, err)
			b.ReportMetric(kibibytes*1024/1e6, "peak-MB")
		})
	}
}

// BenchmarkBesideJava offloads and fetches the same payloads on the same store,
// one at a time as the Java serde does, and in Go as a batch too. The sides take
// turns, after a round to warm up, and each figure is the median of the rounds.
func BenchmarkBesideJava(b *testing.B) {
	java := startJava(b, interop.JavaSerdes()[0])
	for _, tc := range []struct {
		name        string
		size, count int
	}{{"1MB", 1_000_000, 64}, {"20MB", 20_000_000, 4}} {
		b.Run(tc.name, func(b *testing.B) {
			props := properties(b, stack.Bucket(b), nil)
			codec, payload := codecFrom(b, props, nil), noise(tc.size)
			records := slices.Repeat([]largemsg.Record{{Topic: "t", Value: payload}}, tc.count)
			sides := map[string]func() (write, read time.Duration){
				"go":    func() (time.Duration, time.Duration) { return timeOneByOne(b, codec, records) },
				"batch": func() (time.Duration, time.Duration) { return timeBatch(b, codec, records) },
				"java": func() (time.Duration, time.Duration) {
					timed := java.call(b, request{Op: "time", Topic: "t", Properties: props, Records: []pair{{Value: payload}}, Count: tc.count})
					return time.Duration(timed.WriteNanos), time.Duration(timed.ReadNanos)
				},
			}
			rates := map[string][]float64{}
			round := func() {
				for side, run := range sides {
					write, read := run()
					check(b, codec.DeleteTopic(b.Context(), "t"))
					megabytes := float64(tc.size*tc.count) / 1e6
					rates[side+"-write"] = append(rates[side+"-write"], megabytes/write.Seconds())
					rates[side+"-read"] = append(rates[side+"-read"], megabytes/read.Seconds())
				}
			}
			round()
			clear(rates)
			for b.Loop() {
				round()
			}

			median := func(name string) float64 { return slices.Sorted(slices.Values(rates[name]))[len(rates[name])/2] }
			for _, direction := range []string{"-write", "-read"} {
				b.ReportMetric(median("java"+direction), "java"+direction+"-MB/s")
				for _, side := range []string{"go", "batch"} {
					b.ReportMetric(median(side+direction)/median("java"+direction), side+direction+"/java")
				}
			}
		})
	}
}

func timeOneByOne(b *testing.B, codec *largemsg.Codec, records []largemsg.Record) (write, read time.Duration) {
	b.Helper()
	start := time.Now()
	encoded := make([]largemsg.Record, len(records))
	for i, rec := range records {
		var err error
		encoded[i], err = codec.Encode(b.Context(), rec)
		check(b, err)
	}
	written := time.Now()
	for _, rec := range encoded {
		if got, err := codec.Decode(b.Context(), rec); err != nil || !bytes.Equal(got.Value, records[0].Value) {
			b.Fatalf("the payload came back changed: %v", err)
		}
	}
	return written.Sub(start), time.Since(written)
}

func timeBatch(b *testing.B, codec *largemsg.Codec, records []largemsg.Record) (write, read time.Duration) {
	b.Helper()
	start := time.Now()
	encoded, err := codec.EncodeBatch(b.Context(), records)
	check(b, err)
	written := time.Now()
	for got, err := range codec.DecodeBatch(b.Context(), encoded) {
		if err != nil || !bytes.Equal(got.Value, records[0].Value) {
			b.Fatalf("the payload came back changed: %v", err)
		}
	}
	return written.Sub(start), time.Since(written)
}
