// Package pipeline is one termflow pipeline as Kafka holds it: its topics and
// groups, the settings that shape its state, its offloaded values, and how far
// along it is. The services and the commands all start here.
package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/pkg/largemsg"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// FormatVersion covers the keys, values and headers of all the pipeline's topics.
const FormatVersion = 1

// ErrNoPipeline means that nothing has been loaded under this name.
var ErrNoPipeline = errors.New("there is no pipeline")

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
	// SyncTopics makes topics outlast a power cut. It is nil on a cluster,
	// whose replicas see to that.
	SyncTopics func(topics ...string) error
}

// Pipeline is safe for concurrent use.
type Pipeline struct {
	Environment
	Names

	// Codec offloads and fetches values, and Store is where it keeps them.
	Codec *largemsg.Codec
	Store largemsg.Store

	budget  *budget
	metrics *metrics
	// reloadedAt holds, by id, when a document was last reloaded for a lost value.
	reloadedAt sync.Map

	mu             sync.Mutex
	definition     *pb.Definition
	definitionNext int64 // how far the settings topic has been read
}

// New returns a pipeline that is not connected yet: call Open or Create.
func New(env Environment, options Options) (*Pipeline, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	return &Pipeline{
		Environment: env,
		Names:       Names{options},
		budget:      &budget{free: int64(options.MemoryBudget)},
		metrics:     newMetrics(env.Registry),
	}, nil
}

// Open reads an existing pipeline's definition, or returns ErrNoPipeline. It
// does not look at the other topics: see Check.
func (p *Pipeline) Open(ctx context.Context) error {
	cluster, err := p.Kafka.Describe(ctx, p.Topic(Settings))
	if err != nil {
		return err
	}
	if len(cluster.Topics) > 0 {
		if err := p.Refresh(ctx); err != nil {
			return err
		}
	}
	if p.Definition() == nil {
		return fmt.Errorf("%w named %s; load something with `termflow run SOURCE`, or check --data, --brokers and --prefix",
			ErrNoPipeline, p.options.Prefix)
	}
	if want, have := p.options.Partitions, p.Partitions(); want != 0 && want != have {
		return fmt.Errorf("the pipeline has %d partitions, not %d, and changing that would move documents between owners; leave --partitions out, or run `termflow reset` first",
			have, want)
	}
	return p.openStore()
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
		err = p.Check(ctx)
	}
	if err == nil {
		err = p.checkStore(ctx)
	}
	return err
}

func (p *Pipeline) create(ctx context.Context) error {
	offloadPath, err := p.offloadPath()
	if err != nil {
		return err
	}
	// A path that does not work must not be stored.
	if p.Codec, p.Store, err = p.newCodec(cmp.Or(offloadPath, p.Blobs)); err != nil {
		return err
	}
	if err := p.checkStore(ctx); err != nil {
		return err
	}
	partitions, err := p.choosePartitions(ctx)
	if err != nil {
		return err
	}
	ids, err := p.createTopics(ctx, p.SharedTopics(), partitions)
	if err != nil {
		return err
	}
	// Looked at before the definition is, so that another instance that has
	// just created the pipeline and begun to load is not mistaken for leftovers.
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{p.Topic(Documents): partitions})
	if err != nil {
		return err
	}
	return p.Update(ctx, func(definition *pb.Definition) error {
		if definition.GetId() != "" {
			return nil
		}
		if sum(ends[p.Topic(Documents)]) > 0 {
			return fmt.Errorf("topic %s holds records but %s is empty, so it was deleted or recreated; run `termflow reset`, or choose another --prefix",
				p.Topic(Documents), p.Topic(Settings))
		}
		definition.FormatVersion = FormatVersion
		definition.Id = rand.Text()
		definition.Partitions = uint32(partitions)
		definition.TopicIds = ids
		definition.OffloadPath = offloadPath
		return nil
	})
}

// choosePartitions follows topics that an administrator has created.
func (p *Pipeline) choosePartitions(ctx context.Context) (int, error) {
	cluster, err := p.Kafka.Describe(ctx, p.Topic(Documents))
	return cmp.Or(p.options.Partitions, cluster.Topics[p.Topic(Documents)].Partitions, p.DefaultPartitions), err
}

// Partitions returns the partition count that the pipeline's topics share.
func (p *Pipeline) Partitions() int { return int(p.Definition().GetPartitions()) }

func sum(offsets []int64) int64 {
	var total int64
	for _, offset := range offsets {
		total += offset
	}
	return total
}
