package loader

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
)

// Schedule says how often a watch lists its sources whole.
type Schedule struct {
	// Interval is the pause between two scans.
	Interval time.Duration
	// Relaxed has the sources whose file events arrive scanned only as a backstop.
	Relaxed bool
}

const (
	// The backstop finds what no event tells of, such as a write through mmap or a hard
	// link. It takes at most one part in backstopShare of the time.
	backstop      = time.Minute
	backstopShare = 100
	// longestWait bounds how long a change is put off, if the interval is longer.
	longestWait = 2 * time.Second
)

// follower is one call of Watch.
type follower struct {
	*Scanner

	schedule Schedule
	asked    chan<- struct{}

	// Sources are heard while their events arrive, and otherwise polled.
	heard, polled []source.Source
	watcher       *source.Watcher
	// listeningSince is zero once the watcher has lost track.
	listeningSince time.Time
	agenda         *agenda
	// again holds the heard objects that the last scans found out of date. No
	// event will tell if the loader postpones them, or when their rest is over.
	again []source.Source

	pollAt, fullAt, checkAt time.Time
	fullPause, fullTook     time.Duration
	fullFailed              bool
	// What the last full scans have logged.
	heardProblems, polledProblems map[string]bool
}

// Watch keeps the scopes loaded until ctx ends. It scans what file events name at once, and
// everything by the schedule. A scan that fails is logged and does not stop the later ones.
// One that has asked the loader for something sends to asked, if that has room.
func (s *Scanner) Watch(ctx context.Context, schedule Schedule, scopes []source.Source, asked chan<- struct{}) {
	f := &follower{Scanner: s, schedule: schedule, asked: asked, watcher: source.NewWatcher(), agenda: newAgenda(min(schedule.Interval, longestWait))}
	s.pace, s.ration, s.follower = newPace(time.Now), &ration{}, f
	defer func() {
		f.watcher.Close()
		s.pace, s.ration, s.follower = nil, nil, nil
	}()
	for _, part := range s.catalog.Parts(scopes) {
		if part.isWhole() && !part.Scope.IsS3() {
			f.heard = append(f.heard, part.Scope)
		} else {
			f.polled = append(f.polled, part.Scope)
		}
	}
	for ctx.Err() == nil {
		f.scanWhatIsDue(ctx)
		f.wait(ctx)
	}
}

// wait takes in events until a scan is due.
func (f *follower) wait(ctx context.Context) {
	scheduled := earlier(f.pollAt, earlier(f.fullAt, f.checkAt))
	for deadline := f.agenda.next(scheduled); time.Now().Before(deadline); deadline = f.agenda.next(scheduled) {
		change, ok, err := f.watcher.Next(ctx, deadline)
		switch {
		case errors.Is(err, source.ErrEventsLost):
			f.loseTrack()
		case ok:
			f.agenda.note(change, time.Now())
		default:
			return
		}
	}
}

func (f *follower) loseTrack() {
	f.listeningSince = time.Time{}
	f.agenda.note(source.Change{Scope: everything}, time.Now())
}

func (f *follower) scanWhatIsDue(ctx context.Context) {
	now := time.Now()
	changed := f.agenda.take(now)
	if !now.Before(f.checkAt) {
		if !f.listeningSince.IsZero() && f.watcher.Moved() {
			f.loseTrack()
		}
		changed, f.again, f.checkAt = append(changed, f.again...), nil, now.Add(f.agenda.patience)
	}
	if !now.Before(f.fullAt) || slices.Contains(changed, everything) {
		f.scanHeard(ctx)
	} else if len(changed) > 0 {
		f.scanChanged(ctx, changed)
	}
	if !now.Before(f.pollAt) {
		f.scanPolled(ctx)
	}
}

// listen replaces the watcher. The scan that follows covers the gap.
func (f *follower) listen() {
	f.watcher.Close()
	f.watcher, f.listeningSince = source.NewWatcher(), time.Now()
	f.heard = slices.DeleteFunc(f.heard, func(s source.Source) bool {
		err := f.watcher.Add(s, f.catalog.RootOf(s.String()).filter)
		if err != nil {
			f.polled, f.pollAt = append(f.polled, s), time.Time{}
			f.pipeline.Log.Warn("no file events, so the source is scanned at the interval",
				zap.Stringer("source", s), zap.Duration("interval", f.schedule.Interval), zap.String("reason", err.Error()))
		}
		return err != nil
	})
}

// scanHeard scans the sources whose events arrive, all of each.
func (f *follower) scanHeard(ctx context.Context) {
	began := time.Now()
	if began.Sub(f.listeningSince) >= backstop {
		f.listen()
	}
	pause := f.schedule.Interval
	if f.schedule.Relaxed {
		pause = max(pause, backstop, (f.fullTook * backstopShare).Truncate(time.Minute))
	}
	f.again, f.fullPause = nil, pause
	err := f.scanWhole(ctx, f.heard, pause, &f.heardProblems)
	if errors.Is(err, errBusy) { // the events that led here must not wait for a long interval
		f.agenda.note(source.Change{Scope: everything}, time.Now())
	}
	if err != nil || len(f.again) > mostScopes {
		pause, f.again = f.schedule.Interval, nil
	}
	f.fullAt, f.fullTook, f.fullFailed = time.Now().Add(pause), time.Since(began), err != nil
}

func (f *follower) scanPolled(ctx context.Context) {
	_ = f.scanWhole(ctx, f.polled, f.schedule.Interval, &f.polledProblems) // it is logged, and the next is due as soon either way
	f.pollAt = time.Now().Add(f.schedule.Interval)
}

// scanWhole logs the problems that are not among the last scan's, and replaces those.
func (f *follower) scanWhole(ctx context.Context, scopes []source.Source, pause time.Duration, logged *map[string]bool) error {
	if len(scopes) == 0 {
		return nil
	}
	f.Interval = pause
	report, err := f.scanIfIdle(ctx, scopes)
	if errors.Is(err, errBusy) {
		f.warnUnrecorded(ctx, f.recordDelay(ctx, f.catalog.Parts(scopes)))
		return err
	}
	problems := map[string]bool{}
	for _, failure := range report.Failures {
		problems[failure.ID+": "+failure.Reason] = true
	}
	if err != nil {
		problems[err.Error()] = true
	}
	for _, problem := range slices.Sorted(maps.Keys(problems)) {
		if !(*logged)[problem] && ctx.Err() == nil {
			f.pipeline.Log.Warn("the scan is incomplete", zap.String("reason", problem))
		}
	}
	*logged = problems
	return err
}

// scanChanged scans some files and folders. Whatever is amiss is left to a full scan, which judges and reports it.
func (f *follower) scanChanged(ctx context.Context, scopes []source.Source) {
	f.Interval, f.byEvents = f.fullPause, true // a file or a folder may be a whole source, whose scan is recorded
	defer func() { f.byEvents = false }()
	if !f.emptiesSource(ctx, scopes) {
		// What has ended a source's emptiness also shows that its other files are really gone.
		if _, err := f.scanIfIdle(ctx, scopes); err == nil && len(f.again) <= mostScopes && !f.fullFailed {
			return
		}
	}
	f.again = nil
	f.agenda.note(source.Change{Scope: everything}, time.Now())
}

// emptiesSource reports whether any of the scopes may have been the last of its source.
func (f *follower) emptiesSource(ctx context.Context, scopes []source.Source) bool {
	hasObject := func(root *Root, scope source.Source) bool {
		empty, err := isEmpty(ctx, root.reader, scope, root.filter)
		return !empty && err == nil
	}
	inhabited := map[*Root]bool{}
	for _, part := range f.catalog.Parts(scopes) {
		if !inhabited[part.Root] && !hasObject(part.Root, part.Scope) && !hasObject(part.Root, part.Root.Source) {
			return true
		}
		inhabited[part.Root] = true
	}
	return false
}

// lookAgain notes an object that a scan has found out of date.
func (f *follower) lookAgain(part Part, id string) {
	if f == nil || len(f.again) > mostScopes || !slices.Contains(f.heard, part.Root.Source) {
		return
	}
	if scope, err := source.Parse(id); err == nil && !slices.Contains(f.again, scope) {
		f.again = append(f.again, scope)
	}
}

// errBusy means that earlier requests are still waiting, and a scan would only repeat them.
var errBusy = errors.New("the loader is busy")

// scanIfIdle takes a silent server for an outage, so that the loader is not
// ready meanwhile. Other failures may be one source's, and wait for the next scan.
func (f *follower) scanIfIdle(ctx context.Context, scopes []source.Source) (Report, error) {
	const busy = 1000
	backlog, err := f.pipeline.Progress.Backlog(ctx, f.pipeline.Stage(topology.Loader))
	if err != nil {
		return Report{}, err
	}
	if backlog >= busy {
		return Report{}, errBusy
	}
	return retry.Value(ctx, f.pipeline.Retrier, "scan the sources", func() (Report, error) {
		report, err := f.Scan(ctx, scopes)
		if report.Changed+report.Deleted > 0 {
			f.signal()
		}
		if errors.Is(err, silence.ErrSilent) {
			return report, err
		}
		return report, retry.Permanent(err)
	})
}

func (f *follower) signal() {
	select {
	case f.asked <- struct{}{}:
	default:
	}
}
