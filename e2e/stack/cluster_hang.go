package stack

import (
	"context"
	"fmt"
	"slices"
	"syscall"

	"github.com/segmentio/kafka-go"
)

// AwaitFenced returns once the other brokers have taken a hung one out of the cluster.
func (c *KafkaCluster) AwaitFenced(ctx context.Context, id int) error {
	peer := c.peerOf(id)
	return peer.process.WaitUntil(ctx, func(ctx context.Context) error {
		client, closeClient := kafkaClient(peer.address)
		defer closeClient()
		metadata, err := client.Metadata(ctx, &kafka.MetadataRequest{})
		if err == nil && slices.ContainsFunc(metadata.Brokers, func(b kafka.Broker) bool { return b.ID == id }) {
			err = fmt.Errorf("it still lists broker %d", id)
		}
		return err
	})
}

// Resume undoes [KafkaCluster.Hang]. It returns once the broker is in sync, so that another may be killed.
func (c *KafkaCluster) Resume(ctx context.Context, id int) error {
	if err := c.brokers[id].process.Signal(syscall.SIGCONT); err != nil {
		return err
	}
	// A peer is asked first, since the broker wakes believing that nothing has changed.
	for _, b := range []*broker{c.peerOf(id), c.brokers[id]} {
		if err := b.process.WaitUntil(ctx, func(ctx context.Context) error { return b.inSync(ctx, len(c.brokers)) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *KafkaCluster) peerOf(id int) *broker { return c.brokers[(id+1)%len(c.brokers)] }
