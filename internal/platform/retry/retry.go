// Package retry is the one place where termflow waits out an outage.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/silence"
)

const (
	firstWait   = 20 * time.Millisecond
	longestWait = 5 * time.Second
	// quietPeriod keeps routine hiccups, such as a leader election, out of the
	// log and out of readiness.
	quietPeriod = 2 * time.Second
	logEvery    = 30 * time.Second
)

// UntilSilent is the patience of a command that runs services until their work
// is done. Like a service it logs an outage and waits, but not for a silent server.
const UntilSilent = time.Duration(math.MaxInt64)

// Retrier repeats failed operations with jittered backoff, and knows which
// of them are failing right now. It is safe for concurrent use.
type Retrier struct {
	log      *zap.Logger
	retries  *prometheus.CounterVec
	patience atomic.Int64

	mu      sync.Mutex
	failing map[*outage]error
	logged  map[string]time.Time
}

type outage struct{ since time.Time }

// New returns a Retrier that never gives up. The registry may be nil.
func New(log *zap.Logger, registry prometheus.Registerer) *Retrier {
	return &Retrier{
		log: log,
		retries: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "termflow_retries_total", Help: "Failed attempts that were tried again.",
		}, []string{"operation"}),
		failing: map[*outage]error{},
		logged:  map[string]time.Time{},
	}
}

// SetPatience makes operations give up after failing for this long, as a
// command with a person waiting should, and at once when a server has been
// found silent. Zero means never.
func (r *Retrier) SetPatience(d time.Duration) { r.patience.Store(int64(d)) }

// Do calls attempt until it succeeds, fails permanently or ctx ends. The
// operation is a metric label, so it must not hold users' text.
func (r *Retrier) Do(ctx context.Context, operation string, attempt func() error) error {
	current := &outage{since: time.Now()}
	// Asking for the counter exports it as zero, so that its first step shows as an increase.
	retries := r.retries.WithLabelValues(operation)
	err := attempt()
	if err == nil {
		return nil
	}
	defer r.forget(current)
	for wait := firstWait; err != nil; wait = min(2*wait, longestWait) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if final, ok := errors.AsType[permanent](err); ok {
			return final.error
		}
		patience := time.Duration(r.patience.Load())
		if patience > 0 && (time.Since(current.since)+wait > patience || errors.Is(err, silence.ErrSilent)) {
			return fmt.Errorf("cannot %s: %w", operation, err)
		}
		retries.Inc()
		if patience == 0 || patience == UntilSilent {
			r.report(current, operation, err)
		}
		if err := Sleep(ctx, wait/2+rand.N(wait/2)); err != nil {
			return err
		}
		err = attempt()
	}
	return nil
}

// Value is Do for an attempt that returns something.
func Value[T any](ctx context.Context, r *Retrier, operation string, attempt func() (T, error)) (T, error) {
	var result T
	err := r.Do(ctx, operation, func() (err error) {
		result, err = attempt()
		return err
	})
	return result, err
}

// Trouble returns the error of the longest current outage, or nil.
func (r *Retrier) Trouble() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var oldest *outage
	for o := range r.failing {
		if oldest == nil || o.since.Before(oldest.since) {
			oldest = o
		}
	}
	return r.failing[oldest]
}

func (r *Retrier) report(o *outage, operation string, err error) {
	if time.Since(o.since) < quietPeriod && !errors.Is(err, silence.ErrSilent) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failing[o] = fmt.Errorf("cannot %s: %w", operation, err)
	if time.Since(r.logged[operation]) >= logEvery {
		r.logged[operation] = time.Now()
		r.log.Warn("cannot "+operation+"; retrying", zap.Error(err))
	}
}

func (r *Retrier) forget(o *outage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.failing, o)
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that waiting cannot cure. Do returns it unmarked.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// Sleep waits for d, or returns ctx's error sooner.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
