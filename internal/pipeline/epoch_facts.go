package pipeline

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// What must be remembered about an epoch is kept in the settings topic, since a
// group's offsets and their notes expire after seven idle days.

func findEpoch(definition *pb.Definition, number int) *pb.Epoch {
	for _, epoch := range definition.GetEpochs() {
		if int(epoch.GetNumber()) == number {
			return epoch
		}
	}
	return nil
}

// updateEpoch is Update for one epoch. It leaves a retired one alone.
func (p *Pipeline) updateEpoch(ctx context.Context, number int, change func(*pb.Epoch)) error {
	return p.Update(ctx, func(definition *pb.Definition) error {
		if epoch := findEpoch(definition, number); epoch != nil {
			change(epoch)
		}
		return nil
	})
}

// SetScoring records what an epoch is being scored with.
func (p *Pipeline) SetScoring(ctx context.Context, epoch int, scoring *pb.Scoring) error {
	return p.updateEpoch(ctx, epoch, func(stored *pb.Epoch) { stored.Scoring = scoring })
}

// ScoringOf returns what an epoch was last scored with, or nil if it never was.
func (p *Pipeline) ScoringOf(ctx context.Context, epoch int) (*pb.Scoring, error) {
	if scoring := findEpoch(p.Definition(), epoch).GetScoring(); scoring != nil {
		return scoring, nil
	}
	// The first release kept it only in the watermarks.
	mark, err := p.LatestWatermark(ctx, epoch)
	if mark.Swept < 0 || err != nil {
		return nil, err
	}
	return &pb.Scoring{Top: int64(mark.Top), Tolerance: mark.Tolerance}, nil
}

// AddIndexer records that an indexer has created an epoch's indices.
func (p *Pipeline) AddIndexer(ctx context.Context, epoch int, indexer Indexer) error {
	return p.updateEpoch(ctx, epoch, func(stored *pb.Epoch) {
		if !slices.Contains(stored.GetIndexers(), string(indexer)) {
			stored.Indexers = append(stored.Indexers, string(indexer))
		}
	})
}

// Indexed reports whether an indexer has ever had indices for an epoch.
func (p *Pipeline) Indexed(ctx context.Context, epoch int, indexer Indexer) (bool, error) {
	if slices.Contains(findEpoch(p.Definition(), epoch).GetIndexers(), string(indexer)) {
		return true, nil
	}
	// The first release left no trace of it but the group's offsets.
	layout := kafka.Layout{p.Topic(Documents): p.Partitions()}
	commits, err := p.Kafka.Committed(ctx, p.IndexerStage(epoch, indexer).Group, layout)
	return slices.ContainsFunc(commits[p.Topic(Documents)], func(commit kafka.Commit) bool { return commit.Offset > 0 }), err
}

// MarkDamaged records that an epoch has lost records or values. It never
// counts as settled again, and the next writer replaces it.
func (p *Pipeline) MarkDamaged(ctx context.Context, epoch int) error {
	return p.updateEpoch(ctx, epoch, func(stored *pb.Epoch) { stored.Damaged = true })
}

// Damaged reports whether an epoch was marked so.
func (p *Pipeline) Damaged(epoch int) bool { return findEpoch(p.Definition(), epoch).GetDamaged() }
