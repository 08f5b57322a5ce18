// Package pipeline opens one termflow pipeline as Kafka holds it, and runs
// services on it. Each package below it is one thing that the stages agree on.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/request"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

// ErrNoPipeline means that nothing has been loaded under this name.
var ErrNoPipeline = errors.New("there is no pipeline")

// Options names a pipeline and says how to lay it out.
type Options struct {
	Topology topology.Options
	Payloads payload.Options
}

// Environment is what a pipeline needs from its process.
type Environment struct {
	Log      *zap.Logger
	Retrier  *retry.Retrier
	Registry prometheus.Registerer // may be nil
	Kafka    *kafka.Client
	S3       func() (*minio.Client, error)
	S3Put    minio.PutObjectOptions
	// Blobs is the folder for offloaded values when no offload path is set.
	// A service has none, since other machines could not read it.
	Blobs string
	// DefaultPartitions is the count for new topics when the options have none.
	DefaultPartitions int
}

// Pipeline holds the parts of one pipeline. It is safe for concurrent use.
type Pipeline struct {
	Environment
	*topology.Topology

	Settings    *settings.Store
	Payloads    *payload.Store
	Records     *record.Reader
	Requests    *request.Queue
	DeadLetters *deadletter.Queue
	Progress    *progress.Meter
	Health      *health.Checker

	partitions int // as the options ask, or 0
	standingBy atomic.Bool
}

// New returns a pipeline that is not connected yet: call Open or Create.
func New(env Environment, options Options) (*Pipeline, error) {
	if err := options.Topology.Validate(); err != nil {
		return nil, err
	}
	p := &Pipeline{Environment: env, Topology: topology.New(options.Topology), partitions: options.Topology.Partitions}
	p.Settings = &settings.Store{Kafka: env.Kafka, Topology: p.Topology}
	p.Payloads = payload.New(payload.Environment{
		Log: env.Log, Retrier: env.Retrier, Kafka: env.Kafka, Topology: p.Topology, S3: env.S3, S3Put: env.S3Put, Folder: env.Blobs,
	}, options.Payloads, env.Registry)
	p.Records = &record.Reader{Kafka: env.Kafka, Layout: p.Settings.Layout}
	p.Requests = &request.Queue{Settings: p.Settings}
	p.DeadLetters = deadletter.New(deadletter.Environment{
		Log: env.Log, Settings: p.Settings, Payloads: p.Payloads, Records: p.Records, Requests: p.Requests,
	}, env.Registry)
	p.Progress = &progress.Meter{Settings: p.Settings}
	p.Health = &health.Checker{Settings: p.Settings, Progress: p.Progress}
	return p, nil
}

// NewManifestView returns a view of the manifest that has read nothing yet.
func (p *Pipeline) NewManifestView() *manifest.View {
	return manifest.NewView(p.Settings, p.Records, p.DeadLetters)
}

// Open reads an existing pipeline's definition, or returns ErrNoPipeline. It
// does not look at the other topics: see settings.Store.Check.
func (p *Pipeline) Open(ctx context.Context) error {
	if err := p.Settings.Load(ctx); err != nil {
		return err
	}
	if p.Settings.Definition() == nil {
		return fmt.Errorf("%w named %s; load something with `termflow run SOURCE`, or check --data, --brokers and --prefix",
			ErrNoPipeline, p.Prefix())
	}
	if want, have := p.partitions, p.Settings.Partitions(); want != 0 && want != have {
		return fmt.Errorf("the pipeline has %d partitions, not %d, and changing that would move documents between owners; leave --partitions out, or run `termflow reset` first",
			have, want)
	}
	return p.Payloads.OpenStored(p.Settings.Definition().GetOffloadPath())
}

// Create opens the pipeline, creating it if there is none, and checks its
// topics and its offload path.
func (p *Pipeline) Create(ctx context.Context) error {
	err := p.Open(ctx)
	if errors.Is(err, ErrNoPipeline) {
		if err = p.create(ctx); err == nil {
			err = p.Open(ctx)
		}
	}
	if err == nil {
		err = p.Settings.Check(ctx)
	}
	if err == nil {
		err = p.Payloads.Check(ctx)
	}
	return err
}

func (p *Pipeline) create(ctx context.Context) error {
	offloadPath, err := p.OpenPayloads()
	if err != nil {
		return err
	}
	// A path that does not work must not be stored.
	if err := p.Payloads.Check(ctx); err != nil {
		return err
	}
	partitions, err := p.PlannedPartitions(ctx)
	if err != nil {
		return err
	}
	return p.Settings.Create(ctx, partitions, offloadPath)
}

// OpenPayloads opens the offload path that the pipeline has, or would get, and
// returns it. "" is the data folder.
func (p *Pipeline) OpenPayloads() (path string, err error) {
	if definition := p.Settings.Definition(); definition != nil {
		path = definition.GetOffloadPath()
	} else if path, err = p.Payloads.GivenPath(); err != nil {
		return "", err
	}
	return path, p.Payloads.Open(path)
}

// PlannedPartitions returns the partition count that the pipeline has, or would
// get. That follows topics which an administrator has created.
func (p *Pipeline) PlannedPartitions(ctx context.Context) (int, error) {
	if p.Settings.Definition() != nil {
		return p.Settings.Partitions(), nil
	}
	documents := p.Topic(topology.Documents)
	cluster, err := p.Kafka.Describe(ctx, documents)
	return cmp.Or(p.partitions, cluster.Topics[documents].Partitions, p.DefaultPartitions), err
}
