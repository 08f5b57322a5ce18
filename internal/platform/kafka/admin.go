package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"

	kafkago "github.com/segmentio/kafka-go"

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

// without returns the topic as it is created where its optional settings are refused.
func (s TopicSpec) without() TopicSpec {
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
		plainer[i] = spec.without()
	}
	if err := c.create(ctx, plainer, false); err != nil {
		return err
	}
	for _, spec := range specs {
		c.waive(spec)
	}
	return nil
}

// RefusesOptional reports whether the broker would create a topic like this one
// only without its optional settings. It creates nothing, and is false for a
// user who may not create topics.
func (c *Client) RefusesOptional(ctx context.Context, spec TopicSpec) (bool, error) {
	known := true
	for name := range spec.Optional {
		_, waived := c.waived.Load(name)
		known = known && waived
	}
	if known {
		return len(spec.Optional) > 0, nil
	}
	spec.Name += "-probe" // a topic that exists is refused before its settings are looked at
	err := c.create(ctx, []TopicSpec{spec}, true)
	if refusesSettings(err) {
		err = c.create(ctx, []TopicSpec{spec.without()}, true)
		if err == nil {
			c.waive(spec)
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

// waive warns once for each setting.
func (c *Client) waive(spec TopicSpec) {
	for name, warning := range spec.Optional {
		if _, warned := c.waived.LoadOrStore(name, true); !warned {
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
	client := c.kafka
	if validateOnly {
		client = &kafkago.Client{Addr: c.kafka.Addr, Transport: validator{c.transport}}
	}
	return c.do(ctx, "create topics", func(ctx context.Context) error {
		response, err := client.CreateTopics(ctx, request)
		if err != nil {
			return err
		}
		return firstRefusal(response.Errors, kafkago.TopicAlreadyExists,
			"cannot create topic %s; have an administrator create it (`termflow doctor` lists the settings): %w")
	})
}

// DeleteTopics deletes those of the topics that exist.
func (c *Client) DeleteTopics(ctx context.Context, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	return c.do(ctx, "delete topics", func(ctx context.Context) error {
		response, err := c.kafka.DeleteTopics(ctx, &kafkago.DeleteTopicsRequest{Topics: topics})
		if err != nil {
			return err
		}
		return firstRefusal(response.Errors, kafkago.UnknownTopicOrPartition, "cannot delete topic %s: %w")
	})
}

// ErrGroupInUse means that a group cannot be deleted while it has members.
var ErrGroupInUse error = kafkago.NonEmptyGroup

// DeleteGroup deletes a group and its offsets, if it exists.
func (c *Client) DeleteGroup(ctx context.Context, group string) error {
	return c.do(ctx, "delete groups", func(ctx context.Context) error {
		response, err := c.kafka.DeleteGroups(ctx, &kafkago.DeleteGroupsRequest{GroupIDs: []string{group}})
		if err != nil {
			return err
		}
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
	err := c.do(ctx, "read topic settings", func(ctx context.Context) error {
		response, err := c.kafka.DescribeConfigs(ctx, request)
		if err != nil {
			return err
		}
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
