package topology

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	day = 24 * time.Hour
	// Tombstones must outlast any absence of a consumer or cache, which would
	// otherwise keep a deleted document. Confluent Cloud refuses over 701 days.
	tombstoneRetention      = 700 * day
	leastTombstoneRetention = 365 * day
	defaultMaxMessageBytes  = 1_048_588
)

const (
	timestampSetting = "message.timestamp.type"
	tombstoneSetting = "delete.retention.ms"
	tombstoneWarning = "the broker refuses " + tombstoneSetting + ", so it keeps deletions only as long as it chooses (Kafka's default is a day); " +
		"before starting a service or `termflow run` that was stopped for longer, delete the cache folder in its --data, " +
		"and afterwards run `termflow verify --repair`, or deleted documents may stay"
)

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// Spec returns the settings to create the topic with, for a cluster of this size.
func (t *Topology) Spec(topic Topic, partitions, brokers int) kafka.TopicSpec {
	spec := kafka.TopicSpec{
		Name: topic.Name, Partitions: partitions, Replication: cmp.Or(t.options.Replication, min(brokers, 3)),
		Config: map[string]string{"cleanup.policy": "delete", "max.message.bytes": strconv.Itoa(defaultMaxMessageBytes)},
	}
	if spec.Replication >= 3 {
		spec.Config["min.insync.replicas"] = "2"
	}
	if topic.Compacted() {
		spec.Config["cleanup.policy"] = "compact"
	}
	if topic.Compacted() && !topic.Role.UnreadTombstones {
		spec.Config[tombstoneSetting] = millis(tombstoneRetention)
		spec.Optional = map[string]string{tombstoneSetting: tombstoneWarning}
	}
	if topic.Role.Single {
		spec.Partitions = 1
	}
	if topic.Role.Retention > 0 {
		spec.Config["retention.ms"] = millis(topic.Role.Retention)
	}
	if topic.Role.EventTime {
		spec.Config[timestampSetting] = "CreateTime"
	}
	return spec
}

// CheckLayout refuses a topic that is missing, recreated or repartitioned.
func (t Topic) CheckLayout(definition *pb.Definition, cluster kafka.Cluster) error {
	fix := "run `termflow reset` and load again"
	switch {
	case definition.GetId() == "":
		fix = "delete the topic and let termflow create it"
	case t.Role.PerEpoch:
		fix = "run `termflow rebuild`"
	}
	found, exists := cluster.Topics[t.Name]
	storedID := definition.GetTopicIds()[t.Name]
	switch {
	case !exists:
		return fmt.Errorf("topic %s was deleted; %s", t.Name, fix)
	case t.Role.Foreign:
		return nil // it is the user's, and its records are copied with their origin
	case storedID != "" && found.ID != storedID:
		return fmt.Errorf("topic %s was recreated, so its offsets no longer match the state built from it; %s", t.Name, fix)
	case t.Partitioned() && found.Partitions != int(definition.GetPartitions()):
		return fmt.Errorf("topic %s has %d partitions but the pipeline has %d, so documents would be counted in the wrong place; %s",
			t.Name, found.Partitions, definition.GetPartitions(), fix)
	}
	return nil
}

// ErrShortTombstones marks a fault that some brokers do not let anyone mend.
var ErrShortTombstones = errors.New("a service that was away could miss deletions")

// CheckConfig refuses a topic that is set to forget what the pipeline relies on.
func (t Topic) CheckConfig(config map[string]string) error {
	below := func(name string, least int64) bool {
		value, err := strconv.ParseInt(config[name], 10, 64)
		return err == nil && value >= 0 && value < least // a negative one is no limit
	}
	wrong := func(name string, harm error, want string) error {
		return fmt.Errorf("topic %s has %s=%s, so %w; set it to %s", t.Name, name, config[name], harm, want)
	}
	needsTombstones := t.Compacted() && t.Partitioned() && !t.Role.UnreadTombstones && !t.Role.Exported
	switch policy := config["cleanup.policy"]; {
	case t.Compacted() && policy != "compact":
		return wrong("cleanup.policy", errors.New("live records would expire"), "compact")
	case !t.Compacted() && policy != "delete":
		return wrong("cleanup.policy", errors.New("records would be compacted away unread"), "delete")
	case below("max.message.bytes", defaultMaxMessageBytes):
		return wrong("max.message.bytes", errors.New("full batches would be refused"), strconv.Itoa(defaultMaxMessageBytes))
	case t.Role.EventTime && config[timestampSetting] == "LogAppendTime":
		return wrong(timestampSetting, errors.New("events would lose their times"), "CreateTime")
	case needsTombstones && below(tombstoneSetting, leastTombstoneRetention.Milliseconds()):
		return wrong(tombstoneSetting, ErrShortTombstones, millis(tombstoneRetention))
	}
	return nil
}
