package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Service is a stage with its work. Run starts and stops the work as epochs come and go.
type Service struct {
	Stage topology.Stage
	// Work runs the stage, named for the epoch, until ctx ends. A stage that all
	// epochs share gets the zero Epoch.
	Work func(ctx context.Context, stage kafka.Stage, epoch settings.Epoch) error
	// Plan stands in for both of those in a service whose stages depend on the
	// settings, such as one for each input topic. It returns what should run now.
	Plan func(ctx context.Context, epochs []settings.Epoch) (Jobs, error)

	// Analysis, if set, confines the service to the epochs that have it. The first
	// such service to start decides a new pipeline's.
	Analysis *pb.Analysis
	// Follow has the service work on every epoch. Analysis then only begins a new pipeline.
	Follow bool
	// Prepare, if set, runs once before any work. Other services do not wait for it.
	Prepare func(context.Context) error
}

// confinedTo returns the only analysis that the service works with, or nil.
func (s *Service) confinedTo() *pb.Analysis {
	if s.Follow {
		return nil
	}
	return s.Analysis
}

// Jobs is work by a name that changes whenever the work must start over.
type Jobs map[string]func(context.Context) error

// Declare makes the services' stages known, so that their topics and groups are
// created, measured and deleted with the chain's. It must come before any concurrent use.
func (p *Pipeline) Declare(services ...Service) {
	for _, service := range services {
		if service.Plan == nil {
			p.Topology.Declare(service.Stage)
		}
	}
}

// Run runs services on every live epoch, until ctx ends or one of them fails. If the
// pipeline is an earlier release's, it first begins the upgrade.
func (p *Pipeline) Run(ctx context.Context, services ...Service) error {
	p.Declare(services...)
	return p.Guard(ctx, 0, func(ctx context.Context) error {
		if err := p.beginUpgrade(ctx, services); err != nil {
			return UnlessStopped(ctx, err)
		}
		return p.superviseAll(ctx, services, p.Settings.Current)
	})
}

// RunWhile runs services on one epoch, for as long as during takes.
func (p *Pipeline) RunWhile(ctx context.Context, epoch settings.Epoch, services []Service, during func(context.Context) error) error {
	return p.runWhile(ctx, epoch, func() []settings.Epoch { return []settings.Epoch{epoch} }, services, during)
}

// FollowWhile is RunWhile that goes on with whatever epochs come after the first.
func (p *Pipeline) FollowWhile(ctx context.Context, first settings.Epoch, services []Service, during func(context.Context) error) error {
	return p.runWhile(ctx, first, func() []settings.Epoch {
		epochs := p.Settings.Current()
		// The one that the first is to replace may be damaged.
		return epochs[max(0, slices.IndexFunc(epochs, func(e settings.Epoch) bool { return e.Number == first.Number })):]
	}, services, during)
}

func (p *Pipeline) runWhile(ctx context.Context, first settings.Epoch, epochs func() []settings.Epoch, services []Service, during func(context.Context) error) error {
	p.Declare(services...)
	// Or during could find the epoch settled before a new stage has begun.
	if err := p.Settings.EnsureTopics(ctx); err != nil {
		return err
	}
	return p.Guard(ctx, first.Number, func(ctx context.Context) error {
		return beside(ctx, during, func(ctx context.Context) error { return p.superviseAll(ctx, services, epochs) })
	})
}

// jobs returns what a service should be running, given the epochs at hand.
func (p *Pipeline) jobs(ctx context.Context, service Service, epochs []settings.Epoch) (Jobs, error) {
	if service.Plan != nil {
		return service.Plan(ctx, epochs)
	}
	if service.Stage.Optional {
		return p.optionalJobs(ctx, service)
	}
	epochs, err := withAnalysis(epochs, service.confinedTo())
	if err != nil {
		return nil, err
	}
	if !service.Stage.PerEpoch {
		epochs = []settings.Epoch{{}}
	}
	jobs := Jobs{}
	for _, epoch := range epochs {
		stage := p.EpochStage(epoch.Number, service.Stage)
		jobs[stage.Group] = func(ctx context.Context) error { return service.Work(ctx, stage, epoch) }
	}
	return jobs, p.Settings.EnsureTopics(ctx)
}

func (p *Pipeline) optionalJobs(ctx context.Context, service Service) (Jobs, error) {
	enabled, err := p.Settings.Enabled(ctx, service.Stage)
	jobs := Jobs{}
	for _, stage := range enabled {
		jobs[stage.CommitTag] = func(ctx context.Context) error { return service.Work(ctx, stage, settings.Epoch{}) }
	}
	return jobs, err
}

// withAnalysis picks the epochs that have these settings, and fails if there are only others.
func withAnalysis(all []settings.Epoch, analysis *pb.Analysis) ([]settings.Epoch, error) {
	if analysis == nil || len(all) == 0 {
		return all, nil
	}
	matching := slices.DeleteFunc(slices.Clone(all), func(e settings.Epoch) bool { return settings.Difference(e.Analysis, analysis) != "" })
	if len(matching) == 0 {
		return nil, fmt.Errorf("the pipeline is analysed with %s, and mixing them would skew the counts; use its settings by giving no analysis flags, or switch it to these with `termflow rebuild`",
			settings.Difference(all[0].Analysis, analysis))
	}
	return matching, nil
}

const (
	checkEvery   = 5 * time.Second
	refreshEvery = 500 * time.Millisecond
	// replanEvery is how soon a plan sees what no setting records, such as a recreated input topic.
	replanEvery = time.Second
)

// Guard runs work, and stops it with the cause as soon as the topics fail their check. It
// passes over damage to the epochs before this one, since a rebuild is the cure for that.
func (p *Pipeline) Guard(ctx context.Context, epoch int, work func(context.Context) error) error {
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
	p.DeadLetters.DeclareMetrics(slices.Concat(p.Settings.SharedStages(), p.Settings.EpochStages(1, topology.ElasticIndexer), p.OptionalStages()))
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
	plan := func(ctx context.Context) (Jobs, error) { return p.jobs(ctx, service, epochs()) }
	running := map[string]func(){}
	for {
		changed := p.Settings.Changed()
		jobs, err := plan(ctx)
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
				running[name] = start(ctx, group, p.unlessOver(name, job, plan))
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

// unlessOver drops the error of a job that is no longer planned. An instance that was
// paused or cut off can find its epoch's topics deleted before it has read why.
func (p *Pipeline) unlessOver(name string, job func(context.Context) error, plan func(context.Context) (Jobs, error)) func(context.Context) error {
	return func(ctx context.Context) error {
		failure := job(ctx)
		if failure == nil || ctx.Err() != nil {
			return failure
		}
		if err := p.Settings.Refresh(ctx); err != nil {
			return failure
		}
		if jobs, err := plan(ctx); err != nil || jobs[name] != nil {
			return failure
		}
		return nil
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
