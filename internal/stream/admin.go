package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/internal/retry"
)

// TopicSpec describes a topic to create.
type TopicSpec struct {
	Name        string
	Partitions  int
	Replication int
	Config      map[string]string
}

// CreateTopics creates the topics. One that exists already is left as it is.
func (c *Client) CreateTopics(ctx context.Context, specs []TopicSpec) error {
	request := &kafka.CreateTopicsRequest{}
	for _, spec := range specs {
		topic := kafka.TopicConfig{Topic: spec.Name, NumPartitions: spec.Partitions, ReplicationFactor: spec.Replication}
		for name, value := range spec.Config {
			topic.ConfigEntries = append(topic.ConfigEntries, kafka.ConfigEntry{ConfigName: name, ConfigValue: value})
		}
		request.Topics = append(request.Topics, topic)
	}
	return c.do(ctx, "create topics", func(ctx context.Context) error {
		response, err := c.kafka.CreateTopics(ctx, request)
		if err != nil {
			return err
		}
		return firstRefusal(response.Errors, kafka.TopicAlreadyExists,
			"cannot create topic %s; have an administrator create it (`termflow doctor` lists the settings): %w")
	})
}

// DeleteTopics deletes those of the topics that exist.
func (c *Client) DeleteTopics(ctx context.Context, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	return c.do(ctx, "delete topics", func(ctx context.Context) error {
		response, err := c.kafka.DeleteTopics(ctx, &kafka.DeleteTopicsRequest{Topics: topics})
		if err != nil {
			return err
		}
		return firstRefusal(response.Errors, kafka.UnknownTopicOrPartition, "cannot delete topic %s: %w")
	})
}

// ErrGroupInUse means that a group cannot be deleted while it has members.
var ErrGroupInUse error = kafka.NonEmptyGroup

// DeleteGroup deletes a group and its offsets, if it exists.
func (c *Client) DeleteGroup(ctx context.Context, group string) error {
	return c.do(ctx, "delete groups", func(ctx context.Context) error {
		response, err := c.kafka.DeleteGroups(ctx, &kafka.DeleteGroupsRequest{GroupIDs: []string{group}})
		if err != nil {
			return err
		}
		return firstRefusal(response.Errors, kafka.GroupIdNotFound, "cannot delete group %s: %w")
	})
}

// firstRefusal picks a failure from an admin response, ignoring the one that
// means the work is done already.
func firstRefusal(results map[string]error, harmless kafka.Error, format string) error {
	for name, err := range results {
		if err == nil || errors.Is(err, harmless) {
			continue
		}
		failure := fmt.Errorf(format, name, err)
		if code, ok := errors.AsType[kafka.Error](err); ok && !code.Temporary() {
			return retry.Permanent(failure)
		}
		return failure
	}
	return nil
}

// TopicConfigs returns each topic's settings. A topic whose settings this user
// may not see is left out.
func (c *Client) TopicConfigs(ctx context.Context, topics []string) (map[string]map[string]string, error) {
	request := &kafka.DescribeConfigsRequest{}
	for _, topic := range topics {
		request.Resources = append(request.Resources,
			kafka.DescribeConfigRequestResource{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic})
	}
	configs := map[string]map[string]string{}
	err := c.do(ctx, "read topic settings", func(ctx context.Context) error {
		response, err := c.kafka.DescribeConfigs(ctx, request)
		if err != nil {
			return err
		}
		for _, resource := range response.Resources {
			if errors.Is(resource.Error, kafka.TopicAuthorizationFailed) {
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
