package reset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
)

// Execute deletes what the plan lists.
func (p *Plan) Execute(ctx context.Context) error {
	// Someone may have started a service while the question was on the screen.
	if err := p.refuseWhileRunning(ctx); err != nil {
		return err
	}
	for _, step := range p.deletions {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w\nthe reset is not finished; the same command goes on from here", err)
		}
	}
	return nil
}

// deleteTopics waits until they are gone, so that they can be created at once.
func (p *Plan) deleteTopics(ctx context.Context, chosen func(string) bool) error {
	topics := slices.DeleteFunc(slices.Clone(p.topics), func(topic string) bool { return !chosen(topic) })
	if len(topics) == 0 {
		return nil
	}
	if err := p.corpus.Pipeline.Kafka.DeleteTopics(ctx, topics); err != nil {
		return err
	}
	lingering := errors.New("a deleted topic is still there, or has come back; stop whatever writes to the pipeline's topics")
	return retry.While(ctx, time.Minute, lingering, func() error {
		cluster, err := p.corpus.Pipeline.Kafka.Describe(ctx, topics...)
		if len(cluster.Topics) > 0 {
			return lingering
		}
		return err
	})
}

// removeLifecycleRules removes the rules that gc has set, where this user may.
func removeLifecycleRules(ctx context.Context, p *pipeline.Pipeline) error {
	store, isS3 := p.Payloads.Blobs.(*s3store.Store)
	if !isS3 {
		return nil
	}
	for _, topic := range slices.DeleteFunc(p.SharedTopics(), topology.Topic.Compacted) {
		const forever = -1 // which needs no rule
		prefix, err := p.Payloads.Codec.TopicPrefix(topic.Name)
		if err == nil {
			err = store.ExpireAfter(ctx, prefix, forever, 0)
		}
		if err != nil { // a user who may not remove the rule could not set it either
			p.Log.Info("leaving the bucket's lifecycle rules as they are", zap.Error(err))
			break
		}
	}
	return nil
}
