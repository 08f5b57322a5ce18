// Package topology says which topics and consumer groups a pipeline has, what
// they are called, and how the topics must be set up. It does no I/O.
package topology

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/platform/kafka"
)

// Topology is the stages that a process knows of, and the names of their topics and groups.
type Topology struct {
	options Options
	stages  []Stage
}

// New returns the chain's topology.
func New(options Options) *Topology {
	return &Topology{options: options, stages: []Stage{MetadataRouter, Loader, Tokenizer, TFIDF}}
}

// Declare adds a stage, unless it is known. It must come before any concurrent
// use. Indexers are left out, since a corpus has only those that it is asked about.
func (t *Topology) Declare(stage Stage) {
	known := slices.ContainsFunc(t.stages, func(other Stage) bool { return other.Name == stage.Name })
	if !known && !slices.Contains(Indexers, Indexer(stage.Group)) {
		t.stages = append(t.stages, stage)
	}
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
