package interop_test

import (
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/largemsg"
)

func TestPython(t *testing.T) {
	t.Parallel()
	x := newExchange(t, startPython(t))

	// Python joins with a slash and Java with nothing, so each form of base
	// path gives the two a different layout. Reading works for all of them.
	for _, tc := range []struct{ base, pythonPrefix string }{{"", "/"}, {"/Base", "/Base/"}, {"/Base/", "/Base//"}} {
		t.Run("base path s3://bucket"+tc.base, func(t *testing.T) {
			s := scenario{settings: settings{"base.path": "s3://" + x.bucket + tc.base}}
			x.bothWays(t, s, valueCases())

			x.peerWrites(t, s, []pair{{Value: prose(threshold)}, {Value: prose(threshold + 1)}})
			wire := x.wire(t)
			if wire[0].Value[0] != 0 {
				t.Error("Python offloaded a value of exactly the threshold; the docs say that it does not")
			}
			if want := "\x01s3://" + x.bucket + tc.pythonPrefix + x.topic + "/values/"; !strings.HasPrefix(string(wire[1].Value), want) {
				t.Errorf("Python wrote %q, want it to start with %q", wire[1].Value, want)
			}
		})
	}
	t.Run("keys", func(t *testing.T) {
		x.bothWays(t, scenario{settings: settings{"id.generator": "com.bakdata.kafka.Sha256HashIdGenerator"}, keys: largemsg.OffloadKeys}, keyCases())
	})
}
