package kafka

import (
	"github.com/cespare/xxhash/v2"
)

// span is the offsets from one up to, but not including, another.
type span struct{ from, to int64 }

// ledger accounts for the offsets of one output partition.
//
// A former owner that was paused can wake and write a stale record after ours,
// and compaction would keep that one. Kafka does not refuse it, so the owner finds
// it instead: any offset that it did not see acknowledged is suspect.
//
//  1. Every offset before the checkpoint is accounted for: the owner of the day wrote
//     it, or had its key redone. Only the checkpoint is committed, so a crash makes
//     everything after it suspect to the next owner.
//  2. ahead holds the owner's writes beyond the checkpoint, in order, with a gap
//     before each span. So every offset in no span is suspect.
//  3. The checkpoint never moves back. wrote moves it over the owner's next offset,
//     and settle over a gap whose keys have been redone.
type ledger struct {
	checkpoint int64
	ahead      []span
	// written holds the latest offset of each write in ahead, by content.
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
	offset, last := record.Offset, len(l.ahead)-1
	switch {
	case last < 0 && offset == l.checkpoint:
		l.checkpoint++
		return
	case last >= 0 && offset == l.ahead[last].to:
		l.ahead[last].to++
	default:
		l.ahead = append(l.ahead, span{offset, offset + 1})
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
