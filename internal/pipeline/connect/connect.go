// Package connect holds the settings that every binary shares, and turns them
// into a pipeline.
package connect

import (
	"cmp"
	"path/filepath"

	"github.com/minio/minio-go/v7"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/observe"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/s3"
)

// Options says where a pipeline is and how to reach it.
type Options struct {
	Local struct {
		Data string `flag:"data" default:".termflow" placeholder:"DIR" help:"Folder for local state: the whole corpus when embedded, otherwise only caches."`
	}
	Pipeline pipeline.Options
	Kafka    kafka.Options
	S3       s3.Options
	Log      observe.LogOptions
}

// Bind declares the options as flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	config.Bind(flags, "Pipeline", &o.Local)
	config.Bind(flags, "Pipeline", &o.Pipeline)
	config.Bind(flags, "Kafka", &o.Kafka)
	config.Bind(flags, "S3", &o.S3)
	config.Bind(flags, "Logging", &o.Log)
}

// CacheDir returns the folder for a service's cache.
func (o *Options) CacheDir(service string) string {
	return filepath.Join(o.Local.Data, "cache", service)
}

// Local is what a data folder adds to the options. A service has none of it.
type Local struct {
	Dial       kafka.DialFunc
	Elsewhere  func() bool // see kafka.Environment
	Blobs      string
	Partitions int
}

// New returns the pipeline, not yet opened. Close its Kafka client afterwards.
func (o *Options) New(log *zap.Logger, registry prometheus.Registerer, local Local) (*pipeline.Pipeline, error) {
	const clusterPartitions = 8
	retrier := retry.New(log, registry)
	encryption, err := o.S3.Encryption()
	if err != nil {
		return nil, err
	}
	client, err := kafka.Open(o.Kafka, kafka.Environment{
		Log: log, Retrier: retrier, Registry: registry, Dial: local.Dial, Elsewhere: local.Elsewhere,
	})
	if err != nil {
		return nil, err
	}
	return pipeline.New(pipeline.Environment{
		Log: log, Retrier: retrier, Registry: registry, Kafka: client,
		S3: s3.Lazy(o.S3), S3Put: minio.PutObjectOptions{ServerSideEncryption: encryption},
		Blobs: local.Blobs, DefaultPartitions: cmp.Or(local.Partitions, clusterPartitions),
	}, o.Pipeline)
}
