// Package daemon runs one service as a process of its own, against a cluster.
package daemon

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/connect"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/observe"
	"github.com/termflow/termflow/internal/platform/version"
)

// Process is what a service is set up with.
type Process struct {
	// Pipeline is not open yet; it is by the time the work begins.
	Pipeline *pipeline.Pipeline
	Options  *connect.Options
	// Ops takes further routes.
	Ops *observe.Server
}

// Work is a service, running until its context ends.
type Work func(context.Context) error

// SetUp checks a service's own settings, without waiting on any server, and
// returns its work. Its errors are usage errors.
type SetUp func(Process) (Work, error)

// Command completes the command of a service whose own flags are declared.
func Command(cmd *cobra.Command, setUp SetUp) *cobra.Command {
	var options connect.Options
	var ops observe.OpsOptions
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd, &options, ops, setUp) }
	config.Bind(cmd.Flags(), "Operations", &ops)
	options.Bind(cmd.Flags())
	command.AddCommonFlags(cmd, "brokers offload-path s3-endpoint data prefix ops-listen log-level version")
	return cmd
}

func run(cmd *cobra.Command, options *connect.Options, ops observe.OpsOptions, setUp SetUp) error {
	if len(options.Kafka.Brokers) == 0 {
		return command.Usage(errors.New("a service needs --brokers; to run without Kafka, use `termflow run`"))
	}
	log := observe.NewLogger(options.Log, cmd.ErrOrStderr())
	registry := observe.NewRegistry()
	p, err := options.New(log, registry, connect.Local{})
	if err != nil {
		return command.Usage(err)
	}
	defer p.Kafka.Close()
	server := observe.NewServer(ops, registry, p.Ready, log)
	work, err := setUp(Process{Pipeline: p, Options: options, Ops: server})
	if err != nil {
		return command.Usage(err)
	}

	log.Info("starting", zap.String("service", cmd.Name()), zap.String("version", version.Version), zap.String("pipeline", p.Prefix()))
	group, ctx := errgroup.WithContext(cmd.Context())
	group.Go(func() error { return server.Run(ctx) })
	group.Go(func() error {
		err := p.Create(ctx)
		if err == nil {
			registry.MustRegister(p.Health.Collector(ctx, log, p.Health.ReadAsService))
			err = work(ctx)
		}
		return pipeline.UnlessStopped(cmd.Context(), err)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

// DefaultGOGC sets how much the heap may grow between collections, in percent,
// unless the variable GOGC does.
func DefaultGOGC(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// VocabularyGOGC suits a heap that is mostly vocabulary. That holds no pointers,
// so collecting often costs little.
const VocabularyGOGC = 30
