// Package worktime limits work by the time during which the process could run.
//
// The system's clock goes on through a SIGSTOP or a paused virtual machine, and
// would blame the pause on whatever was being read. A Timer looks at the clock
// at every tick, and takes a long gap between two ticks for such a pause.
package worktime

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	tick = 10 * time.Millisecond
	// longestGap is the most that the time between two ticks counts for.
	longestGap = 100 * time.Millisecond
)

// Timer counts down from a limit. It is safe for concurrent use.
type Timer struct {
	// Expired is done once less than a tick is left, or Stop has been called.
	Expired  context.Context
	expire   context.CancelFunc
	excluded atomic.Bool
	nextTick atomic.Pointer[time.Timer]
}

// Start returns a running Timer. Stop it afterwards.
func Start(limit time.Duration) *Timer {
	t := &Timer{}
	t.Expired, t.expire = context.WithCancel(context.Background())
	t.countDown(limit)
	return t
}

func (t *Timer) countDown(left time.Duration) {
	if left < tick || t.Expired.Err() != nil {
		t.expire()
		return
	}
	began := time.Now()
	t.nextTick.Store(time.AfterFunc(tick, func() {
		if !t.excluded.Load() {
			left -= min(time.Since(began), longestGap)
		}
		t.countDown(left)
	}))
}

// Stop also spares the next tick, which would start a goroutine for each short document.
func (t *Timer) Stop() {
	t.expire()
	if next := t.nextTick.Load(); next != nil {
		next.Stop()
	}
}

// Exclude calls wait, whose time does not count.
func (t *Timer) Exclude(wait func() error) error {
	t.excluded.Store(true)
	defer t.excluded.Store(false)
	return wait()
}
