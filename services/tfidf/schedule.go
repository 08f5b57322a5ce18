package tfidf

import (
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/ranking/frequency"
)

const (
	// quietPeriod without a change to the frequencies counts as a pause.
	quietPeriod = 15 * time.Millisecond
	// restFactor keeps sweeping to about a tenth of a partition's time.
	restFactor = 10
	// recheckEvery is how often a sweep that has just begun to wait looks at the backlog.
	recheckEvery = 50 * time.Millisecond
	// trickleBacklog records in flight are ordinary traffic, and so is a hundredth
	// of the corpus. More is a bulk load, which would soon undo a sweep's work.
	trickleBacklog = 50
	// drainPatience is how long the tail of a bulk load may fail to shrink before
	// it is taken for a trickle.
	drainPatience = 2 * time.Second
	// bulkBatch records that arrive together are taken for part of a bulk load.
	bulkBatch = 16
	// shareDelay is how long a bulk load's batches may gather in one record of the share.
	shareDelay = time.Second
	idle       = time.Hour
)

// phase is where a partition stands with its sweeps.
type phase int

const (
	// unswept: no sweep has run with this --top and --tolerance.
	unswept phase = iota
	// bulkLoading: batches have been counted whose share or first scores are held back.
	bulkLoading
	// sweeping: a sweep is under way that ends one of those two phases.
	sweeping
	// swept: every document has been checked against the frequencies of the watermark.
	swept
	// resweeping: those frequencies have moved on, and another sweep is under way.
	resweeping
)

// schedule decides when a partition is swept, and what it vouches for meanwhile.
//
// Others call the partition settled when the watermark that it commits names the
// newest frequencies. That must never be so while a score is missing or stale.
//
//  1. A batch that is scored and shared at once leaves the watermark alone. If it
//     moved the frequencies, the watermark no longer names the newest.
//  2. Work that is held back moves nothing that others can see. So it starts the
//     phase bulkLoading, in which no watermark is committed.
//  3. Only the end of a sweep makes a watermark, and that names the frequencies at
//     the sweep's beginning. In every phase but swept, a sweep is under way or due.
//  4. Nothing is held back during a sweep, which may have passed those documents, nor
//     while a rebuild waits for watermarks.
type schedule struct {
	options Options
	phase   phase
	last    progress.Watermark // of the last sweep
	against frequency.State    // the frequencies when the current sweep began

	// requested is the position in the frequencies that a rebuild wants swept, or nil.
	requested *int64

	// wantsAlarms asks for a sweep once the frequencies have been still for RescoreDelay, so that the next change finds alarms set.
	wantsAlarms bool

	dueSince time.Time // when a sweep was first seen to be due
	restEnds time.Time

	unscoredFrom time.Time // when the first document was left to the next sweep
	longLoad     bool      // the current bulk load has outlasted FirstScoreDelay
	shareDue     time.Time // until when the share is held back

	tail      int64 // the least backlog since it was last that of a bulk load
	tailMoved time.Time
}

// newSchedule takes up where the partition's last owner left off, unless that
// one published to other settings.
func newSchedule(options Options, last progress.Watermark) schedule {
	s := schedule{options: options, phase: unswept, last: last}
	if last.Exists() && last.Top == options.Top && last.Tolerance == options.Tolerance {
		s.phase = swept
	}
	return s
}

// commitMetadata returns the watermark to commit, or "" if there is none to vouch for.
func (s *schedule) commitMetadata() string {
	if s.phase != swept && s.phase != resweeping {
		return ""
	}
	return s.last.CommitMetadata()
}

func (s *schedule) inSweep() bool { return s.phase == sweeping || s.phase == resweeping }

func (s *schedule) mayHoldBack() bool { return !s.inSweep() && s.requested == nil }

// leaveToSweep leaves a batch of new documents to the next sweep if the corpus is
// growing so fast that the sweep would rewrite their scores anyway. It reports whether it did.
func (s *schedule) leaveToSweep(now time.Time, added int, documents int64) bool {
	const bulkGrowth = 1.1
	growing := added >= bulkBatch && float64(documents) >= bulkGrowth*float64(s.last.Documents)
	if !growing || !s.mayHoldBack() || s.options.FirstScoreDelay == 0 || s.longLoad {
		return false
	}
	s.phase = bulkLoading
	if s.unscoredFrom.IsZero() {
		s.unscoredFrom = now
	}
	return true
}

// holdShare holds the share back for the next batch, which will change many of
// the same terms, unless it has waited long enough. It reports whether it did.
func (s *schedule) holdShare(now time.Time) bool {
	if !s.mayHoldBack() {
		return false
	}
	s.phase = bulkLoading
	if s.shareDue.IsZero() {
		s.shareDue = now.Add(shareDelay)
	}
	return now.Before(s.shareDue)
}

func (s *schedule) releaseShare() { s.shareDue = time.Time{} }

// wait returns how long to put the next sweep off, or zero to begin it now.
func (s *schedule) wait(now time.Time, state frequency.State, backlog func() (int64, error)) (time.Duration, error) {
	if s.requested != nil {
		return s.waitForRequest(), nil
	}
	if s.phase == swept && state.Position == s.last.Swept {
		return s.waitIdle(now, state), nil
	}
	if s.dueSince.IsZero() {
		s.dueSince = now
	}
	waited, still := now.Sub(s.dueSince), now.Sub(state.ChangedAt)
	overdue := waited >= s.options.RescoreDelay
	switch {
	case !s.unscoredFrom.IsZero() && now.Sub(s.unscoredFrom) >= s.options.FirstScoreDelay:
		s.longLoad = true
		return 0, nil
	case now.Before(s.restEnds):
		return s.restEnds.Sub(now), nil
	case waited >= s.options.MaxRescoreDelay:
		return 0, nil
	case overdue && still >= s.options.RescoreDelay:
		return 0, nil // whatever is upstream is stuck, perhaps in an outage
	case !overdue && still < quietPeriod:
		return quietPeriod - still, nil
	}
	ahead, err := backlog()
	if isBulk(ahead, state) || ahead < s.tail {
		s.tail, s.tailMoved = ahead, now
	}
	inBulkLoad := now.Sub(s.tailMoved) < drainPatience // or in the shrinking tail of one
	if ahead == 0 || overdue && !inBulkLoad {
		s.longLoad = false
		return 0, err
	}
	return min(recheckEvery+waited/100, time.Second), err
}

func isBulk(records int64, state frequency.State) bool {
	return records > max(trickleBacklog, state.Documents/100)
}

// waitIdle is wait for a partition that is swept against these frequencies.
func (s *schedule) waitIdle(now time.Time, state frequency.State) time.Duration {
	if !s.wantsAlarms {
		return idle
	}
	return max(0, state.ChangedAt.Add(s.options.RescoreDelay).Sub(now), s.restEnds.Sub(now))
}

// followsBulk reports whether a sweep that begins now follows a bulk load, or is part of a rebuild.
func (s *schedule) followsBulk(state frequency.State) bool {
	grown := state.Documents - s.last.Documents
	return s.phase == unswept || s.requested != nil || !s.unscoredFrom.IsZero() || isBulk(max(grown, -grown), state)
}

// waitForRequest is wait for an epoch that nobody reads yet. Any sweep but those that its
// rebuild asks for would only give the indexer more to catch up with.
func (s *schedule) waitForRequest() time.Duration {
	if s.phase == swept && s.last.Swept >= *s.requested {
		return recheckEvery
	}
	return 0
}

func (s *schedule) beginSweep(against frequency.State) {
	s.against = against
	if s.phase == swept {
		s.phase = resweeping
	} else {
		s.phase = sweeping
	}
}

func (s *schedule) endSweep(now time.Time, cost time.Duration) {
	s.phase = swept
	s.last = progress.Watermark{
		Swept: s.against.Position, Documents: s.against.Documents, Vocabulary: s.against.Vocabulary,
		Top: s.options.Top, Tolerance: s.options.Tolerance,
	}
	s.dueSince, s.unscoredFrom = time.Time{}, time.Time{}
	if !s.longLoad { // or the load itself puts the next sweep off, and its end should not wait
		s.restEnds = now.Add(min(restFactor*cost, max(cost, s.options.RescoreDelay)))
	}
}
