package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/stream"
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

func (p *Pipeline) checkDigest(record stream.Record, uri string, payload []byte) error {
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
func (p *Pipeline) reloadLost(ctx context.Context, stage stream.Stage, record stream.Record, cause error) error {
	id := string(record.Key)
	if record.Topic == p.Topic(Inbox) || message.CheckID(id) != nil {
		return p.DeadLetter(ctx, stage, record, cause) // only its producer can send it again
	}
	if record.Header(message.HeaderDocumentOffset) == "" && record.Topic != p.Topic(Documents) {
		// A sweep's scores do not say which version they are of, so any later one ends the failure.
		ends, err := p.Kafka.Ends(ctx, stream.Layout{p.Topic(Documents): p.Partitions()})
		if err != nil {
			return err
		}
		record.SetHeader(message.HeaderDocumentOffset, strconv.AppendInt(nil, ends[p.Topic(Documents)][record.Partition]-1, 10))
	}
	if err := p.DeadLetter(ctx, stage, record, cause); err != nil {
		return err
	}
	// A value that was lost again after its reload means a bad store, and another would never end.
	last, _ := p.reloadedAt.Load(id)
	if at, ok := last.(time.Time); ok && record.Time.After(at) && time.Since(at) < time.Hour {
		return nil
	}
	p.reloadedAt.Store(id, time.Now().Add(-time.Millisecond)) // a record's time is rounded down
	return p.Reload(ctx, []string{id})
}
