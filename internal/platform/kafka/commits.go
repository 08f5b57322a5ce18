package kafka

import (
	"context"
	"errors"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/internal/platform/retry"
)

// Commit is a group's position in one partition, zero if it has none.
type Commit struct {
	Offset   int64
	Metadata string // see Task.CommitMetadata
}

// Committed returns a group's position in each partition of some topics.
func (c *Client) Committed(ctx context.Context, group string, layout Layout) (map[string][]Commit, error) {
	request := &kafkago.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{}}
	commits := map[string][]Commit{}
	for topic, partitions := range layout {
		request.Topics[topic] = indexes(partitions)
		commits[topic] = make([]Commit, partitions)
	}
	err := call(ctx, c, "read offsets from Kafka", c.kafka.OffsetFetch, request, func(response *kafkago.OffsetFetchResponse) error {
		switch {
		case errors.Is(response.Error, kafkago.GroupIdNotFound):
			return nil
		case response.Error != nil:
			return fmt.Errorf("group %s: %w", group, response.Error)
		}
		for topic, partitions := range response.Topics {
			for _, p := range partitions {
				if p.Error != nil {
					return fmt.Errorf("group %s, topic %s: %w", group, topic, p.Error)
				}
				commits[topic][p.Partition] = Commit{Offset: max(p.CommittedOffset, 0), Metadata: p.Metadata}
			}
		}
		return nil
	})
	return commits, err
}

// commit fails with errFenced if the group has moved on without the member.
func (c *Client) commit(ctx context.Context, request *kafkago.OffsetCommitRequest) error {
	return call(ctx, c, "commit offsets to Kafka", c.kafka.OffsetCommit, request, func(response *kafkago.OffsetCommitResponse) error {
		for topic, partitions := range response.Topics {
			for _, p := range partitions {
				if errors.Is(p.Error, kafkago.IllegalGeneration) || errors.Is(p.Error, kafkago.UnknownMemberId) ||
					errors.Is(p.Error, kafkago.RebalanceInProgress) || errors.Is(p.Error, kafkago.GroupIdNotFound) {
					return retry.Permanent(errFenced)
				}
				if p.Error != nil {
					return fmt.Errorf("group %s, topic %s: %w", request.GroupID, topic, p.Error)
				}
			}
		}
		return nil
	})
}
