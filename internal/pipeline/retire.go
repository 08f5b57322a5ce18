package pipeline

import (
	"context"
	"time"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

// DropRetired deletes the groups, topics and offloaded values of every epoch
// that is no longer live. It can be run again after an interruption.
func (p *Pipeline) DropRetired(ctx context.Context) error {
	last := int(p.Settings.Definition().GetLastEpoch())
	for number := 1; number <= last; number++ {
		if p.Settings.IsLive(number) {
			continue
		}
		cluster, err := p.Kafka.Describe(ctx, topology.TopicNames(p.EpochTopics(number))...)
		if err == nil && len(cluster.Topics) > 0 {
			err = p.dropEpoch(ctx, number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) dropEpoch(ctx context.Context, number int) error {
	// Groups go first: a member that is still joining could create a topic anew.
	for _, stage := range p.Settings.EpochStages(number, topology.Indexers...) {
		if err := p.DeleteGroupOnceEmpty(ctx, stage.Group); err != nil {
			return err
		}
	}
	topics := topology.TopicNames(p.EpochTopics(number))
	for _, topic := range topics {
		if err := p.Retrier.Do(ctx, "delete offloaded values", func() error { return p.Payloads.Codec.DeleteTopic(ctx, topic) }); err != nil {
			return err
		}
	}
	return p.Kafka.DeleteTopics(ctx, topics)
}

// DeleteGroupOnceEmpty gives running services time to notice that their epoch is
// over, and the members of a killed process time to expire.
func (p *Pipeline) DeleteGroupOnceEmpty(ctx context.Context, group string) error {
	return retry.While(ctx, time.Minute, kafka.ErrGroupInUse, func() error { return p.Kafka.DeleteGroup(ctx, group) })
}

// Recover gives up all state that may rest on writes that the broker has lost. No
// stage may run meanwhile. The shared stages lose their offsets, so the loader
// reconciles its topics, and the active epoch is left for a rebuild to replace.
func (p *Pipeline) Recover(ctx context.Context, loss string) error {
	for _, stage := range append(p.Settings.SharedStages(), p.OptionalStages()...) {
		if err := p.DeleteGroupOnceEmpty(ctx, stage.Group); err != nil {
			return err
		}
	}
	dismissed, err := p.DeadLetters.Dismissals(ctx)
	if err != nil {
		return err
	}
	topic := p.Topic(topology.DeadLetters)
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{topic: p.Settings.Partitions()})
	if err != nil {
		return err
	}
	for partition, end := range ends[topic] {
		dismissed[partition] = min(dismissed[partition], end)
	}
	return p.Settings.RecordLoss(ctx, loss, dismissed)
}
