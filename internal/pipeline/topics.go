package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	deadLetterRetention     = 90 * day
	defaultMaxMessageBytes  = 1_048_588
)

const (
	tombstoneSetting = "delete.retention.ms"
	tombstoneWarning = "the broker refuses " + tombstoneSetting + ", so it keeps deletions only as long as it chooses (Kafka's default is a day); " +
		"before starting a service or `termflow run` that was stopped for longer, delete the cache folder in its --data, " +
		"and afterwards run `termflow verify --repair`, or deleted documents may stay"
)

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// Compacted reports whether the topic holds state rather than events.
func (t Topic) Compacted() bool {
	return !slices.Contains([]Role{Sources, DeadLetters, TermScores}, t.Role)
}

// partitioned reports whether the topic must have the pipeline's partition count.
func (t Topic) partitioned() bool { return t.Role != Settings && t.Role != Metadata }

// Spec returns the settings to create the topic with, for a cluster of this size.
func (p *Pipeline) Spec(topic Topic, partitions, brokers int) kafka.TopicSpec {
	spec := kafka.TopicSpec{
		Name: topic.Name, Partitions: partitions, Replication: cmp.Or(p.options.Replication, min(brokers, 3)),
		Config: map[string]string{"cleanup.policy": "delete", "max.message.bytes": strconv.Itoa(defaultMaxMessageBytes)},
	}
	if spec.Replication >= 3 {
		spec.Config["min.insync.replicas"] = "2"
	}
	if topic.Compacted() {
		spec.Config["cleanup.policy"] = "compact"
	}
	// Each copy in the inbox has a key of its own, so its tombstones would pile up. Nobody reads them.
	if topic.Compacted() && topic.Role != Inbox {
		spec.Config[tombstoneSetting] = millis(tombstoneRetention)
		spec.Optional = map[string]string{tombstoneSetting: tombstoneWarning}
	}
	if topic.Role == Settings {
		spec.Partitions = 1
	}
	if topic.Role == DeadLetters {
		spec.Config["retention.ms"] = millis(deadLetterRetention)
	}
	return spec
}

// createTopics creates those that are missing, so that topics made by an
// administrator need no rights, and returns the ids of all.
func (p *Pipeline) createTopics(ctx context.Context, topics []Topic, partitions int) (map[string]string, error) {
	cluster, err := p.Kafka.Describe(ctx, TopicNames(topics)...)
	if err != nil {
		return nil, err
	}
	var missing []kafka.TopicSpec
	for _, topic := range topics {
		if _, exists := cluster.Topics[topic.Name]; !exists {
			missing = append(missing, p.Spec(topic, partitions, cluster.Brokers))
		}
	}
	if len(missing) > 0 {
		if err := p.Kafka.CreateTopics(ctx, missing); err != nil {
			return nil, err
		}
	}
	if cluster, err = p.awaitTopics(ctx, topics); err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for name, topic := range cluster.Topics {
		ids[name] = topic.ID
	}
	// Nothing is stored until the topics are right, so a wrong one can be made anew.
	draft := &pb.Definition{Partitions: uint32(partitions), TopicIds: ids}
	return ids, p.checkTopics(ctx, draft, topics, cluster)
}

// awaitTopics describes the topics, giving news of their creation a moment to
// reach the broker that answers.
func (p *Pipeline) awaitTopics(ctx context.Context, topics []Topic) (kafka.Cluster, error) {
	const patience, pause = 2 * time.Second, 100 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		cluster, err := p.Kafka.Describe(ctx, TopicNames(topics)...)
		if err != nil || len(cluster.Topics) == len(topics) || time.Now().After(deadline) {
			return cluster, err
		}
	}
}

// Topics lists the shared topics, those of the live epochs, and those being exported.
func (p *Pipeline) Topics() []Topic {
	return append(p.topicsOf(p.Definition()), p.exported(p.Definition().GetExport())...)
}

func (p *Pipeline) topicsOf(definition *pb.Definition) []Topic {
	topics := p.SharedTopics()
	for _, epoch := range definition.GetEpochs() {
		topics = append(topics, p.EpochTopics(int(epoch.GetNumber()))...)
	}
	return topics
}

// Check refuses topics that would skew the results: missing, recreated,
// repartitioned, or set to forget what the pipeline relies on.
func (p *Pipeline) Check(ctx context.Context) error { return p.checkFrom(ctx, 0) }

// checkFrom leaves out the topics of the epochs before this one.
func (p *Pipeline) checkFrom(ctx context.Context, epoch int) error {
	for {
		definition := p.Definition()
		topics := p.topicsOf(definition)
		if live := definition.GetEpochs(); len(live) > 0 && int(live[0].GetNumber()) < epoch {
			replaced := p.EpochTopics(int(live[0].GetNumber()))
			topics = slices.DeleteFunc(topics, func(topic Topic) bool { return slices.Contains(replaced, topic) })
		}
		cluster, err := p.awaitTopics(ctx, topics)
		if err != nil {
			return err
		}
		problem := p.checkTopics(ctx, definition, topics, cluster)
		if problem == nil || cluster.Topics[p.Topic(Settings)].ID != definition.GetTopicIds()[p.Topic(Settings)] {
			return problem
		}
		// A rebuild may have dropped the epoch since the definition was read.
		if err := p.Refresh(ctx); err != nil || p.Definition() == definition {
			return problem
		}
	}
}

func (p *Pipeline) checkTopics(ctx context.Context, definition *pb.Definition, topics []Topic, cluster kafka.Cluster) error {
	for _, topic := range topics {
		if err := checkLayout(definition, topic, cluster); err != nil {
			return err
		}
	}
	configs, err := p.Kafka.TopicConfigs(ctx, TopicNames(topics))
	if err != nil {
		return err
	}
	var problems []error
	for _, topic := range topics {
		if config, visible := configs[topic.Name]; visible {
			problems = append(problems, p.checkConfig(ctx, topic, config, cluster))
		}
	}
	return errors.Join(problems...)
}

func checkLayout(definition *pb.Definition, topic Topic, cluster kafka.Cluster) error {
	fix := "run `termflow reset` and load again"
	switch {
	case definition.GetId() == "":
		fix = "delete the topic and let termflow create it"
	case slices.Contains([]Role{TermCounts, Frequencies, Scores}, topic.Role):
		fix = "run `termflow rebuild`"
	}
	found, exists := cluster.Topics[topic.Name]
	storedID := definition.GetTopicIds()[topic.Name]
	switch {
	case !exists:
		return fmt.Errorf("topic %s was deleted; %s", topic.Name, fix)
	case topic.Role == Metadata:
		return nil // it is the user's, and its records are copied with their origin
	case storedID != "" && found.ID != storedID:
		return fmt.Errorf("topic %s was recreated, so its offsets no longer match the state built from it; %s", topic.Name, fix)
	case topic.partitioned() && found.Partitions != int(definition.GetPartitions()):
		return fmt.Errorf("topic %s has %d partitions but the pipeline has %d, so documents would be counted in the wrong place; %s",
			topic.Name, found.Partitions, definition.GetPartitions(), fix)
	}
	return nil
}

func (p *Pipeline) checkConfig(ctx context.Context, topic Topic, config map[string]string, cluster kafka.Cluster) error {
	below := func(name string, least int64) bool {
		value, err := strconv.ParseInt(config[name], 10, 64)
		return err == nil && value >= 0 && value < least // a negative one is no limit
	}
	wrong := func(name, harm, want string) error {
		return fmt.Errorf("topic %s has %s=%s, so %s; set it to %s", topic.Name, name, config[name], harm, want)
	}
	switch policy := config["cleanup.policy"]; {
	case topic.Compacted() && policy != "compact":
		return wrong("cleanup.policy", "live records would expire", "compact")
	case !topic.Compacted() && policy != "delete":
		return wrong("cleanup.policy", "records would be compacted away unread", "delete")
	case below("max.message.bytes", defaultMaxMessageBytes):
		return wrong("max.message.bytes", "full batches would be refused", strconv.Itoa(defaultMaxMessageBytes))
	case topic.Compacted() && topic.partitioned() && topic.Role != Inbox && !topic.Exported() &&
		below(tombstoneSetting, leastTombstoneRetention.Milliseconds()):
		// It is a mistake only where someone could mend it.
		if refused, err := p.Kafka.RefusesOptional(ctx, p.Spec(topic, 1, cluster.Brokers)); refused || err != nil {
			return err
		}
		return wrong(tombstoneSetting, "a service that was away could miss deletions", millis(tombstoneRetention))
	}
	return nil
}
