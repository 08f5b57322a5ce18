package payload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/folderstore"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Options says where large values go.
type Options struct {
	OffloadPath      string       `flag:"offload-path" placeholder:"LOCATION" help:"Where values too large for Kafka go: s3://bucket/prefix, or a folder that all services share. Fixed once the pipeline exists; without it termflow uses --data."`
	OffloadThreshold config.Bytes `flag:"offload-threshold" default:"1MB" min:"0" help:"Size from which a value is offloaded. Whatever would not fit a default broker is offloaded regardless."`
	MemoryBudget     config.Bytes `flag:"memory-budget" default:"256MB" min:"1" help:"Bytes of large documents, with what they unpack to, that a process works on at once; one that is larger goes alone. Allow for four times this much memory."`
}

// Environment is what a store needs from its process.
type Environment struct {
	Log      *zap.Logger
	Retrier  *retry.Retrier
	Kafka    *kafka.Client
	Topology *topology.Topology
	S3       func() (*minio.Client, error)
	S3Put    minio.PutObjectOptions
	// Folder takes the values when no offload path is set.
	Folder string
}

// Store keeps a pipeline's payloads. Once it is open, it is safe for concurrent use.
type Store struct {
	Environment

	// Codec offloads and fetches values, and Blobs is where it keeps them.
	Codec *largemsg.Codec
	Blobs largemsg.Store

	options                  Options
	budget                   *budget
	offloads, offloadedBytes *prometheus.CounterVec
}

// New returns a store that is not open yet. The registry may be nil.
func New(env Environment, options Options, registry prometheus.Registerer) *Store {
	counter := func(name, help string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"topic"})
	}
	return &Store{
		Environment: env, options: options, budget: &budget{free: int64(options.MemoryBudget)},
		offloads:       counter("termflow_offloads_total", "Values stored outside Kafka."),
		offloadedBytes: counter("termflow_offloaded_bytes_total", "Bytes of the values stored outside Kafka."),
	}
}

// DeclareMetrics exports the counters of these topics, as zero if they are new.
func (s *Store) DeclareMetrics(topics []topology.Topic) {
	for _, topic := range topics {
		s.offloads.WithLabelValues(topic.Name)
		s.offloadedBytes.WithLabelValues(topic.Name)
	}
}

// folderBase puts values under blobs/ in their folder. It names no absolute
// path, so the folder can be moved.
const folderBase = "folder://blobs/"

// GivenPath returns --offload-path in its stored form, where "" is the data folder.
func (s *Store) GivenPath() (string, error) {
	switch path := s.options.OffloadPath; {
	case path == "" && s.Folder == "":
		return "", errors.New("values too large for Kafka need a place that all services can reach; set --offload-path to s3://bucket/prefix")
	case path == "":
		return "", nil
	case strings.HasPrefix(path, "s3://"):
		return strings.TrimRight(path, "/") + "/", nil
	case strings.Contains(path, "://"):
		return "", fmt.Errorf("--offload-path %s is neither s3://bucket/prefix nor a folder", path)
	default:
		return filepath.Abs(path)
	}
}

// Locations returns the places that hold offloaded values, which must
// never be read as sources.
func (s *Store) Locations(definition *pb.Definition) []string {
	path := definition.GetOffloadPath()
	if !strings.HasPrefix(path, "s3://") {
		return []string{filepath.Join(cmp.Or(path, s.Folder), "blobs")}
	}
	// By topic, since the path may be a whole bucket that also holds documents.
	const futureEpochs = 16 // a running loader keeps this list through rebuilds
	var locations []string
	for _, topic := range s.Topology.TopicsUpTo(definition.GetLastEpoch() + futureEpochs) {
		locations = append(locations, path+topic.Name)
	}
	return locations
}

// OpenStored is Open for the path that a pipeline was created with. It refuses options that name another.
func (s *Store) OpenStored(stored string) error {
	if s.options.OffloadPath != "" {
		given, err := s.GivenPath()
		if err != nil {
			return err
		}
		if given != stored {
			return fmt.Errorf("the pipeline offloads to %s, not %s; leave --offload-path out, or run `termflow reset` first",
				cmp.Or(stored, "the data folder of `termflow run`"), given)
		}
	}
	if stored == "" && s.Folder == "" {
		return errors.New("the pipeline offloads to the data folder of `termflow run`, which services cannot share; run `termflow reset`, then set --offload-path")
	}
	return s.Open(stored)
}

// Open sets Codec and Blobs to an offload path, where "" is the data folder.
func (s *Store) Open(path string) error {
	path = cmp.Or(path, s.Folder)
	config := largemsg.Config{
		Store: folderstore.New(path), BasePath: folderBase,
		Threshold:   cmp.Or(int(s.options.OffloadThreshold), largemsg.OffloadAll),
		RecordLimit: kafka.MaxRecordBytes - headerRoom,
	}
	if strings.HasPrefix(path, "s3://") {
		client, err := s.S3()
		if err != nil {
			return fmt.Errorf("the pipeline offloads to %s: %w", path, err)
		}
		config.Store, config.BasePath = s3store.New(client, s3store.WithPutOptions(s.S3Put), s3store.WithKeptVersions(s.warnOfKeptVersions)), path
	}
	codec, err := largemsg.New(config)
	if err != nil {
		return fmt.Errorf("--offload-path: %w", err)
	}
	s.Codec, s.Blobs = codec, config.Store
	return nil
}

func (s *Store) warnOfKeptVersions(prefix largemsg.Location) {
	s.Log.Warn("the deleted values' old versions stay in the bucket; remove them with a lifecycle rule, "+
		"or grant s3:ListBucketVersions and s3:DeleteObjectVersion for the next time",
		zap.String("prefix", "s3://"+prefix.Bucket+"/"+prefix.Key))
}

// Check makes sure that the offload path answers, so that a wrong bucket
// or key shows before the first large document does.
func (s *Store) Check(ctx context.Context) error {
	prefix, err := s.Codec.TopicPrefix(s.Topology.Topic(topology.Settings))
	if err != nil {
		return err
	}
	return s.useStore(ctx, "reach the offload path", func() error {
		if err := s.Blobs.List(ctx, prefix, func(largemsg.Object) error { return nil }); err != nil {
			return fmt.Errorf("%w: %w", largemsg.ErrUnavailable, err)
		}
		return nil
	})
}
