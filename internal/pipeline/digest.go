package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// HeaderDigest holds a hash of an offloaded payload. Kafka checks the values
// that it stores itself, but a store may return one cut short or zeroed.
const HeaderDigest = "termflow.digest"

func digestOf(payload []byte) string { return fmt.Sprintf("%016x", xxhash.Sum64(payload)) }

// lostValueError is the cause of a BadDataError whose record was good when it was written.
type lostValueError struct{ error }

func (e lostValueError) Unwrap() error { return e.error }

// IsLostValue reports whether an error of WithPayload means that the offloaded
// value is damaged or missing.
func IsLostValue(err error) bool {
	_, lost := errors.AsType[lostValueError](err)
	return lost
}

func (p *Pipeline) checkDigest(record kafka.Record, uri string, payload []byte) error {
	want := record.Header(HeaderDigest)
	// The first release wrote no digest. Its documents end in their text, which
	// the other stages would take for good with a tail of zeros.
	zeroed := want == "" && record.Topic == p.Topic(Documents) && bytes.HasSuffix(payload, make([]byte, 4))
	if zeroed || want != "" && want != digestOf(payload) {
		return BadData(lostValueError{fmt.Errorf("the offloaded value %s is damaged: it is not what was stored", uri)})
	}
	return nil
}

// reloadLost dead-letters a record whose value is lost, and has its document
// published again, which closes the letter.
func (p *Pipeline) reloadLost(ctx context.Context, stage kafka.Stage, rec kafka.Record, cause error) error {
	id := string(rec.Key)
	if rec.Topic == p.Topic(Inbox) || record.CheckID(id) != nil {
		return p.DeadLetter(ctx, stage, rec, cause) // only its producer can send it again
	}
	if rec.Header(record.HeaderDocumentOffset) == "" && rec.Topic != p.Topic(Documents) {
		// A sweep's scores do not say which version they are of, so any later one ends the failure.
		ends, err := p.Kafka.Ends(ctx, kafka.Layout{p.Topic(Documents): p.Partitions()})
		if err != nil {
			return err
		}
		rec.SetHeader(record.HeaderDocumentOffset, strconv.AppendInt(nil, ends[p.Topic(Documents)][rec.Partition]-1, 10))
	}
	if err := p.DeadLetter(ctx, stage, rec, cause); err != nil {
		return err
	}
	// A value that was lost again after its reload means a bad store, and another would never end.
	last, _ := p.reloadedAt.Load(id)
	if at, ok := last.(time.Time); ok && rec.Time.After(at) && time.Since(at) < time.Hour {
		return nil
	}
	p.reloadedAt.Store(id, time.Now().Add(-time.Millisecond)) // a record's time is rounded down
	return p.Reload(ctx, []string{id})
}
