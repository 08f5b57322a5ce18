package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/platform/retry"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	checkEvery   = 5 * time.Second
	refreshEvery = 500 * time.Millisecond
)

// Guard runs work, and stops it with the cause as soon as Check fails.
func (p *Pipeline) Guard(ctx context.Context, work func(context.Context) error) error {
	return p.GuardEpoch(ctx, 0, work)
}

// GuardEpoch is Guard for work on one epoch. It passes over damage to the epoch
// that this one replaces, since a rebuild is the cure for that.
func (p *Pipeline) GuardEpoch(ctx context.Context, epoch int, work func(context.Context) error) error {
	guarded, stop := context.WithCancel(ctx)
	defer stop()
	group, guarded := errgroup.WithContext(guarded)
	p.declareMetrics()
	group.Go(func() error {
		defer stop()
		return work(guarded)
	})
	group.Go(func() error {
		for retry.Sleep(guarded, checkEvery) == nil {
			p.declareMetrics() // a rebuild or a new input brings new labels
			if err := p.checkFrom(guarded, epoch); err != nil && guarded.Err() == nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// EachEpoch runs work for every live epoch that has these settings, starting
// and stopping it as rebuilds come and go. With nil it takes every epoch.
// It fails when the pipeline has only other settings.
func (p *Pipeline) EachEpoch(ctx context.Context, analysis *pb.Analysis, work func(context.Context, Epoch) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		running := map[int]context.CancelFunc{}
		for {
			epochs, err := p.matchingEpochs(analysis)
			if err != nil {
				return err
			}
			for number, stop := range running {
				if !slices.ContainsFunc(epochs, func(e Epoch) bool { return e.Number == number }) {
					stop()
					delete(running, number)
				}
			}
			for _, epoch := range epochs {
				if running[epoch.Number] == nil {
					epochCtx, stop := context.WithCancel(ctx) //nolint:gosec // called above, or ended with ctx
					running[epoch.Number] = stop
					group.Go(func() error { return UnlessStopped(epochCtx, work(epochCtx, epoch)) })
				}
			}
			if err := retry.Sleep(ctx, refreshEvery); err != nil {
				return nil //nolint:nilerr // being stopped is no failure
			}
			if err := p.Refresh(ctx); err != nil {
				return UnlessStopped(ctx, err)
			}
		}
	})
	return group.Wait()
}

func (p *Pipeline) matchingEpochs(analysis *pb.Analysis) ([]Epoch, error) {
	all := p.Epochs()
	if analysis == nil || len(all) == 0 {
		return all, nil
	}
	matching := slices.DeleteFunc(slices.Clone(all), func(e Epoch) bool { return Difference(e.Analysis, analysis) != "" })
	if len(matching) == 0 {
		return nil, fmt.Errorf("the pipeline is analysed with %s, and mixing them would skew the counts; use its settings, or switch it to these with `termflow rebuild`",
			Difference(all[0].Analysis, analysis))
	}
	return matching, nil
}

// UnlessStopped drops the error of work that was told to stop.
func UnlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // whatever was cut short is uncommitted, so it will be redone
	}
	return err
}

// Jobs is work by a name that changes whenever the work must start over.
type Jobs map[string]func(context.Context) error

// Supervise keeps running the jobs that plan asks for, until ctx ends or one
// fails. It asks again at an interval, with the definition refreshed.
func (p *Pipeline) Supervise(ctx context.Context, interval time.Duration, plan func(context.Context) (Jobs, error)) error {
	group, groupCtx := errgroup.WithContext(ctx)
	running := map[string]func(){}
	start := func(job func(context.Context) error) (stop func()) {
		jobCtx, cancel := context.WithCancel(groupCtx)
		done := make(chan struct{})
		group.Go(func() error {
			defer close(done)
			return UnlessStopped(jobCtx, job(jobCtx))
		})
		return func() {
			cancel()
			<-done
		}
	}
	group.Go(func() error {
		for {
			jobs, err := plan(groupCtx)
			if err != nil {
				return err
			}
			for name, stop := range running {
				if jobs[name] == nil {
					stop()
					delete(running, name)
				}
			}
			for name, job := range jobs {
				if running[name] == nil {
					running[name] = start(job)
				}
			}
			if err := retry.Sleep(groupCtx, interval); err != nil {
				return err
			}
			if err := p.Refresh(groupCtx); err != nil {
				return err
			}
		}
	})
	return UnlessStopped(ctx, group.Wait())
}
