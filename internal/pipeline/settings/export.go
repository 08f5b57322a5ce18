package settings

import (
	"context"
	"crypto/rand"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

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
