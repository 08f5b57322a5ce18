package joiner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/searchlog"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The spans of event time, in milliseconds.
var (
	span  = searchlog.Window.Milliseconds()
	grace = searchlog.Grace.Milliseconds()
)

// row is the value that a key of the joined topic should have, which is nil for none.
type row struct {
	*pb.JoinedSearch

	key  string
	id   searchlog.ID
	time int64
	// offset is that of the row's last record, and changed means that it needs another.
	offset  int64
	changed bool
}

func byTime(a, b *row) int { return cmp.Or(cmp.Compare(a.time, b.time), strings.Compare(a.key, b.key)) }

// window joins one partition's events, and does no I/O. It holds the rows that an event
// could still change or depend on: those within the window and the grace period of its clock.
type window struct {
	// clock is the time of the latest event.
	clock int64
	rows  map[string]*row
	// tabs has each tab's searches in order, and early the openings that came before their search, by its id.
	tabs, early map[string][]*row
	changed     []*row
}

func newWindow() *window {
	return &window{rows: map[string]*row{}, tabs: map[string][]*row{}, early: map[string][]*row{}}
}

// newRow returns the row of an event that is joined to nothing.
func newRow(id searchlog.ID, event *pb.JoinedSearch) *row {
	if opening := event.GetOpening(); opening != nil {
		return &row{JoinedSearch: event, id: id, time: opening.GetTime(), key: fmt.Sprintf("%s %d %d", id, opening.GetRank(), opening.GetTime())}
	}
	return &row{JoinedSearch: event, id: id, time: event.GetSearch().GetTime(), key: string(id)}
}

// add takes an event's row, and reports whether it is late. The clock never
// passes now, or a server whose own is fast would make the others' events late.
func (w *window) add(event *row, now int64) (late bool) {
	w.clock = max(w.clock, min(event.time, now))
	if event.time < w.clock-grace {
		event.Late, event.key = true, event.key+" late"
	}
	switch search := w.find(string(event.id)); {
	case w.find(event.key) != nil: // a repeat
	case event.GetLate(), event.GetOpening() != nil && search == nil:
		w.put(event)
		w.touch(event)
	case event.GetOpening() != nil:
		w.join(search, event)
	default:
		w.addSearch(event)
	}
	return event.GetLate()
}

func (w *window) find(key string) *row {
	if found := w.rows[key]; found != nil && found.JoinedSearch != nil {
		return found
	}
	return nil
}

// put holds a row whose key has no value yet. For a search, it returns the place in its tab.
func (w *window) put(r *row) (at int) {
	w.rows[r.key] = r
	switch {
	case r.GetLate():
	case r.GetOpening() != nil:
		w.early[string(r.id)] = append(w.early[string(r.id)], r)
	case r.GetSearch() != nil:
		tab := w.tabs[r.id.Tab()]
		at, _ = slices.BinarySearchFunc(tab, r, byTime)
		w.tabs[r.id.Tab()] = slices.Insert(tab, at, r)
	}
	return at
}

func (w *window) touch(r *row) {
	if !r.changed {
		r.changed, w.changed = true, append(w.changed, r)
	}
}

func (w *window) join(search, opening *row) {
	rank := opening.GetOpening().GetRank()
	at, known := slices.BinarySearch(search.GetRanks(), rank)
	if apart := opening.time - search.time; !known && max(apart, -apart) <= span {
		search.Ranks = slices.Insert(search.Ranks, at, rank)
		w.touch(search)
	}
}

// addSearch also mends the tab's later searches: one that comes out of order may begin
// their session, or bridge the pause before it and so merge two. A row names only what
// came before it, so a search that comes in order changes no other.
func (w *window) addSearch(search *row) {
	at := w.put(search)
	for _, opening := range w.early[search.key] {
		w.join(search, opening)
	}
	for tab := w.tabs[search.id.Tab()]; at < len(tab); at++ {
		r := tab[at]
		session, previous := r.key, ""
		if at > 0 && r.time-tab[at-1].time < span {
			session, previous = tab[at-1].GetSession(), tab[at-1].GetSearch().GetQuery()
		}
		if r.GetSession() == session && r.GetPreviousQuery() == previous {
			return
		}
		r.Session, r.PreviousQuery = session, previous
		w.touch(r)
	}
}

// closed reports whether every event that could meet the row would be late.
func (w *window) closed(r *row) bool { return r.JoinedSearch == nil || r.time < w.clock-grace-span }

// evict drops the closed rows.
func (w *window) evict() {
	for key, r := range w.rows {
		if w.closed(r) {
			delete(w.rows, key)
		}
	}
	for _, index := range []map[string][]*row{w.tabs, w.early} {
		for key, rows := range index {
			index[key] = slices.DeleteFunc(rows, w.closed)
			if len(index[key]) == 0 {
				delete(index, key)
			}
		}
	}
}
