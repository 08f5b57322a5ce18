package loader

import (
	"context"
	"errors"
	"iter"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Watch scans at an interval until ctx ends. A scan that fails is logged and
// does not stop the later ones.
func (s *Scanner) Watch(ctx context.Context, interval time.Duration, scopes []source.Source) {
	s.Interval, s.pace, s.ration = interval, newPace(time.Now), &ration{}
	defer func() { s.pace, s.ration = nil, nil }()
	logged := map[string]bool{}
	for {
		problems := map[string]bool{}
		for _, problem := range s.scanIfIdle(ctx, scopes) {
			problems[problem] = true
			if !logged[problem] && ctx.Err() == nil {
				s.pipeline.Log.Warn("the scan is incomplete", zap.String("reason", problem))
			}
		}
		logged = problems
		if retry.Sleep(ctx, interval) != nil {
			return
		}
	}
}

// scanIfIdle does not scan while the last scan's requests are still waiting,
// since it would only ask for them again.
func (s *Scanner) scanIfIdle(ctx context.Context, scopes []source.Source) (problems []string) {
	const busy = 1000
	backlog, err := s.pipeline.Progress.Backlog(ctx, s.pipeline.Stage(topology.Loader))
	if err == nil && backlog >= busy {
		s.warnUnrecorded(ctx, s.recordDelay(ctx, s.catalog.Parts(scopes)))
	} else if err == nil {
		var report Report
		report, err = s.scanDespiteSilence(ctx, scopes)
		for _, failure := range report.Failures {
			problems = append(problems, failure.ID+": "+failure.Reason)
		}
	}
	if err != nil {
		problems = append(problems, err.Error())
	}
	return problems
}

// scanDespiteSilence takes a silent server for an outage, so that the loader is
// not ready meanwhile. Other failures may be one source's, and wait for the next scan.
func (s *Scanner) scanDespiteSilence(ctx context.Context, scopes []source.Source) (Report, error) {
	return retry.Value(ctx, s.pipeline.Retrier, "scan the sources", func() (Report, error) {
		report, err := s.Scan(ctx, scopes)
		if errors.Is(err, silence.ErrSilent) {
			return report, err
		}
		return report, retry.Permanent(err)
	})
}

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

// begin starts a scan, given the manifest's entries.
func (p *pace) begin(entries iter.Seq2[string, *pb.ManifestEntry]) {
	if p == nil {
		return
	}
	earlier := p.objects
	p.objects, p.postponed = map[string]paced{}, 0
	for id, entry := range entries {
		if entry.GetPostponed() != nil {
			p.postponed++
		}
		if object, paced := earlier[id]; paced && (entry.GetCost() != nil || entry.GetPostponed() != nil) {
			p.objects[id] = object
		}
	}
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
