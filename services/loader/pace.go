package loader

import (
	"maps"
	"time"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	// An object that has been failing for long is unlikely to recover in the next
	// moment, so it rests for a share of that time, up to longestRest.
	restShare   = 4
	longestRest = time.Minute
	// All postponed objects together take at most this share of one reader's time.
	postponedShare = 10

	// A growing file has changed at every scan, and is read whole each time. After
	// a slow reading it rests several times as long, up to longestRest.
	slowReading = 250 * time.Millisecond
	slowRest    = 3
)

// pace keeps a watch from spending itself on the objects that every scan would
// ask for again. A nil one admits everything.
type pace struct {
	now       func() time.Time
	postponed int // how many objects are
	objects   map[string]paced
}

type paced struct {
	asked  time.Time
	listed string // the fingerprint at the last scan
}

func newPace(now func() time.Time) *pace { return &pace{now: now, objects: map[string]paced{}} }

// begin starts a scan, given how many objects are postponed and a way to look one up.
func (p *pace) begin(postponed int, entryOf func(id string) *pb.ManifestEntry) {
	if p == nil {
		return
	}
	p.postponed = postponed
	maps.DeleteFunc(p.objects, func(id string, _ paced) bool {
		entry := entryOf(id)
		return entry.GetCost() == nil && entry.GetPostponed() == nil
	})
}

// admit reports whether to ask for an object, and takes it that the caller then
// does. A new version is spared the rest once it has held still from one scan to
// the next: its writer has finished, and may have cured a failure.
func (p *pace) admit(id string, entry *pb.ManifestEntry, listed string, waiting bool) bool {
	if p == nil || entry.GetCost() == nil && entry.GetPostponed() == nil {
		return true
	}
	now, updated, cost := p.now(), entry.GetUpdatedAt().AsTime(), entry.GetCost().AsDuration()
	rest, tried := min(cost*slowRest, longestRest), entry.GetFingerprint()
	if postponed := entry.GetPostponed(); postponed != nil {
		rest = max(min(now.Sub(updated)/restShare, longestRest), cost*postponedShare*time.Duration(p.postponed))
		tried = postponed.GetFingerprint()
	}
	last := p.objects[id]
	rested := min(now.Sub(last.asked), now.Sub(updated)) >= rest
	admitted := !waiting && (rested || tried != "" && listed != tried && listed == last.listed)
	if admitted {
		last.asked = now
	}
	p.objects[id] = paced{last.asked, listed}
	return admitted
}
