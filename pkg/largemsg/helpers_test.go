package largemsg_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

const (
	keyHeader    = "__large.message.backed.key"
	valueHeader  = "__large.message.backed.value"
	twoDotHeader = "__large.message.backed..compression"
	oneDotHeader = "__large.message.backed.compression"
)

var compressions = []largemsg.Compression{largemsg.NoCompression, largemsg.Gzip, largemsg.Snappy, largemsg.LZ4, largemsg.Zstd}

// newCodec fills in a memory store and the base path mem://b/p/.
func newCodec(tb testing.TB, cfg largemsg.Config) (*largemsg.Codec, largemsg.Store) {
	tb.Helper()
	if cfg.Store == nil {
		cfg.Store = memstore.New()
	}
	if cfg.BasePath == "" {
		cfg.BasePath = cfg.Store.Scheme() + "://b/p/"
	}
	codec, err := largemsg.New(cfg)
	check(tb, err)
	return codec, cfg.Store
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func kindsOf(err error) []error {
	kinds := []error{largemsg.ErrNotFound, largemsg.ErrCorrupt, largemsg.ErrTooLarge, largemsg.ErrNotAllowed, largemsg.ErrUnavailable, largemsg.ErrConfig}
	return slices.DeleteFunc(kinds, func(kind error) bool { return !errors.Is(err, kind) })
}

// wantKind fails unless err is of that kind and no other.
func wantKind(tb testing.TB, err, kind error) {
	tb.Helper()
	if !errors.Is(err, kind) || len(kindsOf(err)) != 1 {
		tb.Fatalf("got error %v, want one of kind %q alone", err, kind)
	}
}

func unhex(tb testing.TB, s string) []byte {
	tb.Helper()
	data, err := hex.DecodeString(s)
	check(tb, err)
	return data
}

func header(name string, value ...byte) largemsg.Header {
	return largemsg.Header{Key: name, Value: value}
}

func sameBytes(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func sameRecord(a, b largemsg.Record) bool {
	return a.Topic == b.Topic && sameBytes(a.Key, b.Key) && sameBytes(a.Value, b.Value) &&
		slices.EqualFunc(a.Headers, b.Headers, func(x, y largemsg.Header) bool { return x.Key == y.Key && sameBytes(x.Value, y.Value) })
}

// plant stores an object as another producer would, and returns its record.
func plant(tb testing.TB, store largemsg.Store, id string, object []byte, compression largemsg.Compression) largemsg.Record {
	tb.Helper()
	at := largemsg.Location{Bucket: "b", Key: "p/t/values/" + id}
	check(tb, store.Put(context.Background(), at, bytes.NewReader(object), int64(len(object))))
	return largemsg.Record{
		Topic:   "t",
		Value:   []byte("\x01" + store.Scheme() + "://b/" + at.Key),
		Headers: []largemsg.Header{header(twoDotHeader, byte(compression))},
	}
}

// storedForm returns the object that we write for a payload.
func storedForm(tb testing.TB, payload []byte, compression largemsg.Compression) []byte {
	tb.Helper()
	codec, _ := newCodec(tb, largemsg.Config{Threshold: largemsg.OffloadAll, Compression: compression})
	rec, err := codec.Encode(tb.Context(), largemsg.Record{Topic: "t", Value: payload})
	check(tb, err)
	object, err := codec.DecodeValue(tb.Context(), rec.Value) // without the header, nothing is decompressed
	check(tb, err)
	return object
}

func storedKeys(tb testing.TB, store largemsg.Store, prefix string) []string {
	tb.Helper()
	var keys []string
	check(tb, store.List(tb.Context(), largemsg.Location{Bucket: "b", Key: prefix}, func(o largemsg.Object) error {
		keys = append(keys, o.Key)
		return nil
	}))
	slices.Sort(keys)
	return keys
}

// mixedBytes has runs of text, noise and zeros, to reach every kind of block.
func mixedBytes(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	data := make([]byte, 0, size)
	for len(data) < size {
		alphabet := []uint32{1, 4, 256}[random.IntN(3)]
		for range min(size-len(data), 1+random.IntN(size/3+1)) {
			data = append(data, byte(random.Uint32N(alphabet)))
		}
	}
	return data
}
