// Package shares reads the partitions' shares of the document frequencies from their topic.
package shares

import (
	"context"
	"math"
	"slices"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Follower fills a table from an epoch's document-frequencies topic.
type Follower struct {
	*frequency.Table

	pipeline *pipeline.Pipeline
	topic    string
}

// NewFollower returns a follower with an empty table: call Load or Follow.
func NewFollower(p *pipeline.Pipeline, epoch int) *Follower {
	return &Follower{Table: frequency.NewTable(p.Settings.Partitions()), pipeline: p, topic: p.EpochTopic(epoch, topology.Frequencies)}
}

// Load reads what has been published since the last call. It must not run
// beside Follow or itself.
func (f *Follower) Load(ctx context.Context) error {
	ends, err := f.ends(ctx)
	if err != nil {
		return err
	}
	return f.readUpTo(ctx, ends)
}

// Follow keeps the table current until ctx ends.
func (f *Follower) Follow(ctx context.Context) error {
	return f.readUpTo(ctx, slices.Repeat([]int64{math.MaxInt64}, f.pipeline.Settings.Partitions()))
}

// CatchUp waits until Follow has read all that is published by now.
func (f *Follower) CatchUp(ctx context.Context) error {
	changes, cancel := f.Subscribe()
	defer cancel()
	ends, err := f.ends(ctx)
	if err != nil {
		return err
	}
	for partition, end := range ends {
		for f.Next(partition) < end {
			select {
			case <-changes:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (f *Follower) ends(ctx context.Context) ([]int64, error) {
	ends, err := f.pipeline.Kafka.Ends(ctx, kafka.Layout{f.topic: f.pipeline.Settings.Partitions()})
	return ends[f.topic], err
}

func (f *Follower) readUpTo(ctx context.Context, ends []int64) error {
	group, ctx := errgroup.WithContext(ctx)
	for partition, end := range ends {
		group.Go(func() error {
			return f.pipeline.Kafka.Read(ctx, f.topic, partition, f.Next(partition), end, func(batch kafka.Batch) error {
				for _, record := range batch.Records {
					if err := f.apply(ctx, record); err != nil {
						return err
					}
				}
				f.Advance(partition, batch.Next)
				return nil
			})
		})
	}
	return group.Wait()
}

// apply passes over a record that cannot be read. A snapshot makes up for it:
// one that is already further on, or one that the partition's owner will write.
func (f *Follower) apply(ctx context.Context, rec kafka.Record) error {
	err := f.pipeline.Payloads.With(ctx, rec, record.Decoding(func(share *pb.Share) error {
		return record.BadData(f.Apply(rec.Partition, share))
	}))
	if payload.Unreadable(err) {
		f.pipeline.Log.Info("passing over an unreadable share", zap.Int("partition", rec.Partition),
			zap.Int64("offset", rec.Offset), zap.Error(err))
		f.MarkGap(rec.Partition)
		return nil
	}
	return err
}
