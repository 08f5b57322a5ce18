package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/describegroups"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Rights is what the broker says this user may do with a topic or a group.
type Rights int32

// unknownRights is the answer of a broker that does not say.
const unknownRights = Rights(math.MinInt32)

// MayRead reports whether reading, or joining a group, is allowed as far as is known.
func (r Rights) MayRead() bool { return r.allow(kmsg.ACLOperationRead) }

// MayWrite reports whether writing is allowed as far as is known.
func (r Rights) MayWrite() bool { return r.allow(kmsg.ACLOperationWrite) }

// A described resource has at least the right to describe it, so none means no answer.
func (r Rights) allow(operation kmsg.ACLOperation) bool {
	return r == unknownRights || r == 0 || r&(1<<operation) != 0
}

// TopicRights asks about an existing topic, without reading or writing it.
func (c *Client) TopicRights(ctx context.Context, topic string) (Rights, error) {
	cluster, err := c.describe(ctx, kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}, IncludeTopicAuthorizedOperations: true})
	return cluster.Topics[topic].rights, err
}

// Groups names the consumer groups that this user may see.
func (c *Client) Groups(ctx context.Context) ([]string, error) {
	var names []string
	err := call(ctx, c, "list groups", c.kafka.ListGroups, &kafkago.ListGroupsRequest{}, func(response *kafkago.ListGroupsResponse) error {
		names = nil
		for _, group := range response.Groups {
			names = append(names, group.GroupID)
		}
		return response.Error
	})
	return names, err
}

// Group describes a consumer group.
type Group struct {
	Members int
	Rights  Rights
}

// DescribeGroup takes a group that does not exist for one without members.
func (c *Client) DescribeGroup(ctx context.Context, name string) (Group, error) {
	group := Group{Rights: unknownRights}
	err := c.do(ctx, "describe groups", func(ctx context.Context) error {
		response, err := send[*describegroups.Response](ctx, c, &describegroups.Request{Groups: []string{name}, IncludeAuthorizedOperations: true})
		if err != nil {
			return err
		}
		if len(response.Groups) != 1 {
			return fmt.Errorf("the broker's answer leaves out group %s", name)
		}
		found := response.Groups[0]
		if err := codeError(found.ErrorCode); err != nil && !errors.Is(err, kafkago.GroupIdNotFound) {
			return fmt.Errorf("group %s: %w", name, err)
		}
		group = Group{Members: len(found.Members), Rights: Rights(found.AuthorizedOperations)}
		return nil
	})
	return group, err
}
