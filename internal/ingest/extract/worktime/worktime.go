// Package worktime limits work by the time during which the process could run.
//
// The system's clock goes on through a SIGSTOP or a paused virtual machine, and
// would blame the pause on whatever was being read. A Timer looks at the clock
// often, and takes a long gap between two looks for such a pause.
package worktime

import (
	"context"
	"sync"
	"time"
)

const (
	lookEvery = 25 * time.Millisecond
	// longestGap is the most that the time between two looks counts for.
	longestGap = 4 * lookEvery
)

// Timer counts down from a limit. It is safe for concurrent use.
type Timer struct {
	expired context.Context
	expire  context.CancelFunc

	mu       sync.Mutex
	left     time.Duration
	lastLook time.Time
	excluded bool
	next     *time.Timer // nil once stopped
}

// Start returns a running Timer. Stop it afterwards.
func Start(limit time.Duration) *Timer {
	t := &Timer{left: limit, lastLook: time.Now()}
	t.expired, t.expire = context.WithCancel(context.Background())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next = time.AfterFunc(lookEvery, t.tick)
	return t
}

// Stop releases the Timer.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next.Stop()
	t.next = nil
}

// Expired reports whether the time is up.
func (t *Timer) Expired() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.look()
	return t.left <= 0
}

// AfterFunc calls f in its own goroutine once the time is up, as context.AfterFunc does.
func (t *Timer) AfterFunc(f func()) (stop func() bool) { return context.AfterFunc(t.expired, f) }

// Exclude calls wait, whose time does not count.
func (t *Timer) Exclude(wait func() error) error {
	t.setExcluded(true)
	defer t.setExcluded(false)
	return wait()
}

func (t *Timer) setExcluded(excluded bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.look()
	t.excluded = excluded
}

func (t *Timer) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.next != nil {
		t.look()
		t.next.Reset(lookEvery)
	}
}

func (t *Timer) look() {
	now := time.Now()
	if !t.excluded {
		t.left -= min(now.Sub(t.lastLook), longestGap)
	}
	t.lastLook = now
	if t.left <= 0 {
		t.expire()
	}
}
