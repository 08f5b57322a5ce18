package tfidf

import (
	"time"

	"github.com/termflow/termflow/internal/pipeline"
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

// schedule decides when a partition is swept.
type schedule struct {
	options  Options
	position int64     // of the frequencies at the last sweep; -1 before the first
	dueSince time.Time // when they were first seen to have moved on
	restEnds time.Time

	documents    int64     // in the corpus at the last sweep
	unscoredFrom time.Time // when the first document was left to the next sweep
	longLoad     bool      // the current bulk load has outlasted FirstScoreDelay
	shareDue     time.Time // until when the share is held back

	tail      int64 // the least backlog since it was last that of a bulk load
	tailMoved time.Time
}

// newSchedule takes up where the partition's last owner left off, unless that
// one published to other settings.
func newSchedule(options Options, last pipeline.Watermark) schedule {
	if last.Top != options.Top || last.Tolerance != options.Tolerance {
		last.Swept = -1
	}
	return schedule{options: options, position: last.Swept, documents: last.Documents}
}

// leaveToSweep reports whether a batch of new documents had better wait for the
// next sweep, and if so makes sure that one comes. That is when the corpus is
// growing so fast that the sweep would rewrite their scores anyway.
func (s *schedule) leaveToSweep(now time.Time, added int, documents int64) bool {
	const bulkGrowth = 1.1
	if s.options.FirstScoreDelay == 0 || s.longLoad || added < bulkBatch || float64(documents) < bulkGrowth*float64(s.documents) {
		return false
	}
	if s.position = -1; s.unscoredFrom.IsZero() {
		s.unscoredFrom = now
	}
	return true
}

// holdShare reports whether the share may wait for the next batch, which will
// change many of the same terms, and makes sure that a sweep follows.
func (s *schedule) holdShare(now time.Time) bool {
	if s.position = -1; s.shareDue.IsZero() {
		s.shareDue = now.Add(shareDelay)
	}
	return now.Before(s.shareDue)
}

// wait returns how long to put the next sweep off, or zero to begin it now.
func (s *schedule) wait(now time.Time, state frequency.State, backlog func() (int64, error)) (time.Duration, error) {
	if state.Position == s.position {
		return idle, nil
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
	if bulk := s.inBulkLoad(now, ahead, state.Documents); ahead == 0 || overdue && !bulk {
		s.longLoad = false
		return 0, err
	}
	return min(recheckEvery+waited/100, time.Second), err
}

// inBulkLoad notes a backlog, and reports whether it is a bulk load or the tail of one.
func (s *schedule) inBulkLoad(now time.Time, backlog, documents int64) bool {
	if backlog > max(trickleBacklog, documents/100) || backlog < s.tail {
		s.tail, s.tailMoved = backlog, now
	}
	return now.Sub(s.tailMoved) < drainPatience
}

func (s *schedule) swept(now time.Time, against frequency.State, cost time.Duration) {
	s.position, s.documents = against.Position, against.Documents
	s.dueSince, s.unscoredFrom = time.Time{}, time.Time{}
	if !s.longLoad { // or the load itself puts the next sweep off, and its end should not wait
		s.restEnds = now.Add(min(restFactor*cost, max(cost, s.options.RescoreDelay)))
	}
}
