// Package topology says which topics and consumer groups a pipeline has, what
// they are called, and how the topics must be set up. It does no I/O.
package topology

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/platform/kafka"
)

// Topology is the stages that a process knows of, and the names of their topics and groups.
type Topology struct {
	options          Options
	stages, optional []Stage
}

// New returns the chain's topology.
func New(options Options) *Topology {
	return &Topology{options: options, stages: []Stage{MetadataRouter, Loader, Tokenizer, TFIDF}}
}

// Declare adds a stage, unless it is known. It must come before any concurrent
// use. Indexers are left out, since a corpus has only those that it is asked about.
func (t *Topology) Declare(stage Stage) {
	list := &t.stages
	if stage.Optional {
		list = &t.optional
	}
	known := slices.ContainsFunc(*list, func(other Stage) bool { return other.Name == stage.Name })
	if !known && !slices.Contains(Indexers, Indexer(stage.Group)) {
		*list = append(*list, stage)
	}
}

// Optional lists the optional stages, whether or not they are enabled. No other list has them or their topics.
func (t *Topology) Optional() []Stage { return t.optional }

// OptionalStages is Optional with the names of groups and topics.
func (t *Topology) OptionalStages() (named []kafka.Stage) {
	for _, stage := range t.optional {
		named = append(named, t.Stage(stage))
	}
	return named
}

// OptionalTopics lists the topics of the optional stages.
func (t *Topology) OptionalTopics() []Topic { return t.TopicsOf(t.optional...) }

// TopicsOf lists the inputs and outputs of stages that all epochs share.
func (t *Topology) TopicsOf(stages ...Stage) (topics []Topic) {
	for _, stage := range stages {
		topics = append(topics, t.topics(firstEpoch, slices.Concat(stage.Inputs, stage.Outputs))...)
	}
	return topics
}

// Prefix returns the pipeline's name.
func (t *Topology) Prefix() string { return t.options.Prefix }

// Topic names a topic that all epochs share.
func (t *Topology) Topic(role Role) string { return t.EpochTopic(firstEpoch, role) }

// EpochTopic names a topic as an epoch sees it.
func (t *Topology) EpochTopic(epoch int, role Role) string {
	return t.options.expand(t.options.TopicTemplate, inEpoch(role.Name, role.PerEpoch, epoch))
}

// Stage names the group and the topics of a stage that all epochs share.
func (t *Topology) Stage(stage Stage) kafka.Stage { return t.EpochStage(firstEpoch, stage) }

// EpochStage names a stage's group and topics in an epoch.
func (t *Topology) EpochStage(epoch int, stage Stage) kafka.Stage {
	named := kafka.Stage{
		Name:      stage.Name,
		Group:     t.options.expand(t.options.GroupTemplate, inEpoch(cmp.Or(stage.Group, stage.Name), stage.PerEpoch, epoch)),
		Inputs:    TopicNames(t.topics(epoch, stage.Inputs)),
		Outputs:   TopicNames(t.topics(epoch, stage.Outputs)),
		Foreign:   slices.ContainsFunc(stage.Inputs, func(role Role) bool { return role.Foreign }),
		CommitTag: stage.commitTag,
	}
	if stage.external != "" {
		named.Inputs, named.Foreign = []string{stage.external}, true
	}
	return named
}

// RetriedGroup is where the first release kept which dead letters were dismissed.
func (t *Topology) RetriedGroup() string { return t.Stage(Stage{Name: DeadLetters.Name}).Group }

const firstEpoch = 1

func inEpoch(name string, perEpoch bool, epoch int) string {
	if !perEpoch || epoch == firstEpoch {
		return name
	}
	return name + "-" + strconv.Itoa(epoch)
}

// Declared lists the stages that each epoch has its own of, or else those that all share.
func (t *Topology) Declared(perEpoch bool) []Stage {
	return slices.DeleteFunc(slices.Clone(t.stages), func(stage Stage) bool { return stage.PerEpoch != perEpoch })
}

// SharedTopics lists the topics that all epochs share.
func (t *Topology) SharedTopics() []Topic { return t.topics(firstEpoch, t.roles(false)) }

// EpochTopics lists an epoch's own topics.
func (t *Topology) EpochTopics(epoch int) []Topic { return t.topics(epoch, t.roles(true)) }

// TopicsUpTo lists the shared topics, and those of every epoch up to this one, live or not.
func (t *Topology) TopicsUpTo(lastEpoch uint32) []Topic {
	topics := t.SharedTopics()
	for epoch := range int(lastEpoch) {
		topics = append(topics, t.EpochTopics(epoch+1)...)
	}
	return topics
}

// ExportTopics lists the topics that can be exported, whether or not they are.
func (t *Topology) ExportTopics() []Topic { return t.topics(firstEpoch, Exports) }

func (t *Topology) roles(perEpoch bool) []Role {
	roles := []Role{Settings, DeadLetters}
	for _, stage := range t.stages {
		for _, role := range slices.Concat(stage.Inputs, stage.Outputs) {
			if !slices.Contains(roles, role) {
				roles = append(roles, role)
			}
		}
	}
	return slices.DeleteFunc(roles, func(role Role) bool { return role.PerEpoch != perEpoch })
}

func (t *Topology) topics(epoch int, roles []Role) []Topic {
	var topics []Topic
	for _, role := range roles {
		topics = append(topics, Topic{t.EpochTopic(epoch, role), role})
	}
	return topics
}

// Options names a pipeline and says how to lay out its topics.
type Options struct {
	Prefix        string `flag:"prefix" default:"termflow" help:"Name of the pipeline, which starts the names of its topics, groups and indices."`
	TopicTemplate string `flag:"topic-template" default:"{prefix}.{name}" help:"How topics are named."`
	GroupTemplate string `flag:"group-template" default:"{prefix}.{name}" help:"How consumer groups are named."`
	Partitions    int    `flag:"partitions" min:"0" max:"4096" help:"Partitions of every topic, which caps each service's instances. Fixed once the topics exist. 0 takes theirs, or else 8 (4 when embedded)."`
	Replication   int    `flag:"replication" min:"0" help:"Replicas of new topics. 0 takes 3, with two in sync, or as many as there are brokers if fewer."`
}

var (
	prefixPattern    = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,99}$`)
	topicNamePattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,200}$`)
)

// Validate reports a name that Kafka or Elasticsearch would refuse.
func (o *Options) Validate() error {
	if !prefixPattern.MatchString(o.Prefix) {
		return fmt.Errorf("--prefix %q cannot name topics and indices; use lower-case letters, digits, '.', '_' and '-'", o.Prefix)
	}
	for flag, template := range map[string]string{"--topic-template": o.TopicTemplate, "--group-template": o.GroupTemplate} {
		if !strings.Contains(template, "{name}") || !topicNamePattern.MatchString(o.expand(template, "name")) {
			return fmt.Errorf("%s %q must hold {name}, may hold {prefix}, and otherwise only letters, digits, '.', '_' and '-'", flag, template)
		}
	}
	return nil
}

func (o *Options) expand(template, name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(template, "{prefix}", o.Prefix), "{name}", name)
}
