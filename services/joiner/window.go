package joiner

import (
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/searchlog"
)

// The spans of event time, in milliseconds.
var (
	span  = searchlog.Window.Milliseconds()
	grace = searchlog.Grace.Milliseconds()
)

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

// add takes an event under its search's id, and marks it if it is late. The clock never
// passes now, or a server whose own is fast would make the others' events late.
func (w *window) add(event *row, now int64) {
	searchID := event.key
	if event.kind == opening {
		event.key = fmt.Sprintf("%s %d %d", searchID, event.rank, event.time)
	}
	w.clock = max(w.clock, min(event.time, now))
	if event.time < w.clock-grace {
		event.late, event.key = true, event.key+" late"
	}
	switch {
	case w.has(event.key): // a repeat
	case event.late, event.kind == opening && !w.has(searchID):
		w.put(event)
		w.touch(event)
	case event.kind == opening:
		w.join(w.rows[searchID], event)
	default:
		w.addSearch(event)
	}
}

func (w *window) has(key string) bool {
	r := w.rows[key]
	return r != nil && r.kind != withdrawn
}

// put holds a row whose key has no value yet. For a search, it returns the place in its tab.
func (w *window) put(r *row) (at int) {
	w.rows[r.key] = r
	switch id := r.id(); {
	case r.late:
	case r.kind == opening:
		w.early[string(id)] = append(w.early[string(id)], r)
	default:
		tab := w.tabs[id.Tab()]
		at, _ = slices.BinarySearchFunc(tab, r, byTime)
		w.tabs[id.Tab()] = slices.Insert(tab, at, r)
	}
	return at
}

func (w *window) touch(r *row) {
	if !r.changed {
		r.changed, w.changed = true, append(w.changed, r)
	}
}

func (w *window) join(search, opening *row) {
	at, known := slices.BinarySearch(search.ranks, opening.rank)
	if apart := opening.time - search.time; !known && max(apart, -apart) <= span {
		search.ranks = slices.Insert(search.ranks, at, opening.rank)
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
	for tab := w.tabs[search.id().Tab()]; at < len(tab); at++ {
		r := tab[at]
		session, previous := r.key, ""
		if at > 0 && r.time-tab[at-1].time < span {
			session, previous = tab[at-1].session, tab[at-1].text
		}
		if r.session == session && r.previous == previous {
			return
		}
		r.session, r.previous = session, previous
		w.touch(r)
	}
}

// closed reports whether every event that could meet the row would be late.
func (w *window) closed(r *row) bool { return r.kind == withdrawn || r.time < w.clock-grace-span }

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
