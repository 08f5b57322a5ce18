package frequency

import (
	"context"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Follower fills a table from an epoch's document-frequencies topic.
type Follower struct {
	*Table

	pipeline *pipeline.Pipeline
	topic    string
}

// NewFollower returns a follower with an empty table: call Load or Follow.
func NewFollower(p *pipeline.Pipeline, epoch int) *Follower {
	return &Follower{Table: NewTable(p.Partitions()), pipeline: p, topic: p.EpochTopic(epoch, pipeline.Frequencies)}
}

// Load reads what has been published since the last call. It must not run
// beside Follow or itself.
func (f *Follower) Load(ctx context.Context) error {
	ends, err := f.ends(ctx)
	if err != nil {
		return err
	}
	return f.eachPartition(ctx, func(ctx context.Context, partition int, apply func(kafka.Batch) error) error {
		return f.pipeline.Kafka.Read(ctx, f.topic, partition, f.next(partition), ends[partition], apply)
	})
}

// Follow keeps the table current until ctx ends.
func (f *Follower) Follow(ctx context.Context) error {
	return f.eachPartition(ctx, func(ctx context.Context, partition int, apply func(kafka.Batch) error) error {
		return f.pipeline.Kafka.Follow(ctx, f.topic, partition, f.next(partition), apply)
	})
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
		for f.next(partition) < end {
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
	ends, err := f.pipeline.Kafka.Ends(ctx, kafka.Layout{f.topic: len(f.shares)})
	return ends[f.topic], err
}

func (f *Follower) next(partition int) int64 {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.shares[partition].next
}

func (f *Follower) eachPartition(ctx context.Context, read func(context.Context, int, func(kafka.Batch) error) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for partition := range f.shares {
		group.Go(func() error {
			return read(ctx, partition, func(batch kafka.Batch) error {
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
func (f *Follower) apply(ctx context.Context, record kafka.Record) error {
	err := f.pipeline.WithPayload(ctx, record, func(payload []byte) error {
		share := &pb.Share{}
		if err := proto.Unmarshal(payload, share); err != nil {
			return pipeline.BadData(err)
		}
		return pipeline.BadData(f.Apply(record.Partition, share))
	})
	if pipeline.Unreadable(err) {
		f.pipeline.Log.Info("passing over an unreadable share", zap.Int("partition", record.Partition),
			zap.Int64("offset", record.Offset), zap.Error(err))
		f.MarkGap(record.Partition)
		return nil
	}
	return err
}
