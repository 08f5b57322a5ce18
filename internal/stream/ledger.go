package stream

// span is the offsets from one up to, but not including, another.
type span struct{ from, to int64 }

// ledger accounts for the offsets of one output partition. Each is either
// acknowledged to the owner or suspect.
type ledger struct {
	// checkpoint has only accounted offsets before it.
	checkpoint int64
	// ahead holds the owner's writes that lie beyond a gap, in order.
	ahead []span
}

// acknowledge notes an offset that the owner wrote. Offsets come in order.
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
}
