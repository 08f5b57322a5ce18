package settings

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// What must be remembered about an epoch is kept in the settings topic, since a
// group's offsets and their metadata expire after seven idle days.

func findEpoch(definition *pb.Definition, number int) *pb.Epoch {
	for _, epoch := range definition.GetEpochs() {
		if int(epoch.GetNumber()) == number {
			return epoch
		}
	}
	return nil
}

// updateEpoch is Update for one epoch. It leaves a retired one alone.
func (s *Store) updateEpoch(ctx context.Context, number int, change func(*pb.Epoch)) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		if epoch := findEpoch(definition, number); epoch != nil {
			change(epoch)
		}
		return nil
	})
}

// SetScoring records what an epoch is being scored with.
func (s *Store) SetScoring(ctx context.Context, epoch int, scoring *pb.Scoring) error {
	return s.updateEpoch(ctx, epoch, func(stored *pb.Epoch) { stored.Scoring = scoring })
}

// Scoring returns what an epoch was last scored with, or nil if that is not recorded.
func (s *Store) Scoring(epoch int) *pb.Scoring { return findEpoch(s.Definition(), epoch).GetScoring() }

// AddIndexer records that an indexer has created an epoch's indices.
func (s *Store) AddIndexer(ctx context.Context, epoch int, indexer topology.Indexer) error {
	return s.updateEpoch(ctx, epoch, func(stored *pb.Epoch) {
		if !slices.Contains(stored.GetIndexers(), string(indexer)) {
			stored.Indexers = append(stored.Indexers, string(indexer))
		}
	})
}

// Indexed reports whether an indexer has ever had indices for an epoch.
func (s *Store) Indexed(ctx context.Context, epoch int, indexer topology.Indexer) (bool, error) {
	if slices.Contains(findEpoch(s.Definition(), epoch).GetIndexers(), string(indexer)) {
		return true, nil
	}
	// The first release left no trace of it but the group's offsets.
	positions, err := s.Kafka.Positions(ctx, s.Topology.EpochStage(epoch, indexer.Stage()).Group, s.Topology.Topic(topology.Documents), s.Partitions())
	return slices.ContainsFunc(positions, func(position int64) bool { return position > 0 }), err
}

// MarkDamaged records that an epoch has lost records or values. It never
// counts as settled again, and the next writer replaces it.
func (s *Store) MarkDamaged(ctx context.Context, epoch int) error {
	return s.updateEpoch(ctx, epoch, func(stored *pb.Epoch) { stored.Damaged = true })
}

// Damaged reports whether an epoch was marked so.
func (s *Store) Damaged(epoch int) bool { return findEpoch(s.Definition(), epoch).GetDamaged() }
