package joiner_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline/searchlog"
)

// event is a search, or an opening if it has a rank.
type event struct {
	id    searchlog.ID
	time  time.Time
	query string
	rank  uint32

	arrives time.Time
	late    bool
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

const (
	window, grace = 30 * time.Minute, 10 * time.Minute
	instant       = time.Millisecond
)

// happenings returns some tabs' searches and openings, with many at the very ends of windows and sessions.
func happenings(random *rand.Rand, began time.Time) (events []event) {
	for tab := range 16 {
		at := began.Add(time.Duration(random.IntN(3600)) * time.Second)
		for range 40 {
			at = at.Add(pick(random, 0, time.Second, time.Minute, time.Minute, 4*time.Minute, 27*time.Minute, window-instant, window, time.Hour))
			id := searchlog.ID(fmt.Sprintf("%016x-%016x", tab, random.Uint64()))
			if random.IntN(20) > 0 { // else it was dropped, and its openings wait in vain
				events = append(events, event{id: id, time: at, query: fmt.Sprint("query ", random.IntN(30))})
			}
			for range random.IntN(3) {
				after := pick(random, -time.Second, time.Second, time.Minute, 20*time.Minute, window, window+instant, 2*time.Hour)
				events = append(events, event{id: id, time: at.Add(after), rank: 1 + random.Uint32N(3)})
			}
		}
	}
	return events
}

// arrivals repeats, delays and so shuffles events, and marks the late ones. It leaves out those that are
// late only by the other topic's times, since a joiner that is behind can still use them.
func arrivals(random *rand.Rand, events []event, partitions int) (arriving []event) {
	for _, e := range events {
		for range pick(random, 1, 1, 1, 2, 3) {
			e.arrives = e.time.Add(pick(random, 0, 0, 0, time.Second, 5*time.Minute, 9*time.Minute, grace, 2*grace, 3*time.Hour))
			arriving = append(arriving, e)
		}
	}
	random.Shuffle(len(arriving), func(i, j int) { arriving[i], arriving[j] = arriving[j], arriving[i] })
	slices.SortStableFunc(arriving, func(a, b event) int { return a.arrives.Compare(b.arrives) })
	type log struct {
		partition int
		openings  bool
	}
	var kept []event
	latest := map[log]time.Time{}
	for _, e := range arriving {
		own := log{e.id.Partition(partitions), e.rank > 0}
		e.late = latest[own].Sub(e.time) > grace
		if !e.late && latest[log{own.partition, !own.openings}].Sub(e.time) > grace {
			continue
		}
		if e.time.After(latest[own]) {
			latest[own] = e.time
		}
		kept = append(kept, e)
	}
	return kept
}

// batchJoin says what each search's row should hold and which events are late, with all events in hand.
func batchJoin(events []event) map[string]string {
	want := map[string]string{}
	var searches, openings []event
	for _, e := range events {
		switch {
		case e.late && e.rank > 0:
			want[fmt.Sprint(e.id, " ", e.rank, " ", e.time.UnixMilli(), " late")] = "late"
		case e.late:
			want[string(e.id)+" late"] = "late"
		case e.rank > 0:
			openings = append(openings, e)
		default:
			searches = append(searches, e)
		}
	}
	slices.SortFunc(searches, func(a, b event) int {
		return cmp.Or(strings.Compare(a.id.Tab(), b.id.Tab()), a.time.Compare(b.time), cmp.Compare(a.id, b.id))
	})
	searches = slices.CompactFunc(searches, func(a, b event) bool { return a.id == b.id })
	var session searchlog.ID
	for i, search := range searches {
		var ranks []uint32
		for _, opening := range openings {
			if opening.id == search.id && opening.time.Sub(search.time).Abs() <= window {
				ranks = append(ranks, opening.rank)
			}
		}
		slices.Sort(ranks)
		previous := ""
		if i > 0 && searches[i-1].id.Tab() == search.id.Tab() && search.time.Sub(searches[i-1].time) < window {
			previous = searches[i-1].query
		} else {
			session = search.id
		}
		want[string(search.id)] = describe(search.query, slices.Compact(ranks), string(session), previous)
	}
	return want
}

func describe(query string, ranks []uint32, session, previous string) string {
	return fmt.Sprintf("%q opened %v, in %s after %q", query, ranks, session, previous)
}
