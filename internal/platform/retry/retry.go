// Package retry is the one place where termflow waits out an outage.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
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

// The patience of those who wait for as long as it takes, and log the outage meanwhile.
const (
	// Forever is a service's, and the default.
	Forever time.Duration = 0
	// UntilSilent is for a command that runs services until their work is done. It
	// does not wait for a silent server.
	UntilSilent time.Duration = math.MaxInt64
)

type patienceKey struct{}

// WithPatience makes the operations under a context give up after failing for
// this long, as a command with a person waiting should, and at once when a server
// has been found silent.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// Retrier repeats failed operations with jittered backoff, and knows which
// of them are failing right now. It is safe for concurrent use.
type Retrier struct {
	log     *zap.Logger
	retries *prometheus.CounterVec

	mu      sync.Mutex
	failing map[*outage]error
	logged  map[string]time.Time
}

type outage struct{ since time.Time }

// New returns a Retrier. The registry may be nil.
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

// Do calls attempt until it succeeds, fails permanently, or ctx ends or runs
// out of patience. The operation is a metric label, so it must not hold users' text.
func (r *Retrier) Do(ctx context.Context, operation string, attempt func() error) error {
	current := &outage{since: time.Now()}
	// Asking for the counter exports it as zero, so that its first step shows as an increase.
	retries := r.retries.WithLabelValues(operation)
	err := attempt()
	if err == nil {
		return nil
	}
	defer r.forget(current)
	patience, _ := ctx.Value(patienceKey{}).(time.Duration)
	for wait := firstWait; err != nil; wait = min(2*wait, longestWait) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if final, ok := errors.AsType[permanent](err); ok {
			return final.error
		}
		if patience != Forever && (time.Since(current.since)+wait > patience || errors.Is(err, silence.ErrSilent)) {
			return fmt.Errorf("cannot %s: %w", operation, err)
		}
		retries.Inc()
		if patience == Forever || patience == UntilSilent {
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
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// While repeats an attempt for as long as it fails with notYet, and patience lasts.
func While(ctx context.Context, patience time.Duration, notYet error, attempt func() error) error {
	const pause = 50 * time.Millisecond
	for began := time.Now(); ; {
		if err := attempt(); !errors.Is(err, notYet) || patience != Forever && time.Since(began) > patience {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Every calls step after each interval, until ctx ends or step fails.
func Every(ctx context.Context, interval time.Duration, step func() error) error {
	for {
		if err := Sleep(ctx, interval); err != nil {
			return err
		}
		if err := step(); err != nil {
			return err
		}
	}
}
