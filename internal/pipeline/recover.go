package pipeline

import (
	"context"
	"maps"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The methods here are for a broker that has lost acknowledged writes. No stage
// may run meanwhile.

// ShowsLoss reports whether an epoch's topic is missing, or a group is ahead of
// its topic. The shared topics must all exist.
func (p *Pipeline) ShowsLoss(ctx context.Context) (bool, error) {
	topics := p.topicsOf(p.Definition())
	cluster, err := p.Kafka.Describe(ctx, TopicNames(topics)...)
	if err != nil || len(cluster.Topics) < len(topics) {
		return err == nil, err
	}
	stages := p.SharedStages()
	for _, epoch := range p.Epochs() {
		if p.Damaged(epoch.Number) {
			continue // that loss is known
		}
		stages = append(stages, p.TokenizerStage(epoch.Number), p.TFIDFStage(epoch.Number),
			p.IndexerStage(epoch.Number, ElasticIndexer), p.IndexerStage(epoch.Number, EmbeddedIndexer))
	}
	commits, ends, err := p.offsets(ctx, stages)
	for _, group := range commits {
		for topic, partitions := range group {
			for partition, commit := range partitions {
				if commit.Offset > ends[topic][partition] {
					return true, nil
				}
			}
		}
	}
	return false, err
}

// Recover gives up all state that may rest on the lost writes, and records the
// loss as dealt with. The shared stages lose their offsets, so the loader
// reconciles its topics. The active epoch is marked as damaged: its offsets would
// be used twice, and the index would ignore the second use.
func (p *Pipeline) Recover(ctx context.Context, loss string) error {
	for _, stage := range p.SharedStages() {
		if err := p.deleteGroupOnceEmpty(ctx, stage.Group); err != nil {
			return err
		}
	}
	dismissed, err := p.Dismissals(ctx)
	if err != nil {
		return err
	}
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{p.Topic(DeadLetters): p.Partitions()})
	if err != nil {
		return err
	}
	for partition, end := range ends[p.Topic(DeadLetters)] {
		dismissed[partition] = min(dismissed[partition], end)
	}
	return p.Update(ctx, func(definition *pb.Definition) error {
		definition.RecoveredLoss, definition.Dismissed = loss, dismissed
		if err := p.skipForgottenEpochs(ctx, definition); err != nil || len(definition.GetEpochs()) == 0 {
			return err
		}
		active := definition.GetEpochs()[0]
		active.Damaged = true
		p.keepEpoch(definition, active)
		ids, err := p.createTopics(ctx, p.EpochTopics(int(active.GetNumber())), p.Partitions())
		maps.Copy(definition.GetTopicIds(), ids)
		return err
	})
}

// skipForgottenEpochs retires the epochs whose start the settings topic has lost.
func (p *Pipeline) skipForgottenEpochs(ctx context.Context, definition *pb.Definition) error {
	for {
		cluster, err := p.Kafka.Describe(ctx, TopicNames(p.EpochTopics(int(definition.GetLastEpoch())+1))...)
		if err != nil || len(cluster.Topics) == 0 {
			return err
		}
		definition.LastEpoch++
	}
}
