package payload

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// HeaderDigest holds a hash of an offloaded payload. Kafka checks the values
// that it stores itself, but a store may return one cut short or zeroed.
const HeaderDigest = "termflow.digest"

func digestOf(payload []byte) string { return fmt.Sprintf("%016x", xxhash.Sum64(payload)) }

// lostValueError is the cause of a BadDataError whose record was good when it was written.
type lostValueError struct{ error }

func (e lostValueError) Unwrap() error { return e.error }

// IsLostValue reports whether an error of With means that the offloaded
// value is damaged or missing.
func IsLostValue(err error) bool {
	_, lost := errors.AsType[lostValueError](err)
	return lost
}

func (s *Store) checkDigest(rec kafka.Record, uri string, payload []byte) error {
	want := rec.Header(HeaderDigest)
	// The first release wrote no digest. Its documents end in their text, which
	// the other stages would take for good with a tail of zeros.
	zeroed := want == "" && rec.Topic == s.Topology.Topic(topology.Documents) && bytes.HasSuffix(payload, make([]byte, 4))
	if zeroed || want != "" && want != digestOf(payload) {
		return record.BadData(lostValueError{fmt.Errorf("the offloaded value %s is damaged: it is not what was stored", uri)})
	}
	return nil
}
