package synthetic

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Event is a search, or the opening of one of its hits.
type Event struct {
	// ID is the search's, and begins with its tab.
	ID string
	// Time is in Unix milliseconds.
	Time int64
	// Query and Hits belong to a search. Rank is positive in an opening.
	Query string
	Hits  uint64
	Rank  uint32

	written int64
}

// Disorder is the most by which an event of a search log is written after its time.
const Disorder = 2 * time.Minute

// SearchLog returns the events of a period in the order of their writing. Each opening's search is among them.
func SearchLog(count int, end time.Time, period time.Duration) []Event {
	const distinctQueries = 200_000
	random := seeded(0)
	t := tabs{Rand: random, queries: rand.NewZipf(random, 1.1, 2, distinctQueries), end: end.UnixMilli()}
	for len(t.events) < count {
		t.visit(t.end - t.upTo(period))
	}
	events := t.events[:count]
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.written, b.written) })
	return events
}

type tabs struct {
	*rand.Rand

	queries *rand.Zipf
	end     int64
	events  []Event
}

func (t *tabs) upTo(most time.Duration) int64 { return t.Int64N(most.Milliseconds()) }

// visit adds a tab's searches. One pause in ten may be long enough to end a session.
func (t *tabs) visit(at int64) {
	tab := t.Uint64()
	for range 1 + t.IntN(6) {
		t.search(fmt.Sprintf("%016x-%016x", tab, t.Uint64()), at)
		at += t.upTo(3 * time.Minute)
		if t.IntN(10) == 0 {
			at += t.upTo(time.Hour)
		}
	}
}

// search adds a search. Half of those that find something have an opening, and a fifth of these a second.
func (t *tabs) search(id string, at int64) {
	query := t.queries.Uint64()
	hits := (query + 1) % 20 * 50
	t.add(Event{ID: id, Time: at, Query: fmt.Sprintf("report%d about topic%d", query%1000, query/1000), Hits: hits})
	var rank uint32
	for range min(hits, []uint64{0, 0, 0, 0, 0, 1, 1, 1, 1, 2}[t.IntN(10)]) {
		rank += 1 + uint32(t.ExpFloat64()*2)
		at += t.upTo(time.Minute)
		t.add(Event{ID: id, Time: at, Rank: rank})
	}
}

// add delays the writing of one event in twenty.
func (t *tabs) add(event Event) {
	event.written = event.Time
	if t.IntN(20) == 0 {
		event.written += t.upTo(Disorder)
	}
	if event.Time <= t.end {
		t.events = append(t.events, event)
	}
}
