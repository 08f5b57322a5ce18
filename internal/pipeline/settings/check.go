package settings

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Check refuses topics that would skew the results: missing, recreated,
// repartitioned, or set to forget what the pipeline relies on.
func (s *Store) Check(ctx context.Context) error { return s.CheckFrom(ctx, 0) }

// CheckFrom is Check without the topics of the epochs before this one.
func (s *Store) CheckFrom(ctx context.Context, epoch int) error {
	for {
		definition := s.Definition()
		topics := s.topicsOf(definition)
		if live := definition.GetEpochs(); len(live) > 0 && int(live[0].GetNumber()) < epoch {
			replaced := s.Topology.EpochTopics(int(live[0].GetNumber()))
			topics = slices.DeleteFunc(topics, func(topic topology.Topic) bool { return slices.Contains(replaced, topic) })
		}
		cluster, err := s.awaitTopics(ctx, topics)
		if err != nil {
			return err
		}
		problem := s.checkTopics(ctx, definition, topics, cluster)
		if problem == nil || cluster.Topics[s.Topology.Topic(topology.Settings)].ID != definition.GetTopicIds()[s.Topology.Topic(topology.Settings)] {
			return problem
		}
		// A rebuild may have dropped the epoch since the definition was read.
		if err := s.Refresh(ctx); err != nil || s.Definition() == definition {
			return problem
		}
	}
}

func (s *Store) checkTopics(ctx context.Context, definition *pb.Definition, topics []topology.Topic, cluster kafka.Cluster) error {
	for _, topic := range topics {
		if err := topic.CheckLayout(definition, cluster); err != nil {
			return err
		}
	}
	return s.checkConfigs(ctx, topics, cluster)
}

// CheckTopic is Check for one topic of a described cluster. Without a
// definition, it says whether a pipeline with these partitions could use it.
func (s *Store) CheckTopic(ctx context.Context, topic topology.Topic, partitions int, cluster kafka.Cluster) error {
	definition := cmp.Or(s.Definition(), &pb.Definition{Partitions: uint32(partitions)})
	problem := topic.CheckLayout(definition, cluster)
	if _, exists := cluster.Topics[topic.Name]; !exists {
		return problem
	}
	return errors.Join(problem, s.checkConfigs(ctx, []topology.Topic{topic}, cluster))
}

// checkConfigs passes over the topics whose settings this user may not see.
func (s *Store) checkConfigs(ctx context.Context, topics []topology.Topic, cluster kafka.Cluster) error {
	configs, problems := s.Kafka.TopicConfigs(ctx, topology.TopicNames(topics))
	for _, topic := range topics {
		config, visible := configs[topic.Name]
		if !visible {
			continue
		}
		problem := topic.CheckConfig(config)
		if errors.Is(problem, topology.ErrShortTombstones) { // a mistake only where someone could mend it
			if refused, err := s.Kafka.RefusesOptional(ctx, s.Topology.Spec(topic, 1, cluster.Brokers)); refused || err != nil {
				problem = err
			}
		}
		problems = errors.Join(problems, problem)
	}
	return problems
}

// TopicsExist reports whether the cluster has all the shared topics and those of the live epochs.
func (s *Store) TopicsExist(ctx context.Context) (bool, error) {
	topics := s.topicsOf(s.Definition())
	cluster, err := s.Kafka.Describe(ctx, topology.TopicNames(topics)...)
	return len(cluster.Topics) == len(topics), err
}
