// Package silence notices a server that has stopped answering.
//
// A hung server's kernel still accepts connections, and a firewall that has
// forgotten a connection drops its packets without a word. A limit on a whole
// request cannot tell either from a large transfer on a slow link. So what is
// limited here is the time in which no byte moves while the server owes one.
package silence

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Limit leaves a command time to clean up and still end within 10 s.
	Limit = 7 * time.Second

	// A server may only be slow, so each silence doubles the limit, up to this
	// factor, until there has been none for raisedFor.
	maxLimitFactor = 4
	raisedFor      = time.Minute

	// ticks is how often a wait is looked at within the limit. Counting them
	// instead of reading a clock keeps a pause of this process, such as Ctrl-Z,
	// from being blamed on the server.
	ticks = 28
	// downTicks is how long a server that has said nothing to anyone is refused
	// outright, so that a command's other requests and its clean-up do not each
	// wait for it in turn.
	downTicks = 8
)

// ErrSilent is in every error that a silence has caused.
var ErrSilent = errors.New("no answer")

// Watch times the waits for one server, or one cluster. It is safe for concurrent use.
type Watch struct {
	limit time.Duration
	heard atomic.Uint64 // counts reads from any of its connections

	mu         sync.Mutex
	last       time.Duration // the length of the latest silence
	lastAt     time.Time
	downTill   time.Time
	unanswered unanswered
}

// unanswered is a wait that its caller ended while the server was silent to
// everyone. The next wait goes on counting from there, or else a caller with a
// short deadline of its own would add that to the limit.
type unanswered struct {
	ticks int
	heard uint64
	at    time.Time
}

// NewWatch returns a Watch that puts up with silence for this long.
func NewWatch(limit time.Duration) *Watch { return &Watch{limit: limit} }

// Down returns an error for a moment after the server has been silent to everyone.
func (w *Watch) Down() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Now().Before(w.downTill) {
		return silentFor(w.last)
	}
	return nil
}

func silentFor(d time.Duration) error { return fmt.Errorf("%w for %s", ErrSilent, d) }

func (w *Watch) currentLimit() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.lastAt) < raisedFor {
		return min(2*w.last, maxLimitFactor*w.limit)
	}
	return w.limit
}

func (w *Watch) record(length time.Duration, toEveryone bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last, w.lastAt, w.unanswered = length, time.Now(), unanswered{}
	if toEveryone {
		w.downTill = w.lastAt.Add(w.downFor())
	}
}

func (w *Watch) carryOver(ticks int, heard uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unanswered = unanswered{ticks, heard, time.Now()}
}

func (w *Watch) carriedOver(heard uint64) (ticks int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unanswered.heard != heard || time.Since(w.unanswered.at) > w.downFor() {
		return 0
	}
	return w.unanswered.ticks
}

func (w *Watch) downFor() time.Duration { return w.limit / ticks * downTicks }

// wait is one stretch of waiting for the server.
type wait struct {
	watch *Watch
	// progress changes whenever bytes move. Without it, none do until the wait ends.
	progress func() uint64
	// held means that the server may rightly sit on the request, so the wait is
	// aborted only when another one finds the server down.
	held  bool
	abort func(error)

	mu             sync.Mutex
	timer          *time.Timer // nil once the wait has ended or been aborted
	limit          time.Duration
	moved, heard   uint64 // as of the last tick
	quiet, unheard int    // ticks since each of the two changed
}

func (w *wait) begin() *wait {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.limit, w.heard = w.watch.currentLimit(), w.watch.heard.Load()
	w.quiet = w.watch.carriedOver(w.heard)
	w.unheard = w.quiet
	w.timer = time.AfterFunc(w.watch.limit/ticks, w.tick)
	return w
}

func (w *wait) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		return
	}
	w.timer.Stop()
	w.timer = nil
	if ticks := min(w.quiet, w.unheard); ticks > 0 && !w.held {
		w.watch.carryOver(ticks, w.heard)
	}
}

func (w *wait) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		return
	}
	w.quiet++
	w.unheard++
	if w.progress != nil && w.progress() != w.moved {
		w.moved, w.quiet = w.progress(), 0
	}
	if heard := w.watch.heard.Load(); heard != w.heard {
		w.heard, w.unheard = heard, 0
	}
	step, cause := w.watch.limit/ticks, w.watch.Down()
	if !w.held && w.quiet >= int(w.limit/step) {
		w.watch.record(w.limit, w.unheard >= ticks/2)
		cause = silentFor(w.limit)
	}
	if cause == nil || w.quiet == 0 {
		w.timer.Reset(step)
		return
	}
	w.timer = nil
	w.abort(cause)
}
