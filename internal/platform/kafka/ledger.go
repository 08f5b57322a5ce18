package kafka

import "github.com/cespare/xxhash/v2"

// span is the offsets from one up to, but not including, another.
type span struct{ from, to int64 }

// ledger accounts for the offsets of one output partition. Each is either
// acknowledged to the owner or suspect.
type ledger struct {
	// checkpoint has only accounted offsets before it.
	checkpoint int64
	// ahead holds the owner's writes that lie beyond a gap, in order.
	ahead []span
	// written holds the latest offset of each of those writes, by content.
	written map[content]int64
}

type content struct {
	key       string
	value     uint64 // a hash
	tombstone bool
}

func contentOf(record *Record) content {
	return content{string(record.Key), xxhash.Sum64(record.Value), record.Value == nil}
}

// wrote notes a record that the owner wrote. Records come in offset order.
func (l *ledger) wrote(record *Record) {
	if l.acknowledge(record.Offset); len(l.ahead) == 0 {
		return
	}
	if l.written == nil {
		l.written = map[content]int64{}
	}
	l.written[contentOf(record)] = record.Offset
}

// repeated reports whether the owner wrote the very same record again later, as
// when a write timed out but landed. Redoing those would load a slow cluster further.
func (l *ledger) repeated(suspect Record) bool {
	return l.written[contentOf(&suspect)] > suspect.Offset
}

func (l *ledger) acknowledge(offset int64) {
	last := len(l.ahead) - 1
	switch {
	case last < 0 && offset == l.checkpoint:
		l.checkpoint++
	case last >= 0 && offset == l.ahead[last].to:
		l.ahead[last].to++
	default:
		l.ahead = append(l.ahead, span{offset, offset + 1})
	}
}

// gap returns the first suspect offsets of a partition known to reach end.
func (l *ledger) gap(end int64) (span, bool) {
	if len(l.ahead) > 0 {
		end = l.ahead[0].from
	}
	return span{l.checkpoint, end}, l.checkpoint < end
}

// settle accounts for everything before an offset within the first gap.
func (l *ledger) settle(offset int64) {
	l.checkpoint = max(l.checkpoint, offset)
	for len(l.ahead) > 0 && l.ahead[0].from <= l.checkpoint {
		l.checkpoint = max(l.checkpoint, l.ahead[0].to)
		l.ahead = l.ahead[1:]
	}
	if len(l.ahead) == 0 {
		l.written = nil
	}
}
