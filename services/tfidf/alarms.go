package tfidf

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"

	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
)

const (
	// bufferedAlarms is how many bytes of alarms gather before they are written, so that each write adds several to a list.
	bufferedAlarms = 1 << 20
	// longList is the bytes from which a list is worth an entry in quiet.
	longList = 128
	// sizeLists is the number of lists for N. Each has the leeways of one power of two,
	// so that a few documents with hardly any do not have all the others' read.
	sizeLists = 40
)

// alarms tells which of a partition's documents a change can have moved past the tolerance.
//
// A document that is checked gets a ticket, and an alarm under N and under each term that limits its leeway.
// The alarm rings when the count leaves its range, which spends the ticket and so all its other alarms.
// None of this outlasts its owner: it is on disk only because it grows with the corpus.
type alarms struct {
	lists   cache.Table // by term, the postings: ticket and range of each alarm
	tickets cache.Table // by ticket, the vector's offset and the document's id

	spent []bool // by ticket
	// quiet has, for some lists, a range in which none of their alarms rings.
	quiet map[listKey]*scoring.Range

	// What is not written yet.
	newAlarms  map[listKey]*[]byte
	newTickets []cache.Change
	buffered   int
}

// listKey names a term, or with sizeUnit one of the lists for N.
type listKey struct {
	unit frequency.Unit
	term string
}

const sizeUnit = frequency.Unit(-1)

func sizeKey(list int) listKey { return listKey{sizeUnit, string(rune('0' + list))} }

func (k listKey) id() string { return string([]byte{byte(k.unit)}) + k.term }

func ticketID(ticket int) string { return string(binary.BigEndian.AppendUint64(nil, uint64(ticket))) }

// newAlarms takes two tables that are empty.
func newAlarms(lists, tickets cache.Table) *alarms {
	a := &alarms{lists: lists, tickets: tickets, quiet: map[listKey]*scoring.Range{}, newAlarms: map[listKey]*[]byte{}}
	for list := range sizeLists {
		a.quiet[sizeKey(list)] = new(scoring.Unbounded)
	}
	return a
}

// wornOut reports whether most tickets are spent or superseded, so that it is time to start over.
func (a *alarms) wornOut(documents int64) bool {
	const ticketsPerDocument = 4
	return int64(len(a.spent)) > ticketsPerDocument*(documents+bulkBatch)
}

// set gives a document a ticket, with the alarms for its leeway in a corpus of n.
func (a *alarms) set(id string, offset int64, leeway scoring.Leeway, n int64) {
	ticket := len(a.spent)
	a.spent = append(a.spent, false)
	a.newTickets = append(a.newTickets, cache.Change{ID: ticketID(ticket), Value: append(binary.AppendVarint(nil, offset), id...)})
	a.buffered += len(id)
	list := min(bits.Len64(uint64(leeway.Documents)), sizeLists-1)
	width := int64(1) << list / 2
	a.add(sizeKey(list), ticket, scoring.Range{Low: n - width, High: n + width})
	for _, limit := range leeway.Limits {
		a.add(listKey{limit.Unit, limit.Term}, ticket, limit.Range)
	}
}

func (a *alarms) add(key listKey, ticket int, allowed scoring.Range) {
	list := a.newAlarms[key]
	if list == nil {
		key.term, list = strings.Clone(key.term), new([]byte) // or it would keep its whole vector alive
		a.newAlarms[key] = list
	}
	before := len(*list)
	*list = appendAlarm(*list, ticket, allowed)
	a.buffered += len(*list) - before
	if quiet, known := a.quiet[key]; known {
		*quiet = quiet.Intersect(allowed)
	}
}

// appendAlarm writes a range without an upper end as the width 0.
func appendAlarm(list []byte, ticket int, allowed scoring.Range) []byte {
	width := allowed.High - allowed.Low + 1
	if allowed.High == scoring.Unbounded.High {
		width = 0
	}
	return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(list, uint64(ticket)), uint64(allowed.Low)), uint64(width))
}

func cutAlarm(list []byte) (ticket int, allowed scoring.Range, rest []byte) {
	var fields [3]uint64
	for i := range fields {
		var size int
		fields[i], size = binary.Uvarint(list)
		list = list[size:]
	}
	allowed = scoring.Range{Low: int64(fields[1]), High: int64(fields[1]+fields[2]) - 1}
	if fields[2] == 0 {
		allowed.High = scoring.Unbounded.High
	}
	return int(fields[0]), allowed, list
}

// write moves the new alarms to disk, if they have more than so many bytes.
func (a *alarms) write(above int) error {
	if a.buffered <= above {
		return nil
	}
	additions := make([]cache.Change, 0, len(a.newAlarms))
	for key, list := range a.newAlarms {
		additions = append(additions, cache.Change{ID: key.id(), Value: *list})
	}
	tickets := a.newTickets
	a.newAlarms, a.newTickets, a.buffered = map[listKey]*[]byte{}, nil, 0
	return errors.Join(a.lists.Append(additions...), a.tickets.Apply(0, tickets...))
}

// sizeMoves returns a corpus's size in the form that ring takes.
func sizeMoves(n int64) (moves []frequency.Move) {
	for list := range sizeLists {
		moves = append(moves, frequency.Move{Unit: sizeUnit, Term: sizeKey(list).term, DF: n})
	}
	return moves
}

// ring spends the tickets whose alarms a move sets off, and appends them to rung.
func (a *alarms) ring(rung []int, move frequency.Move) ([]int, error) {
	key := listKey{move.Unit, move.Term}
	known := a.quiet[key]
	if known != nil && known.Holds(move.DF) {
		return rung, nil
	}
	list, err := a.lists.Get(key.id())
	if unwritten := a.newAlarms[key]; unwritten != nil {
		list = append(list, *unwritten...)
	}
	quiet := scoring.Unbounded
	if known != nil || len(list) >= longList {
		a.quiet[key] = &quiet
	}
	for len(list) > 0 {
		var ticket int
		var allowed scoring.Range
		switch ticket, allowed, list = cutAlarm(list); {
		case a.spent[ticket]:
		case allowed.Holds(move.DF):
			quiet = quiet.Intersect(allowed)
		default:
			a.spent[ticket], rung = true, append(rung, ticket)
		}
	}
	return rung, err
}

// holder returns the document that a ticket was for, and the offset of its vector then.
func (a *alarms) holder(ticket int) (id string, offset int64, err error) {
	var value []byte
	if unwritten := ticket - (len(a.spent) - len(a.newTickets)); unwritten >= 0 {
		value = a.newTickets[unwritten].Value
	} else if value, err = a.tickets.Get(ticketID(ticket)); err != nil {
		return "", 0, err
	}
	offset, size := binary.Varint(value)
	return string(value[size:]), offset, nil
}
