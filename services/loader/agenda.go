package loader

import (
	"maps"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/source"
)

const (
	// A file is scanned once its events pause, which is when most writers are done.
	writeLull = 2 * time.Millisecond
	// Half of a download may be corrupt, and is worth a longer wait. So is what is gone: an editor
	// may put it back, and a source that is being emptied must be seen empty to keep its documents.
	longLull = 250 * time.Millisecond
	// A file is held back after a scan, and twice as long each time that it has changed again within longLull.
	firstHold = 20 * time.Millisecond
	// mostScopes is how many paths are scanned one by one, rather than by a full scan.
	mostScopes = 500
)

// everything is the scope of a full scan.
var everything source.Source

// agenda decides when to scan the paths that have had events. It does no I/O.
type agenda struct {
	// patience is the longest that a change waits.
	patience    time.Duration
	pending     map[source.Source]pending
	recent      map[source.Source]hold
	lastRemoval time.Time
}

type pending struct {
	first, last time.Time
	lull        time.Duration
	gone        bool
}

type hold struct {
	from   time.Time
	length time.Duration
}

func newAgenda(patience time.Duration) *agenda {
	return &agenda{patience: patience, pending: map[source.Source]pending{}, recent: map[source.Source]hold{}}
}

func (a *agenda) note(change source.Change, now time.Time) {
	if _, all := a.pending[everything]; all || len(a.pending) >= mostScopes {
		change.Scope = everything
	}
	if change.Scope == everything {
		maps.DeleteFunc(a.pending, func(scope source.Source, _ pending) bool { return scope != everything })
		change.Gone = true // since anything may be
	}
	if change.Gone {
		a.lastRemoval = now
	}
	p, known := a.pending[change.Scope]
	if !known {
		p.first, p.lull = now, writeLull
		if extract.NeedsItsEnd(change.Scope.String()) {
			p.lull = longLull
		}
	}
	p.last, p.gone = now, change.Gone
	a.pending[change.Scope] = p
}

func (a *agenda) due(scope source.Source) time.Time {
	p, held := a.pending[scope], a.recent[scope]
	quiet := p.last.Add(p.lull)
	if p.gone {
		quiet = a.lastRemoval.Add(longLull)
	}
	if free := held.from.Add(held.length); free.After(quiet) {
		quiet = free
	}
	return earlier(quiet, p.first.Add(a.patience))
}

// next returns when the first scope is due, or the limit if that is sooner.
func (a *agenda) next(limit time.Time) time.Time {
	for scope := range a.pending {
		limit = earlier(limit, a.due(scope))
	}
	return limit
}

// take returns the scopes that are due, and takes it that the caller scans them.
func (a *agenda) take(now time.Time) (scopes []source.Source) {
	for scope, p := range a.pending {
		if a.due(scope).After(now) {
			continue
		}
		held := a.recent[scope]
		if p.first.Sub(held.from) > longLull {
			held.length = 0
		}
		a.recent[scope] = hold{now, min(max(2*held.length, firstHold), a.patience)}
		scopes = append(scopes, scope)
		delete(a.pending, scope)
	}
	if len(scopes) > 0 {
		maps.DeleteFunc(a.recent, func(_ source.Source, held hold) bool { return now.Sub(held.from) > 2*a.patience })
	}
	return scopes
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
