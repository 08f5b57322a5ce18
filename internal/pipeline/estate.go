package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// This file is where a pipeline meets topics that others write or read.

// The topics for other consumers. They keep their names through rebuilds.
const (
	TermScores Role = "term-scores"
	TopTerms   Role = "top-terms"
)

// Exported reports whether the topic is for other consumers, and so outside the codec.
func (t Topic) Exported() bool { return t.Role == TermScores || t.Role == TopTerms }

// ExportTopics lists the topics that can be exported, whether or not they are.
func (n Names) ExportTopics() []Topic {
	return []Topic{{n.Topic(TermScores), TermScores}, {n.Topic(TopTerms), TopTerms}}
}

func (n Names) exported(export *pb.Export) []Topic {
	var topics []Topic
	for _, topic := range export.GetTopics() {
		topics = append(topics, Topic{n.Topic(Role(topic.GetRole())), Role(topic.GetRole())})
	}
	return topics
}

// MetadataStage copies the user's metadata to the owners of its documents.
func (n Names) MetadataStage() kafka.Stage {
	return kafka.Stage{Name: "metadata", Group: n.Group("metadata"), Inputs: []string{n.Topic(Metadata)}, Foreign: true}
}

// InputStage copies another producer's documents to their owners. Each topic
// has a group of its own, so that one that is deleted cannot stall the others.
func (n Names) InputStage(topic string) kafka.Stage {
	name := "input-" + topic
	return kafka.Stage{Name: name, Group: n.Group(name), Inputs: []string{topic}, Foreign: true}
}

func (p *Pipeline) routerStages() []kafka.Stage {
	stages := []kafka.Stage{p.MetadataStage()}
	for _, input := range p.Definition().GetInputs() {
		stages = append(stages, p.InputStage(input.GetTopic()))
	}
	return stages
}

// ExporterStage rewrites an epoch's scores for other consumers.
func (n Names) ExporterStage(epoch int, export *pb.Export) kafka.Stage {
	stage := kafka.Stage{
		Name: "exporter", Group: n.EpochGroup(epoch, "exporter"), Inputs: []string{n.EpochTopic(epoch, Scores)}, CommitTag: export.GetId(),
	}
	for _, topic := range n.exported(export) {
		if topic.Compacted() {
			stage.Outputs = append(stage.Outputs, topic.Name)
		}
	}
	return stage
}

// exporterStages has none for an epoch that is still being built.
func (p *Pipeline) exporterStages(epoch int) []kafka.Stage {
	export, epochs := p.Definition().GetExport(), p.Epochs()
	if export == nil || len(epochs) > 1 && epochs[1].Number == epoch {
		return nil
	}
	return []kafka.Stage{p.ExporterStage(epoch, export)}
}

// SetExport creates an export's topics and records it, filling in the ids. With
// nil, it ends the export and leaves the topics as they are.
func (p *Pipeline) SetExport(ctx context.Context, wanted *pb.Export) error {
	export := proto.CloneOf(wanted)
	if export != nil {
		topics := p.exported(export)
		ids, err := p.createTopics(ctx, topics, p.Partitions())
		if err != nil {
			return err
		}
		for i, topic := range export.GetTopics() {
			topic.TopicId = ids[topics[i].Name]
		}
	}
	return p.Update(ctx, func(definition *pb.Definition) error {
		if export != nil {
			if export.Id = definition.GetExport().GetId(); !proto.Equal(export, definition.GetExport()) {
				export.Id = rand.Text()
			}
		}
		definition.Export = proto.CloneOf(export)
		return nil
	})
}

// foreignOffsets returns a foreign stage's commits and its input's ends. A topic
// that does not exist has neither, and so no lag.
func (p *Pipeline) foreignOffsets(ctx context.Context, stage kafka.Stage) (map[string][]kafka.Commit, kafka.Offsets, error) {
	// A topic that is deleted meanwhile would be waited for without end.
	const patience = 5 * time.Second
	name := stage.Inputs[0]
	for {
		cluster, err := p.Kafka.Describe(ctx, name)
		topic, exists := cluster.Topics[name]
		if err != nil || !exists {
			return nil, nil, err
		}
		attempt, cancel := context.WithTimeout(ctx, patience)
		layout := kafka.Layout{name: topic.Partitions}
		commits, commitsErr := p.Kafka.Committed(attempt, stage.Group, layout)
		ends, endsErr := p.Kafka.Ends(attempt, layout)
		late := attempt.Err() != nil
		if cancel(); !late {
			return stamped(commits, topic.ID), ends, errors.Join(commitsErr, endsErr)
		}
	}
}

// stamped voids the input offsets that were committed under another stamp.
func stamped(commits map[string][]kafka.Commit, stamp string, outputs ...string) map[string][]kafka.Commit {
	for topic, partitions := range commits {
		for i, commit := range partitions {
			if stamp != "" && commit.Metadata != stamp && !slices.Contains(outputs, topic) {
				partitions[i] = kafka.Commit{}
			}
		}
	}
	return commits
}

// IsOwn reports whether a topic is one of the pipeline's, now or in a later epoch.
func (p *Pipeline) IsOwn(topic string) bool {
	own := slices.Concat(p.SharedTopics(), p.ExportTopics())
	for epoch := range int(p.Definition().GetLastEpoch()) + 1 {
		own = append(own, p.EpochTopics(epoch+1)...)
	}
	return slices.Contains(TopicNames(own), topic)
}

// Headers that tell a routed record's place in its log, so that its dead letter
// can be routed again without overtaking a later record.
const (
	HeaderOriginLog  = "termflow.origin.log"
	HeaderOriginTime = "termflow.origin.time" // in Unix milliseconds
)

// OriginLog names a partition of one incarnation of a topic. Offsets compare only within one log.
func OriginLog(topic, topicID string, partition int) string {
	return fmt.Sprintf("%s/%s/%d", topic, topicID, partition)
}
