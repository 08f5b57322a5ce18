package corpus

import (
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
)

// keepingUp tells when a new epoch is as fresh as it will get. Under steady
// traffic nothing ever settles, and the lag says little, since it grows with the
// traffic and with every sweep. So the stages are timed in laps: one ends when
// they have dealt with all that their topics held at its start.
type keepingUp struct {
	// window is longer than rescoring may wait. The stages must keep up for this
	// long, and a longer lap shows that they do not.
	window time.Duration

	since, lapBegan time.Time
	lapStart        *progress.Report
	laps            int
}

// observe takes the next measure, and reports whether the epoch has kept up for long enough.
func (k *keepingUp) observe(now time.Time, progress *progress.Report) bool {
	// trickle lets a rebuild end while a few records wait for a service that is stopped.
	const trickle = 50
	if k.lapStart != nil && progress.Swept() && progress.Lag() > trickle && !progress.Passed(k.lapStart) {
		return false
	}
	k.laps++
	if k.lapStart == nil || !progress.Swept() || now.Sub(k.lapBegan) > k.window {
		k.since, k.laps = now, 0
	}
	k.lapStart, k.lapBegan = progress, now
	// Each lap takes a document at least one stage further.
	return k.laps >= len(progress.Stages) && now.Sub(k.since) > k.window
}
