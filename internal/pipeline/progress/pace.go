package progress

import "time"

// Pace tells when a new epoch is as fresh as it will get. Under steady
// traffic nothing ever settles, and the lag says little, since it grows with the
// traffic and with every sweep. So the stages are timed in laps: one ends when
// they have dealt with all that their topics held at its start.
type Pace struct {
	// Window is longer than rescoring may wait. The stages must keep up for this
	// long, and a longer lap shows that they do not.
	Window time.Duration

	since, lapBegan time.Time
	lapStart        *Report
	laps            int
}

// Observe takes the next measure, and reports whether the epoch has kept up for long enough.
func (p *Pace) Observe(now time.Time, report *Report) bool {
	// trickle lets a rebuild end while a few records wait for a service that is stopped.
	const trickle = 50
	if p.lapStart != nil && report.Swept() && report.Lag() > trickle && !report.Passed(p.lapStart) {
		return false
	}
	p.laps++
	if p.lapStart == nil || !report.Swept() || now.Sub(p.lapBegan) > p.Window {
		p.since, p.laps = now, 0
	}
	p.lapStart, p.lapBegan = report, now
	// Each lap takes a document at least one stage further.
	return p.laps >= len(report.Stages) && now.Sub(p.since) > p.Window
}
