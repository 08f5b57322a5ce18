package reset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
)

const patience, pause = time.Minute, 100 * time.Millisecond

// Execute deletes what the plan lists. The manifest goes first, so that nothing
// starts on what is left, and the settings last, so that after an interruption
// a new survey still finds the rest.
func (p *Plan) Execute(ctx context.Context) error {
	// Someone may have started a service while the question was on the screen.
	if err := p.refuseWhileRunning(ctx); err != nil {
		return err
	}
	c := p.corpus
	isSettings := func(topic string) bool { return topic == c.Pipeline.Topic(topology.Settings) }
	for _, step := range []func() error{
		func() error {
			return p.deleteTopics(ctx, func(topic string) bool { return topic == c.Pipeline.Topic(topology.Manifest) })
		},
		func() error { return p.deleteIndices(ctx) },
		func() error { return p.deleteGroups(ctx) },
		func() error { return p.deleteOffloaded(ctx) },
		p.deleteFolders,
		func() error { return p.deleteTopics(ctx, func(topic string) bool { return !isSettings(topic) }) },
		func() error { return p.deleteTopics(ctx, isSettings) },
	} {
		if err := step(); err != nil {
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
	for deadline := time.Now().Add(patience); ; {
		cluster, err := p.corpus.Pipeline.Kafka.Describe(ctx, topics...)
		if err != nil || len(cluster.Topics) == 0 {
			return err
		}
		if time.Now().After(deadline) {
			return errors.New("a deleted topic is still there, or has come back; stop whatever writes to the pipeline's topics")
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (p *Plan) deleteGroups(ctx context.Context) error {
	for _, group := range p.groups {
		if err := p.corpus.Pipeline.DeleteGroupOnceEmpty(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) deleteIndices(ctx context.Context) error {
	for _, epoch := range p.epochs {
		if err := p.index.Drop(ctx, epoch); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) deleteOffloaded(ctx context.Context) error {
	c := p.corpus
	for _, topic := range p.offloading {
		if err := c.Pipeline.Payloads.Codec.DeleteTopic(ctx, topic); err != nil {
			return s3.Explain(err)
		}
	}
	store, isS3 := c.Pipeline.Payloads.Blobs.(*s3store.Store)
	if !isS3 {
		return nil
	}
	for _, topic := range slices.DeleteFunc(c.Pipeline.SharedTopics(), topology.Topic.Compacted) {
		const forever = -1 // which removes the rule that gc set
		prefix, err := c.Pipeline.Payloads.Codec.TopicPrefix(topic.Name)
		if err == nil {
			err = store.ExpireAfter(ctx, prefix, forever, 0)
		}
		if err != nil { // a user who may not remove the rule could not set it either
			c.Pipeline.Log.Info("leaving the bucket's lifecycle rules as they are", zap.Error(err))
			break
		}
	}
	return nil
}

func (p *Plan) deleteFolders() error {
	var err error
	for _, dir := range p.folders {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}
