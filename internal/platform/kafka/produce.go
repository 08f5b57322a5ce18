package kafka

import (
	"context"
	"errors"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/platform/retry"
)

// place is one partition of one topic.
type place struct {
	topic     string
	partition int
}

// Produce writes each record to its Topic and Partition, in order within a
// partition, and returns once all in-sync replicas have them. It fills in
// each record's Offset. One without a Time gets the present. A retry may leave duplicates.
func (c *Client) Produce(ctx context.Context, records []Record) error {
	queues := map[place][]*Record{}
	for i := range records {
		record := &records[i]
		if size := record.Size(); size > MaxRecordBytes {
			return fmt.Errorf("a record for %s takes %d bytes, over the limit of %d", record.Topic, size, MaxRecordBytes)
		}
		to := place{record.Topic, record.Partition}
		queues[to] = append(queues[to], record)
	}
	group, ctx := errgroup.WithContext(ctx)
	for to, queue := range queues {
		group.Go(func() error {
			for len(queue) > 0 {
				n := batchLength(queue)
				if err := c.produceBatch(ctx, to, queue[:n]); err != nil {
					return err
				}
				queue = queue[n:]
			}
			return nil
		})
	}
	return group.Wait()
}

// batchLength is how many leading records fit a batch; the broker's limit
// applies to the batch as a whole.
func batchLength(queue []*Record) int {
	size := 0
	for i, record := range queue {
		size += record.Size()
		if size > MaxRecordBytes {
			return i
		}
	}
	return len(queue)
}

func (c *Client) produceBatch(ctx context.Context, to place, batch []*Record) error {
	return c.do(ctx, "write to Kafka", func(ctx context.Context) error {
		wire := make([]kafkago.Record, len(batch))
		for i, r := range batch {
			wire[i] = kafkago.Record{Time: r.Time, Key: kafkago.NewBytes(r.Key), Value: kafkago.NewBytes(r.Value), Headers: r.Headers}
		}
		response, err := c.kafka.Produce(ctx, &kafkago.ProduceRequest{
			Topic: to.topic, Partition: to.partition, RequiredAcks: kafkago.RequireAll,
			Compression: c.compression, Records: kafkago.NewRecordReader(wire...),
		})
		switch {
		case err != nil:
			return err
		case errors.Is(response.Error, kafkago.MessageSizeTooLarge), errors.Is(response.Error, kafkago.RecordListTooLarge):
			return retry.Permanent(fmt.Errorf(
				"topic %s refuses a batch within Kafka's default size limit; raise its max.message.bytes to 1048588", to.topic))
		case errors.Is(response.Error, kafkago.RequestTimedOut):
			return fmt.Errorf("the replicas of topic %s did not confirm a write within %s; check the brokers' load and disks", to.topic, replicationWait)
		case response.Error != nil:
			return fmt.Errorf("topic %s: %w", to.topic, response.Error)
		}
		size := 0
		for i, record := range batch {
			record.Offset = response.BaseOffset + int64(i)
			size += len(record.Key) + len(record.Value)
		}
		c.metrics.produced.add(len(batch), size, to.topic)
		return nil
	})
}
