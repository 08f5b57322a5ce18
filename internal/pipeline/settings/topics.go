package settings

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Topics lists the shared topics, those of the live epochs, and those being exported.
func (s *Store) Topics() []topology.Topic {
	return append(s.topicsOf(s.Definition()), s.exported(s.Definition().GetExport())...)
}

// topicsOf leaves out the topics that wait for EnsureTopics.
func (s *Store) topicsOf(definition *pb.Definition) []topology.Topic {
	missing := s.missingTopics(definition)
	return slices.DeleteFunc(s.declaredTopics(definition), func(topic topology.Topic) bool { return slices.Contains(missing, topic) })
}

func (s *Store) declaredTopics(definition *pb.Definition) []topology.Topic {
	topics := s.Topology.SharedTopics()
	for _, epoch := range definition.GetEpochs() {
		topics = append(topics, s.Topology.EpochTopics(int(epoch.GetNumber()))...)
	}
	return topics
}

// missingTopics lists the declared topics that the definition does not record.
// Their stage is younger than the pipeline or its epoch, and has not run yet.
func (s *Store) missingTopics(definition *pb.Definition) []topology.Topic {
	return slices.DeleteFunc(s.declaredTopics(definition), func(topic topology.Topic) bool {
		_, recorded := definition.GetTopicIds()[topic.Name]
		return recorded || definition == nil
	})
}

// EnsureTopics creates the topics of stages that are younger than the pipeline
// or its epochs. Such a stage then catches up from its inputs, with no rebuild.
func (s *Store) EnsureTopics(ctx context.Context) error {
	if len(s.missingTopics(s.Definition())) == 0 {
		return nil
	}
	return s.Update(ctx, func(definition *pb.Definition) error {
		return s.addTopics(ctx, definition, s.missingTopics(definition))
	})
}

// addTopics creates topics, and records them in a definition that is being changed.
func (s *Store) addTopics(ctx context.Context, definition *pb.Definition, topics []topology.Topic) error {
	if len(topics) == 0 {
		return nil
	}
	ids, err := s.createTopics(ctx, topics, int(definition.GetPartitions()))
	maps.Copy(definition.GetTopicIds(), ids)
	return err
}

// createTopics creates those that are missing, so that topics made by an
// administrator need no rights, and returns the ids of all.
func (s *Store) createTopics(ctx context.Context, topics []topology.Topic, partitions int) (map[string]string, error) {
	cluster, err := s.Kafka.Describe(ctx, topology.TopicNames(topics)...)
	if err != nil {
		return nil, err
	}
	var missing []kafka.TopicSpec
	for _, topic := range topics {
		if _, exists := cluster.Topics[topic.Name]; !exists {
			missing = append(missing, s.Topology.Spec(topic, partitions, cluster.Brokers))
		}
	}
	if len(missing) > 0 {
		if err := s.Kafka.CreateTopics(ctx, missing); err != nil {
			return nil, err
		}
	}
	if cluster, err = s.awaitTopics(ctx, topics); err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for name, topic := range cluster.Topics {
		ids[name] = topic.ID
	}
	// Nothing is stored until the topics are right, so a wrong one can be made anew.
	draft := &pb.Definition{Partitions: uint32(partitions), TopicIds: ids}
	return ids, s.checkTopics(ctx, draft, topics, cluster)
}

// awaitTopics describes the topics, giving news of their creation a moment to
// reach the broker that answers.
func (s *Store) awaitTopics(ctx context.Context, topics []topology.Topic) (kafka.Cluster, error) {
	const patience, pause = 2 * time.Second, 100 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		cluster, err := s.Kafka.Describe(ctx, topology.TopicNames(topics)...)
		if err != nil || len(cluster.Topics) == len(topics) || time.Now().After(deadline) {
			return cluster, err
		}
	}
}

// IsOwn reports whether a topic is one of the pipeline's, now or in a later epoch.
func (s *Store) IsOwn(topic string) bool {
	own := slices.Concat(s.Topology.TopicsUpTo(s.Definition().GetLastEpoch()+1), s.Topology.ExportTopics(), s.Topology.OptionalTopics())
	return slices.Contains(topology.TopicNames(own), topic)
}

// Layout gives each topic's partition count, asking Kafka only about those
// that need not share the pipeline's.
func (s *Store) Layout(ctx context.Context, topics ...string) (kafka.Layout, error) {
	own := s.Topics()
	layout := kafka.Layout{}
	var others []string
	for _, name := range topics {
		if slices.ContainsFunc(own, func(t topology.Topic) bool { return t.Name == name && t.Partitioned() }) {
			layout[name] = s.Partitions()
		} else {
			others = append(others, name)
		}
	}
	if others == nil {
		return layout, nil
	}
	cluster, err := s.Kafka.Describe(ctx, others...)
	if err != nil {
		return nil, err
	}
	for _, name := range others {
		layout[name] = cluster.Topics[name].Partitions
		if layout[name] == 0 {
			return nil, fmt.Errorf("topic %s does not exist", name)
		}
	}
	return layout, nil
}

func (s *Store) exported(export *pb.Export) []topology.Topic {
	var topics []topology.Topic
	for _, topic := range export.GetTopics() {
		role := topology.ExportRole(topic.GetRole())
		topics = append(topics, topology.Topic{Name: s.Topology.Topic(role), Role: role})
	}
	return topics
}

// SetExport creates an export's topics and records it, filling in the ids. With
// nil, it ends the export and leaves the topics as they are.
func (s *Store) SetExport(ctx context.Context, wanted *pb.Export) error {
	export := proto.CloneOf(wanted)
	if export != nil {
		topics := s.exported(export)
		ids, err := s.createTopics(ctx, topics, s.Partitions())
		if err != nil {
			return err
		}
		for i, topic := range export.GetTopics() {
			topic.TopicId = ids[topics[i].Name]
		}
	}
	return s.Update(ctx, func(definition *pb.Definition) error {
		if export != nil {
			export.Id = definition.GetExport().GetId()
			if !proto.Equal(export, definition.GetExport()) {
				export.Id = rand.Text()
			}
		}
		definition.Export = proto.CloneOf(export)
		return nil
	})
}

// SharedStages lists the stages that all epochs share, in the chain's order.
func (s *Store) SharedStages() []kafka.Stage {
	var stages []kafka.Stage
	for _, stage := range s.Topology.Declared(false) {
		stages = append(stages, s.Topology.Stage(stage))
	}
	for i, input := range s.Definition().GetInputs() {
		stages = slices.Insert(stages, i+1, s.Topology.Stage(topology.InputRouter(input.GetTopic()))) // beside the metadata's router
	}
	return stages
}

// EpochStages lists an epoch's own stages, in the chain's order. An epoch that is
// still being built exports nothing.
func (s *Store) EpochStages(epoch int, indexers ...topology.Indexer) []kafka.Stage {
	declared := s.Topology.Declared(true)
	for _, indexer := range indexers {
		if indexer != topology.NoIndexer {
			declared = append(declared, s.indexerStage(epoch, indexer))
		}
	}
	if export := s.Definition().GetExport(); export != nil && !s.IsBuilding(epoch) {
		declared = append(declared, topology.Exporter(export))
	}
	stages := make([]kafka.Stage, len(declared))
	for i, stage := range declared {
		stages[i] = s.Topology.EpochStage(epoch, stage)
	}
	return stages
}

// indexerStage leaves out of an outdated epoch the vectors, which its release did not index.
func (s *Store) indexerStage(epoch int, indexer topology.Indexer) topology.Stage {
	stage := indexer.Stage()
	if slices.ContainsFunc(s.Epochs(), func(e Epoch) bool { return e.Number == epoch && e.Outdated() }) {
		stage.Inputs = []topology.Role{topology.Documents, topology.Scores}
	}
	return stage
}

// Existing leaves out the stages whose topics wait for EnsureTopics, since they
// are no part of their epoch yet.
func (s *Store) Existing(stages []kafka.Stage) []kafka.Stage {
	missing := topology.TopicNames(s.missingTopics(s.Definition()))
	return slices.DeleteFunc(stages, func(stage kafka.Stage) bool {
		return slices.ContainsFunc(slices.Concat(stage.Inputs, stage.Outputs), func(topic string) bool { return slices.Contains(missing, topic) })
	})
}
