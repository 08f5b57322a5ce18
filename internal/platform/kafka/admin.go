package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/segmentio/kafka-go/protocol/describegroups"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/platform/retry"
)

// TopicSpec describes a topic to create.
type TopicSpec struct {
	Name        string
	Partitions  int
	Replication int
	Config      map[string]string
	// Optional names those of the settings that are left out where the broker
	// refuses them, each with the warning to log then.
	Optional map[string]string
}

// withoutOptional returns the topic as it is created where its optional settings are refused.
func (s TopicSpec) withoutOptional() TopicSpec {
	s.Config = maps.Clone(s.Config)
	maps.DeleteFunc(s.Config, func(name, _ string) bool { return s.Optional[name] != "" })
	return s
}

// CreateTopics creates the topics. One that exists already is left as it is.
func (c *Client) CreateTopics(ctx context.Context, specs []TopicSpec) error {
	if err := c.create(ctx, specs, false); !refusesSettings(err) {
		return err
	}
	plainer := make([]TopicSpec, len(specs))
	for i, spec := range specs {
		plainer[i] = spec.withoutOptional()
	}
	if err := c.create(ctx, plainer, false); err != nil {
		return err
	}
	for _, spec := range specs {
		c.warnRefused(spec)
	}
	return nil
}

// RefusesOptional reports whether the broker would create a topic like this one
// only without its optional settings. It creates nothing, and is false for a
// user who may not create topics.
func (c *Client) RefusesOptional(ctx context.Context, spec TopicSpec) (bool, error) {
	known := true
	for name := range spec.Optional {
		_, refused := c.refused.Load(name)
		known = known && refused
	}
	if known {
		return len(spec.Optional) > 0, nil
	}
	spec.Name += "-probe" // a topic that exists is refused before its settings are looked at
	err := c.create(ctx, []TopicSpec{spec}, true)
	if refusesSettings(err) {
		err = c.create(ctx, []TopicSpec{spec.withoutOptional()}, true)
		if err == nil {
			c.warnRefused(spec)
			return true, nil
		}
	}
	if code, ok := errors.AsType[kafkago.Error](err); ok && !code.Temporary() {
		return false, nil
	}
	return false, err
}

func refusesSettings(err error) bool {
	return errors.Is(err, kafkago.InvalidConfiguration) || errors.Is(err, kafkago.PolicyViolation)
}

// warnRefused warns once for each setting.
func (c *Client) warnRefused(spec TopicSpec) {
	for name, warning := range spec.Optional {
		if _, warned := c.refused.LoadOrStore(name, true); !warned {
			c.log.Warn(warning)
		}
	}
}

func (c *Client) create(ctx context.Context, specs []TopicSpec, validateOnly bool) error {
	request := &kafkago.CreateTopicsRequest{ValidateOnly: validateOnly}
	for _, spec := range specs {
		topic := kafkago.TopicConfig{Topic: spec.Name, NumPartitions: spec.Partitions, ReplicationFactor: spec.Replication}
		for name, value := range spec.Config {
			topic.ConfigEntries = append(topic.ConfigEntries, kafkago.ConfigEntry{ConfigName: name, ConfigValue: value})
		}
		request.Topics = append(request.Topics, topic)
	}
	return call(ctx, c, "create topics", c.kafka.CreateTopics, request, func(response *kafkago.CreateTopicsResponse) error {
		return firstRefusal(response.Errors, kafkago.TopicAlreadyExists,
			"cannot create topic %s; have an administrator create it (`termflow doctor` lists the settings): %w")
	})
}

// DeleteTopics deletes those of the topics that exist.
func (c *Client) DeleteTopics(ctx context.Context, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	request := &kafkago.DeleteTopicsRequest{Topics: topics}
	return call(ctx, c, "delete topics", c.kafka.DeleteTopics, request, func(response *kafkago.DeleteTopicsResponse) error {
		return firstRefusal(response.Errors, kafkago.UnknownTopicOrPartition, "cannot delete topic %s: %w")
	})
}

// ErrGroupInUse means that a group cannot be deleted while it has members.
var ErrGroupInUse error = kafkago.NonEmptyGroup

// DeleteGroup deletes a group and its offsets, if it exists.
func (c *Client) DeleteGroup(ctx context.Context, group string) error {
	request := &kafkago.DeleteGroupsRequest{GroupIDs: []string{group}}
	return call(ctx, c, "delete groups", c.kafka.DeleteGroups, request, func(response *kafkago.DeleteGroupsResponse) error {
		return firstRefusal(response.Errors, kafkago.GroupIdNotFound, "cannot delete group %s: %w")
	})
}

// firstRefusal picks a failure from an admin response, ignoring the one that
// means the work is done already.
func firstRefusal(results map[string]error, harmless kafkago.Error, format string) error {
	for name, err := range results {
		if err == nil || errors.Is(err, harmless) {
			continue
		}
		failure := fmt.Errorf(format, name, err)
		if code, ok := errors.AsType[kafkago.Error](err); ok && !code.Temporary() {
			return retry.Permanent(failure)
		}
		return failure
	}
	return nil
}

// TopicConfigs returns each topic's settings. A topic whose settings this user
// may not see is left out.
func (c *Client) TopicConfigs(ctx context.Context, topics []string) (map[string]map[string]string, error) {
	request := &kafkago.DescribeConfigsRequest{}
	for _, topic := range topics {
		request.Resources = append(request.Resources,
			kafkago.DescribeConfigRequestResource{ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic})
	}
	configs := map[string]map[string]string{}
	err := call(ctx, c, "read topic settings", c.kafka.DescribeConfigs, request, func(response *kafkago.DescribeConfigsResponse) error {
		for _, resource := range response.Resources {
			if errors.Is(resource.Error, kafkago.TopicAuthorizationFailed) {
				continue
			}
			if resource.Error != nil {
				return fmt.Errorf("topic %s: %w", resource.ResourceName, resource.Error)
			}
			values := map[string]string{}
			for _, entry := range resource.ConfigEntries {
				values[entry.ConfigName] = entry.ConfigValue
			}
			configs[resource.ResourceName] = values
		}
		return nil
	})
	return configs, err
}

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
