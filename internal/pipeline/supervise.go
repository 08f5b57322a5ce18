package pipeline

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
)

const (
	checkEvery   = 5 * time.Second
	refreshEvery = 500 * time.Millisecond
	// replanEvery is how soon a plan sees what no setting records, such as a recreated input topic.
	replanEvery = time.Second
)

// Guard runs work, and stops it with the cause as soon as the topics fail their check.
func (p *Pipeline) Guard(ctx context.Context, work func(context.Context) error) error {
	return p.guard(ctx, 0, work)
}

// guard passes over damage to the epochs before this one, since a rebuild is the cure for that.
func (p *Pipeline) guard(ctx context.Context, epoch int, work func(context.Context) error) error {
	p.declareMetrics()
	return beside(ctx, work, func(ctx context.Context) error {
		return retry.Every(ctx, checkEvery, func() error {
			p.declareMetrics() // a rebuild or a new input brings new labels
			return p.Settings.CheckFrom(ctx, epoch)
		})
	})
}

// declareMetrics exports the counters as zero. Prometheus would otherwise miss
// the step with which each appears, and so a stage's first dead letter.
func (p *Pipeline) declareMetrics() {
	p.DeadLetters.DeclareMetrics(append(p.Settings.SharedStages(), p.Settings.EpochStages(1, topology.ElasticIndexer)...))
	p.Payloads.DeclareMetrics(p.Settings.Topics())
}

// superviseAll keeps the settings fresh, and each service in step with them.
func (p *Pipeline) superviseAll(ctx context.Context, services []Service, epochs func() []settings.Epoch) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return retry.Every(groupCtx, refreshEvery, func() error { return p.Settings.Refresh(groupCtx) })
	})
	for _, service := range services {
		group.Go(func() error { return p.supervise(groupCtx, group, service, epochs) })
	}
	return UnlessStopped(ctx, group.Wait())
}

// supervise keeps running the jobs that a service asks for, as members of the group.
func (p *Pipeline) supervise(ctx context.Context, group *errgroup.Group, service Service, epochs func() []settings.Epoch) error {
	if service.Analysis != nil {
		if err := p.Settings.Begin(ctx, service.Analysis); err != nil {
			return err
		}
	}
	if service.Prepare != nil {
		if err := service.Prepare(ctx); err != nil {
			return err
		}
	}
	running := map[string]func(){}
	for {
		changed := p.Settings.Changed()
		jobs, err := p.jobs(ctx, service, epochs())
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
				running[name] = start(ctx, group, job)
			}
		}
		select {
		case <-changed:
		case <-time.After(replanEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// start runs a job in the group. The function it returns stops the job and waits for it.
func start(ctx context.Context, group *errgroup.Group, job func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	group.Go(func() error {
		defer close(done)
		return UnlessStopped(ctx, job(ctx))
	})
	return func() {
		cancel()
		<-done
	}
}

// beside runs background for as long as work takes. If it fails, it stops the work.
func beside(ctx context.Context, work, background func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	stop := start(ctx, group, background)
	group.Go(func() error {
		defer stop()
		return work(ctx)
	})
	return group.Wait()
}

// UnlessStopped drops the error of work that was told to stop.
func UnlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // whatever was cut short is uncommitted, so it will be redone
	}
	return err
}
