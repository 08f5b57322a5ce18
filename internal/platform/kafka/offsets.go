package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
)

// Layout gives the partition count of some topics.
type Layout map[string]int

// Offsets holds an offset for each partition of some topics.
type Offsets map[string][]int64

// Sum adds up a topic's offsets.
func (o Offsets) Sum(topic string) int64 {
	var total int64
	for _, offset := range o[topic] {
		total += offset
	}
	return total
}

// Ends returns where each partition's committed records end.
func (c *Client) Ends(ctx context.Context, layout Layout) (Offsets, error) {
	var places []place
	offsets := Offsets{}
	for topic, partitions := range layout {
		offsets[topic] = make([]int64, partitions)
		for partition := range partitions {
			places = append(places, place{topic, partition})
		}
	}
	ends, err := c.endsOf(ctx, places)
	if err != nil {
		return nil, err
	}
	for at, end := range ends {
		offsets[at.topic][at.partition] = end
	}
	return offsets, nil
}

// End is Ends for one partition.
func (c *Client) End(ctx context.Context, topic string, partition int) (int64, error) {
	ends, err := c.endsOf(ctx, []place{{topic, partition}})
	return ends[place{topic, partition}], err
}

// OffsetSince returns an offset before which no record has this Time or a later one.
func (c *Client) OffsetSince(ctx context.Context, topic string, partition int, since time.Time) (int64, error) {
	// The end comes first, since such a record may be written between the two requests.
	end, err := c.End(ctx, topic, partition)
	if err != nil {
		return 0, err
	}
	at := place{topic, partition}
	found, err := c.offsetsOf(ctx, []place{at}, max(since.UnixMilli(), 0))
	if found[at] < 0 {
		return end, err
	}
	return found[at], err
}

func (c *Client) endsOf(ctx context.Context, places []place) (map[place]int64, error) {
	return c.offsetsOf(ctx, places, kafkago.LastOffset)
}

func (c *Client) offsetsOf(ctx context.Context, places []place, which int64) (found map[place]int64, err error) {
	if len(places) == 0 {
		return map[place]int64{}, nil
	}
	err = c.do(ctx, "read offsets from Kafka", func(ctx context.Context) error {
		found, err = c.listOffsets(ctx, places, which)
		return err
	})
	return found, err
}

func (c *Client) listOffsets(ctx context.Context, places []place, which int64) (map[place]int64, error) {
	requests, err := c.offsetRequests(ctx, places, which)
	if err != nil {
		return nil, err
	}
	found := make(map[place]int64, len(places))
	for _, request := range requests {
		response, err := send[*listoffsets.Response](ctx, c, request)
		if err != nil {
			return nil, err
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				if err := codeError(partition.ErrorCode); err != nil {
					return nil, fmt.Errorf("topic %s: %w", topic.Topic, err)
				}
				found[place{topic.Topic, int(partition.Partition)}] = partition.Offset
			}
		}
	}
	for _, at := range places {
		if _, ok := found[at]; !ok {
			return nil, fmt.Errorf("topic %s has no partition %d with a leader", at.topic, at.partition)
		}
	}
	return found, nil
}

// leaderOffsets is a request for partitions that share a leader. kafka-go's own
// type splits itself into one request, and so one connection, per partition.
type leaderOffsets listoffsets.Request

func (*leaderOffsets) ApiKey() protocol.ApiKey { return protocol.ListOffsets } //nolint:revive // kafka-go's spelling

func (r *leaderOffsets) Broker(cluster protocol.Cluster) (protocol.Broker, error) {
	return (*listoffsets.Request)(r).Broker(cluster)
}

func (c *Client) offsetRequests(ctx context.Context, places []place, which int64) (map[int]*leaderOffsets, error) {
	wanted := map[place]bool{}
	topics := map[string]bool{}
	for _, at := range places {
		wanted[at], topics[at.topic] = true, true
	}
	cached, err := c.kafka.Metadata(ctx, &kafkago.MetadataRequest{Topics: slices.Collect(maps.Keys(topics))})
	if err != nil {
		return nil, err
	}
	requests := map[int]*leaderOffsets{}
	for _, topic := range cached.Topics {
		for _, partition := range topic.Partitions {
			if !wanted[place{topic.Name, partition.ID}] || partition.Leader.Host == "" {
				continue
			}
			request := requests[partition.Leader.ID]
			if request == nil {
				request = &leaderOffsets{ReplicaID: -1, IsolationLevel: int8(kafkago.ReadCommitted)}
				requests[partition.Leader.ID] = request
			}
			if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != topic.Name {
				request.Topics = append(request.Topics, listoffsets.RequestTopic{Topic: topic.Name})
			}
			last := &request.Topics[len(request.Topics)-1]
			last.Partitions = append(last.Partitions, listoffsets.RequestPartition{
				Partition:          int32(partition.ID),
				CurrentLeaderEpoch: -1, Timestamp: which,
			})
		}
	}
	return requests, nil
}

// Commit is a group's position in one partition, zero if it has none.
type Commit struct {
	Offset   int64
	Metadata string // see Task.CommitMetadata
}

// Positions is Committed for the offsets of one topic.
func (c *Client) Positions(ctx context.Context, group, topic string, partitions int) ([]int64, error) {
	commits, err := c.Committed(ctx, group, Layout{topic: partitions})
	positions := make([]int64, partitions)
	for partition, commit := range commits[topic] {
		positions[partition] = commit.Offset
	}
	return positions, err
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
