package loader

import (
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	// An object that has been failing for long is unlikely to recover in the next
	// moment, so it rests for a share of that time, up to longestRest.
	restShare   = 4
	longestRest = time.Minute
	// All postponed objects together take at most this share of one reader's time.
	costShare = 10
)

// pace keeps a watch from spending itself on the objects that it cannot read.
// A nil one admits everything.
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

// begin starts a scan.
func (p *pace) begin(census *pipeline.Census) {
	if p == nil {
		return
	}
	p.postponed = 0
	for _, entry := range census.Entries {
		if entry.GetPostponed() != nil {
			p.postponed++
		}
	}
	for id := range p.objects {
		if census.Entries[id].GetPostponed() == nil {
			delete(p.objects, id)
		}
	}
}

// admit reports whether to ask for a postponed object, and takes it that the
// caller then does. A new version is spared the rest once it has held still
// from one scan to the next, since it may be the cure.
func (p *pace) admit(id string, entry *pb.ManifestEntry, listed string) bool {
	if p == nil {
		return true
	}
	now, failed := p.now(), entry.GetUpdatedAt().AsTime()
	last, seen := p.objects[id]
	if !seen {
		last.asked = failed
	}
	cost := entry.GetPostponed().GetCost().AsDuration()
	rest := max(min(now.Sub(failed)/restShare, longestRest), cost*costShare*time.Duration(p.postponed))
	tried := entry.GetPostponed().GetFingerprint()
	admitted := now.Sub(last.asked) >= rest || tried != "" && listed != tried && listed == last.listed
	if admitted {
		last.asked = now
	}
	p.objects[id] = paced{last.asked, listed}
	return admitted
}
