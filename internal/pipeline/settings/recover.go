package settings

import (
	"context"
	"maps"

	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// RecordLoss notes that the broker's lost writes have been dealt with. The active
// epoch is marked as damaged: its offsets would be used twice, and the index would
// ignore the second use.
func (s *Store) RecordLoss(ctx context.Context, loss string, dismissed []int64) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		definition.RecoveredLoss, definition.Dismissed = loss, dismissed
		if err := s.skipForgottenEpochs(ctx, definition); err != nil || len(definition.GetEpochs()) == 0 {
			return err
		}
		active := definition.GetEpochs()[0]
		active.Damaged = true
		s.keepEpoch(definition, active)
		ids, err := s.createTopics(ctx, s.Topology.EpochTopics(int(active.GetNumber())), s.Partitions())
		maps.Copy(definition.GetTopicIds(), ids)
		return err
	})
}

// skipForgottenEpochs retires the epochs whose start the settings topic has lost.
func (s *Store) skipForgottenEpochs(ctx context.Context, definition *pb.Definition) error {
	for {
		cluster, err := s.Kafka.Describe(ctx, topology.TopicNames(s.Topology.EpochTopics(int(definition.GetLastEpoch())+1))...)
		if err != nil || len(cluster.Topics) == 0 {
			return err
		}
		definition.LastEpoch++
	}
}
