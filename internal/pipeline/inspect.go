package pipeline

import (
	"cmp"
	"context"
	"errors"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The methods here are for commands that look at a pipeline which may be
// damaged, or not exist at all.

// ReadDefinition reads the definition if there is one, whatever the options say.
func (p *Pipeline) ReadDefinition(ctx context.Context) error {
	cluster, err := p.Kafka.Describe(ctx, p.Topic(Settings))
	if err != nil || len(cluster.Topics) == 0 {
		return err
	}
	return p.Refresh(ctx)
}

// OpenStore sets Codec and Store to the definition's offload path or, without a
// definition, to the options'. It returns that path, where "" is the data folder.
func (p *Pipeline) OpenStore() (path string, err error) {
	if path = p.Definition().GetOffloadPath(); p.Definition() == nil {
		if path, err = p.offloadPath(); err != nil {
			return "", err
		}
	}
	p.Codec, p.Store, err = p.newCodec(cmp.Or(path, p.Blobs))
	return path, err
}

// PlannedPartitions returns the partition count that the pipeline has, or would get.
func (p *Pipeline) PlannedPartitions(ctx context.Context) (int, error) {
	if p.Definition() != nil {
		return p.Partitions(), nil
	}
	return p.choosePartitions(ctx)
}

// CheckTopic is Check for one topic of a described cluster. Without a
// definition, it says whether a pipeline with these partitions could use it.
func (p *Pipeline) CheckTopic(ctx context.Context, topic Topic, partitions int, cluster kafka.Cluster) error {
	definition := cmp.Or(p.Definition(), &pb.Definition{Partitions: uint32(partitions)})
	problem := checkLayout(definition, topic, cluster)
	if _, exists := cluster.Topics[topic.Name]; !exists {
		return problem
	}
	configs, err := p.Kafka.TopicConfigs(ctx, []string{topic.Name})
	if config, visible := configs[topic.Name]; visible {
		err = p.checkConfig(ctx, topic, config, cluster)
	}
	return errors.Join(problem, err)
}
