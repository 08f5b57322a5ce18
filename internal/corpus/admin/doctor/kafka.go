package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/kafka"
)

func (d *doctor) checkKafka(ctx context.Context) {
	p := d.pipeline
	var brokers int
	reached := d.run(ctx, "kafka", func(ctx context.Context) (string, error) {
		cluster, err := p.Kafka.Describe(ctx)
		brokers = cluster.Brokers
		if d.options.Embedded() {
			return "embedded in " + d.options.Local.Data, err
		}
		if replication := d.options.Pipeline.Topology.Replication; err == nil && replication > brokers {
			return "", fmt.Errorf("--replication %d needs as many brokers, and there are %d; lower it", replication, brokers)
		}
		return display.Plural(brokers, "broker") + " at " + strings.Join(d.options.Kafka.Brokers, ","), err
	})
	if !reached && brokers == 0 {
		d.report("topics and groups", Skipped, "Kafka does not answer")
		return
	}
	ctx = d.withShortPatience(ctx)
	d.run(ctx, "pipeline", func(ctx context.Context) (string, error) {
		err := p.Open(ctx)
		if errors.Is(err, pipeline.ErrNoPipeline) {
			return p.Prefix() + " does not exist yet; the first service or `termflow run` creates it", p.Settings.CheckNoLeftovers(ctx)
		}
		return fmt.Sprintf("%s, with %s", p.Prefix(), display.Plural(p.Settings.Partitions(), "partition")), err
	})
	partitions, _ := p.PlannedPartitions(ctx) // the check of the documents topic reports the same error
	topics, epochs := p.Settings.TopicsWithRequested(), p.Settings.Epochs()
	noEpochYet := len(epochs) == 0
	if noEpochYet {
		topics, epochs = append(topics, p.EpochTopics(1)...), []settings.Epoch{{Number: 1}}
	}
	for _, topic := range topics {
		awaited := p.Settings.Definition() == nil || slices.Contains(p.OptionalTopics(), topic) || noEpochYet && slices.Contains(p.EpochTopics(1), topic)
		d.checkTopic(ctx, topic, p.Spec(topic, partitions, brokers), partitions, awaited)
	}
	if !noEpochYet && !d.options.Embedded() {
		next := topology.TopicNames(p.EpochTopics(int(p.Settings.Definition().GetLastEpoch()) + 1))
		d.report("next rebuild", Note, "creates %s, with the settings of the topics that they replace", strings.Join(next, ", "))
	}
	indexer, _ := d.corpus.Indexer(ctx) // the checks of the groups report the same error
	stages := p.Settings.SharedStages()
	for _, epoch := range epochs {
		stages = append(stages, p.Settings.EpochStages(epoch.Number, indexer)...)
	}
	for _, stage := range p.Settings.Requested() {
		stages = append(stages, p.Stage(stage))
	}
	for _, input := range p.Settings.Definition().GetInputs() {
		d.checkInput(ctx, input.GetTopic())
	}
	for _, stage := range append(stages, kafka.Stage{Group: p.RetriedGroup()}) {
		d.checkGroup(ctx, stage)
	}
}

// checkTopic takes a missing topic for no fault if termflow is yet to create it.
func (d *doctor) checkTopic(ctx context.Context, topic topology.Topic, spec kafka.TopicSpec, partitions int, awaited bool) {
	p, absent := d.pipeline, false
	settings := maps.Clone(spec.Config)
	settings["partitions"], settings["replication"] = strconv.Itoa(spec.Partitions), strconv.Itoa(spec.Replication)
	var pairs []string
	for _, name := range append([]string{"partitions", "replication"}, slices.Sorted(maps.Keys(spec.Config))...) {
		pairs = append(pairs, name+"="+settings[name])
	}
	listed := strings.Join(pairs, " ")
	d.run(ctx, "topic "+topic.Name, func(ctx context.Context) (string, error) {
		cluster, err := p.Kafka.Describe(ctx, topic.Name)
		if err != nil {
			return "", err
		}
		absent = len(cluster.Topics) == 0
		if absent && awaited {
			return "missing; termflow creates it, or an administrator does, with " + listed, nil
		}
		if err := p.Settings.CheckTopic(ctx, topic, partitions, cluster); err != nil {
			return "", err
		}
		rights, err := p.Kafka.TopicRights(ctx, topic.Name)
		if err == nil && (!rights.MayRead() || !rights.MayWrite()) {
			err = errors.New("this user may not both read and write it; grant Read and Write on it")
		}
		if err != nil {
			return "", err
		}
		configs, err := p.Kafka.TopicConfigs(ctx, []string{topic.Name})
		if _, visible := configs[topic.Name]; !visible {
			return "usable, but without DescribeConfigs its settings cannot be checked; it needs " + listed, err
		}
		return "usable; to create it again: " + listed, err
	})
	finding := &d.findings[len(d.findings)-1]
	finding.Settings = settings
	if absent && finding.Verdict == OK {
		finding.Verdict = Note
	}
}

func (d *doctor) checkInput(ctx context.Context, topic string) {
	d.run(ctx, "input "+topic, func(ctx context.Context) (string, error) {
		if _, err := d.pipeline.Kafka.Require(ctx, topic, "does not exist; create it, or correct --input-topic"); err != nil {
			return "", err
		}
		rights, err := d.pipeline.Kafka.TopicRights(ctx, topic)
		if err == nil && !rights.MayRead() {
			err = errors.New("this user may not read it; grant Read on it")
		}
		return "readable", err
	})
}

func (d *doctor) checkGroup(ctx context.Context, stage kafka.Stage) {
	d.run(ctx, "group "+stage.Group, func(ctx context.Context) (string, error) {
		group, err := d.pipeline.Kafka.DescribeGroup(ctx, stage.Group)
		if err == nil && !group.Rights.MayRead() {
			err = errors.New("this user may not join it; grant Read on the group")
		}
		if stage.Name == "" {
			return "usable", err
		}
		return "usable; " + display.Plural(group.Members, "instance") + " running", err
	})
}
