package tfidf

import (
	"testing"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/ranking/frequency"
)

// sweeps plays a stretch of time to a schedule, and returns when it swept.
// The frequencies move every changeEvery, until the changes stop.
func sweeps(t *testing.T, length, changeEvery, changesStop time.Duration, backlog func(time.Duration) int64) []time.Duration {
	t.Helper()
	const step, cost = 5 * time.Millisecond, 100 * time.Millisecond
	options := config.Defaults[Options]()
	s := newSchedule(options, progress.Watermark{Top: options.Top, Tolerance: options.Tolerance})
	start, state := time.Now(), frequency.State{Documents: 1000}
	var times []time.Duration
	for elapsed := time.Duration(0); elapsed < length; elapsed += step {
		now := start.Add(elapsed)
		if elapsed < changesStop && elapsed%changeEvery == 0 {
			state.Position, state.ChangedAt = state.Position+1, now
		}
		wait, err := s.wait(now, state, func() (int64, error) { return backlog(elapsed), nil })
		if err != nil {
			t.Fatal(err)
		}
		if wait == 0 {
			s.beginSweep(state)
			s.endSweep(now, cost)
			times = append(times, elapsed)
		}
	}
	return times
}

func TestSchedule(t *testing.T) {
	const ms, forever = time.Millisecond, 1000 * time.Hour
	for _, c := range []struct {
		name                             string
		length, changeEvery, changesStop time.Duration
		backlog                          int64
		count                            int
		first                            time.Duration
	}{
		{"idle", time.Minute, ms, 0, 0, 0, 0},
		{"one change", time.Minute, time.Hour, time.Second, 0, 1, 15 * ms},
		{"a trickle that never pauses", time.Minute, 5 * ms, forever, 3, 5, 10 * time.Second},
		{"a trickle with pauses rests between sweeps", time.Minute, 100 * ms, forever, 0, 60, 15 * ms},
		{"a bulk load waits, within a bound", 90 * time.Minute, time.Second, forever, 1e6, 1, time.Hour},
		{"a stuck backlog holds nothing up for long", time.Minute, time.Hour, time.Second, 1e6, 1, 10 * time.Second},
	} {
		got := sweeps(t, c.length, c.changeEvery, c.changesStop, func(time.Duration) int64 { return c.backlog })
		if len(got) != c.count || c.count > 0 && got[0] != c.first {
			t.Errorf("%s: swept at %v, want %d from %s on", c.name, got, c.count, c.first)
		}
	}
}

func TestTheTailOfABulkLoadIsNoTrickle(t *testing.T) {
	const load = 20 * time.Second
	draining := func(elapsed time.Duration) int64 { return max(0, (load-elapsed).Milliseconds()/10) }
	if got := sweeps(t, time.Minute, 100*time.Millisecond, load-time.Second/10, draining); len(got) != 1 || got[0] < load-time.Second/10 {
		t.Errorf("swept at %v, want once, when the load ends after %s", got, load)
	}
	intoATrickle := func(elapsed time.Duration) int64 { return max(3, draining(elapsed)) }
	if got := sweeps(t, 25*time.Second, 100*time.Millisecond, time.Hour, intoATrickle); len(got) != 1 {
		t.Errorf("swept at %v, want once, soon after %s", got, load)
	}
}

func TestOnlyTheStartOfABulkLoadWaitsForItsFirstScores(t *testing.T) {
	options, now := config.Defaults[Options](), time.Now()
	s := newSchedule(options, progress.Watermark{Swept: 1, Documents: 1000, Top: options.Top, Tolerance: options.Tolerance})
	if s.leaveToSweep(now, 1, 2000) || s.leaveToSweep(now, 50, 1050) {
		t.Error("a single document, or a batch that barely moves the corpus, has to wait")
	}
	if !s.leaveToSweep(now, 500, 1500) {
		t.Error("a bulk load is scored on arrival")
	}
	wait := func(after time.Duration) time.Duration {
		// The frequencies have not even moved, as when documents were only renamed.
		d, _ := s.wait(now.Add(after), frequency.State{Position: 1, ChangedAt: now.Add(after)}, func() (int64, error) { return 1e6, nil })
		return d
	}
	if d := wait(time.Second); d == 0 || d == idle || wait(options.FirstScoreDelay) != 0 {
		t.Errorf("the sweep does not come after --first-score-delay (%s)", d)
	}
	s.beginSweep(frequency.State{Position: 2, Documents: 2000})
	s.endSweep(now, time.Second)
	if s.leaveToSweep(now, 500, 9000) {
		t.Error("a long load goes on waiting")
	}
	if d, _ := s.wait(now, frequency.State{Position: 3}, func() (int64, error) { return 0, nil }); d != 0 {
		t.Errorf("the end of a long load waits %s for its sweep", d)
	}
}

func TestAShareIsHeldBackOnlyBriefly(t *testing.T) {
	options, now := config.Defaults[Options](), time.Now()
	s := newSchedule(options, progress.Watermark{Swept: 1, Top: options.Top, Tolerance: options.Tolerance})
	if !s.holdShare(now) || !s.holdShare(now.Add(shareDelay/2)) || s.holdShare(now.Add(shareDelay)) {
		t.Errorf("the share does not wait for %s from the first batch", shareDelay)
	}
	// The batches may cancel out, and the watermark that they erased must still come back.
	if wait, _ := s.wait(now, frequency.State{Position: 1}, func() (int64, error) { return 0, nil }); wait != 0 {
		t.Errorf("the sweep waits for %s", wait)
	}
}

func TestARebuildGetsTheSweepsThatItAsksForAndNoOthers(t *testing.T) {
	options, now := config.Defaults[Options](), time.Now()
	s := newSchedule(options, progress.Watermark{Swept: 5, Top: options.Top, Tolerance: options.Tolerance})
	due := func(requested, backlog int64) bool {
		s.requested = &requested
		wait, _ := s.wait(now, frequency.State{Position: 9}, func() (int64, error) { return backlog, nil })
		return wait == 0
	}
	if !due(6, 1e6) || due(5, 0) {
		t.Errorf("a busy partition sweeps on request: %t; an idle one sweeps unasked: %t", due(6, 1e6), due(5, 0))
	}
	if s.holdShare(now) || s.leaveToSweep(now, 1000, 1000) {
		t.Error("work is held back, which hides the watermark")
	}
}

func TestAWatermarkIsCommittedOnlyWhileASweepVouchesForIt(t *testing.T) {
	options, now := config.Defaults[Options](), time.Now()
	last := progress.Watermark{Swept: 1, Documents: 10, Top: options.Top, Tolerance: options.Tolerance}
	otherTop := last
	otherTop.Top++
	load := func(s *schedule) { s.leaveToSweep(now, 1000, 1010) }
	hold := func(s *schedule) { s.holdShare(now) }
	begin := func(s *schedule) { s.beginSweep(frequency.State{Position: 7}) }
	end := func(s *schedule) { s.endSweep(now, 0) }
	const none = -1
	for name, c := range map[string]struct {
		last  progress.Watermark
		steps []func(*schedule)
		phase phase
		swept int64
	}{
		"a new partition":               {progress.ParseWatermark(""), nil, unswept, none},
		"taken over":                    {last, nil, swept, 1},
		"taken over with another --top": {otherTop, nil, unswept, none},
		"first scores held back":        {last, []func(*schedule){load}, bulkLoading, none},
		"share held back":               {last, []func(*schedule){hold}, bulkLoading, none},
		"share released":                {last, []func(*schedule){hold, (*schedule).releaseShare}, bulkLoading, none},
		"sweeping up a load":            {last, []func(*schedule){load, begin}, sweeping, none},
		"sweeping again":                {last, []func(*schedule){begin}, resweeping, 1},
		"a load during a sweep":         {last, []func(*schedule){begin, load, hold}, resweeping, 1},
		"after a load":                  {last, []func(*schedule){load, begin, end}, swept, 7},
	} {
		s := newSchedule(options, c.last)
		for _, step := range c.steps {
			step(&s)
		}
		if got := progress.ParseWatermark(s.commitMetadata()).Swept; s.phase != c.phase || got != c.swept {
			t.Errorf("%s: phase %d commits %d, want phase %d to commit %d", name, s.phase, got, c.phase, c.swept)
		}
	}
}
