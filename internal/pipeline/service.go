package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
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
	// Prepare, if set, runs once before any work. Other services do not wait for it.
	Prepare func(context.Context) error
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

// Run runs services on every live epoch, until ctx ends or one of them fails.
func (p *Pipeline) Run(ctx context.Context, services ...Service) error {
	p.Declare(services...)
	return p.Guard(ctx, func(ctx context.Context) error { return p.superviseAll(ctx, services, p.Settings.Epochs) })
}

// RunWhile runs services on one epoch, for as long as during takes.
func (p *Pipeline) RunWhile(ctx context.Context, epoch settings.Epoch, services []Service, during func(context.Context) error) error {
	p.Declare(services...)
	// Or during could find the epoch settled before a new stage has begun.
	if err := p.Settings.EnsureTopics(ctx); err != nil {
		return err
	}
	return p.guard(ctx, epoch.Number, func(ctx context.Context) error {
		return beside(ctx, during, func(ctx context.Context) error {
			return p.superviseAll(ctx, services, func() []settings.Epoch { return []settings.Epoch{epoch} })
		})
	})
}

// jobs returns what a service should be running, given the epochs at hand.
func (p *Pipeline) jobs(ctx context.Context, service Service, epochs []settings.Epoch) (Jobs, error) {
	if service.Plan != nil {
		return service.Plan(ctx, epochs)
	}
	epochs, err := withAnalysis(epochs, service.Analysis)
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

// withAnalysis picks the epochs that have these settings, and fails if there are only others.
func withAnalysis(all []settings.Epoch, analysis *pb.Analysis) ([]settings.Epoch, error) {
	if analysis == nil || len(all) == 0 {
		return all, nil
	}
	matching := slices.DeleteFunc(slices.Clone(all), func(e settings.Epoch) bool { return settings.Difference(e.Analysis, analysis) != "" })
	if len(matching) == 0 {
		return nil, fmt.Errorf("the pipeline is analysed with %s, and mixing them would skew the counts; use its settings, or switch it to these with `termflow rebuild`",
			settings.Difference(all[0].Analysis, analysis))
	}
	return matching, nil
}
