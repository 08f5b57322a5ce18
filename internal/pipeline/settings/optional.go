package settings

import (
	"context"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Enable turns an optional stage on, by creating those of its topics that are missing.
func (s *Store) Enable(ctx context.Context, stage topology.Stage) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		return s.addTopics(ctx, definition, s.Topology.TopicsOf(stage))
	})
}

// Disable turns an optional stage off, and deletes its topics.
func (s *Store) Disable(ctx context.Context, stage topology.Stage) error {
	topics := topology.TopicNames(s.Topology.TopicsOf(stage))
	err := s.Update(ctx, func(definition *pb.Definition) error {
		for _, topic := range topics {
			delete(definition.GetTopicIds(), topic)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.Kafka.DeleteTopics(ctx, topics)
}

// Requested lists the optional stages that were enabled, whatever has become of their topics.
func (s *Store) Requested() []topology.Stage {
	return slices.DeleteFunc(slices.Clone(s.Topology.Optional()), func(stage topology.Stage) bool { return !s.isRequested(stage) })
}

// TopicsWithRequested is Topics, and then those of the requested stages, which may have been deleted.
func (s *Store) TopicsWithRequested() []topology.Topic {
	return append(s.Topics(), s.Topology.TopicsOf(s.Requested()...)...)
}

func (s *Store) isRequested(stage topology.Stage) bool {
	_, recorded := s.Definition().GetTopicIds()[s.Topology.TopicsOf(stage)[0].Name]
	return recorded
}

// Enabled names those of some optional stages that are on. Deleting or repartitioning a
// topic turns its stage off and harms no other. Recreating it makes the stage start over.
//
// Kafka is asked only about topics that were once enabled, so a pipeline needs no right to the others.
func (s *Store) Enabled(ctx context.Context, stages ...topology.Stage) (enabled []kafka.Stage, err error) {
	for _, stage := range stages {
		if !s.isRequested(stage) {
			continue
		}
		topics := topology.TopicNames(s.Topology.TopicsOf(stage))
		cluster, err := s.Kafka.Describe(ctx, topics...)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(topics, func(topic string) bool { return cluster.Topics[topic].Partitions != s.Partitions() }) {
			continue
		}
		ids := xxhash.New()
		for _, topic := range topics {
			_, _ = ids.WriteString(cluster.Topics[topic].ID) // it never fails
		}
		named := s.Topology.Stage(stage)
		named.CommitTag = strconv.FormatUint(ids.Sum64(), 36) + " "
		enabled = append(enabled, named)
	}
	return enabled, nil
}
