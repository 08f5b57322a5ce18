package interop_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/e2e/interop"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/largemsg"
)

var (
	compressions = []string{"none", "gzip", "snappy", "lz4", "zstd"}
	protocols    = map[string]string{"byte flag": "false", "headers": "true"}
)

func TestJava(t *testing.T) {
	for _, serde := range interop.JavaSerdes() {
		t.Run(serde.Version, func(t *testing.T) {
			t.Parallel()
			x := newExchange(t, startJava(t, serde, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"))
			for protocol, useHeaders := range protocols {
				for _, compression := range compressions {
					t.Run(protocol+", "+compression, func(t *testing.T) {
						s := scenario{settings: settings{"use.headers": useHeaders, "compression.type": compression}}
						x.bothWays(t, s, valueCases())
						wantPairs(t, "the retrieving client reading Go", x.ask(t, "retrieve", s, nil), valueCases())
					})
				}
				for _, ids := range []string{"Sha256Hash", "MurmurHash"} {
					t.Run(protocol+", keys, "+ids, func(t *testing.T) {
						sameWire(t, x, scenario{
							settings: settings{"use.headers": useHeaders, "id.generator": "com.bakdata.kafka." + ids + "IdGenerator"},
							keys:     largemsg.OffloadKeys,
						})
					})
				}
			}
			t.Run("offload all", func(t *testing.T) {
				for _, compression := range compressions {
					s := scenario{settings: settings{"max.byte.size": "0", "use.headers": "true", "compression.type": compression}}
					x.bothWays(t, s, []pair{{Key: []byte("empty"), Value: []byte{}}, {Key: []byte("null")}})
				}
			})
			t.Run("accept no headers", func(t *testing.T) { acceptNoHeaders(t, x) })
			t.Run("hash of a padded object", func(t *testing.T) { hashOfPaddedObject(t, x) })
			t.Run("compressed keys and values", func(t *testing.T) { compressedKeysAndValues(t, x) })
			// What follows pins the Java quirks that docs/large-messages.md warns of.
			if serde.Version < "4" {
				t.Run("padding", func(t *testing.T) { padding(t, x) })
				t.Run("one-dot header", func(t *testing.T) { oneDotHeaderIsIgnored(t, x) })
			}
			t.Run("delete by topic", func(t *testing.T) { javaDeletesOurObjects(t, x) })
		})
	}
}

// sameWire holds with hash ids, and is what keeps a key in its partition
// whichever language produced it.
func sameWire(t *testing.T, x *exchange, s scenario) {
	t.Helper()
	x.peerWrites(t, s, keyCases())
	wantPairs(t, "Go reading Java", x.goReads(t, s), keyCases())
	java := x.wire(t)
	x.goWrites(t, s, keyCases())
	wantPairs(t, "Java reading Go", x.ask(t, "consume", s, nil), keyCases())
	for i, ours := range x.wire(t) {
		if !reflect.DeepEqual([]any{ours.Key, ours.Value, ours.Headers}, []any{java[i].Key, java[i].Value, java[i].Headers}) {
			t.Errorf("record %d: Go wrote %q %q %q, Java %q %q %q", i, ours.Key, ours.Value, ours.Headers, java[i].Key, java[i].Value, java[i].Headers)
		}
	}
}

func acceptNoHeaders(t *testing.T, x *exchange) {
	t.Helper()
	x.goWrites(t, scenario{}, []pair{{Value: []byte("old")}})
	s, whole := scenario{settings: settings{"accept.no.headers": "true"}}, []pair{{Value: []byte("\x00old")}}
	wantPairs(t, "Java", x.ask(t, "consume", s, nil), whole)
	wantPairs(t, "Go", x.goReads(t, s), whole)
}

func hashOfPaddedObject(t *testing.T, x *exchange) {
	t.Helper()
	for _, ids := range []string{"Sha256Hash", "MurmurHash"} {
		s := scenario{settings: settings{"compression.type": "zstd", "id.generator": "com.bakdata.kafka." + ids + "IdGenerator"}}
		x.bothWays(t, s, []pair{{Value: prose(200_000)}})
	}
}

func compressedKeysAndValues(t *testing.T, x *exchange) {
	t.Helper()
	s := scenario{settings: settings{"use.headers": "true", "compression.type": "gzip"}, keys: largemsg.InlineKeys}
	x.peerWrites(t, s, keyCases())
	wantPairs(t, "Go reading Java", x.goReads(t, s), keyCases())

	records := []pair{{Key: []byte("k"), Value: prose(5000)}}
	x.goWrites(t, s, records)
	wantPairs(t, "the retrieving client reading Go", x.ask(t, "retrieve", s, nil), records)
	// The serde drops the shared compression header once it has read the key.
	if got := x.ask(t, "consume", s, nil)[0]; !bytes.HasPrefix(got.Value, []byte("\x1f\x8b")) {
		t.Errorf("the serde gave %s; the docs say that it leaves the value compressed", got)
	}
}

func padding(t *testing.T, x *exchange) {
	t.Helper()
	const size = 100_000
	for compression, javaReadsItself := range map[string]bool{"gzip": true, "lz4": true, "snappy": false, "zstd": false} {
		s := scenario{settings: settings{"compression.type": compression}}
		x.peerWrites(t, s, []pair{{Value: prose(size)}})
		object, err := largemsg.InspectValue(x.wire(t)[0].Value)
		check(t, err)
		stored, err := x.codec(t, s).Size(t.Context(), object)
		check(t, err)
		if stored < size {
			t.Errorf("%s: Java stored %d bytes; the docs say that it pads to %d", compression, stored, size)
		}
		if got := x.ask(t, "consume", s, nil)[0]; (got.Error == "") != javaReadsItself {
			t.Errorf("%s: Java read its own object as %s; the docs say otherwise", compression, got)
		}
	}
}

func oneDotHeaderIsIgnored(t *testing.T, x *exchange) {
	t.Helper()
	s := scenario{settings: settings{"compression.type": "gzip"}, adjust: func(cfg *largemsg.Config) { cfg.OneDotCompressionHeader = true }}
	x.goWrites(t, s, []pair{{Value: prose(5000)}})
	if got := x.ask(t, "consume", s, nil)[0]; !bytes.HasPrefix(got.Value, []byte("\x1f\x8b")) {
		t.Errorf("Java gave %s; the docs say that it leaves the value compressed", got)
	}
}

func javaDeletesOurObjects(t *testing.T, x *exchange) {
	t.Helper()
	x.goWrites(t, scenario{}, []pair{{Value: prose(5000)}})
	if !strings.Contains(string(x.wire(t)[0].Value), "/Base/"+x.topic+"/values/") {
		t.Fatal("the value was not offloaded under the topic")
	}
	x.ask(t, "delete", scenario{}, nil)
	for object := range stack.S3(t).ListObjectsIter(t.Context(), x.bucket, minio.ListObjectsOptions{Recursive: true}) {
		t.Errorf("Java left %q (%v)", object.Key, object.Err)
	}
}
