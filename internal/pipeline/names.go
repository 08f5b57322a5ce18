package pipeline

import "strconv"

// Role is what a topic is for, and the {name} in its template.
type Role string

// The topics that all epochs share.
const (
	Settings    Role = "settings"
	Sources     Role = "sources"
	Manifest    Role = "manifest"
	Metadata    Role = "metadata"
	Inbox       Role = "inbox"
	Documents   Role = "documents"
	DeadLetters Role = "dead-letters"
)

// The topics that each epoch has its own of.
const (
	TermCounts  Role = "term-counts"
	Frequencies Role = "document-frequencies"
	Scores      Role = "scores"
)

// Topic is one of the pipeline's topics.
type Topic struct {
	Name string
	Role Role
}

// Names turns roles into the names of topics and groups.
type Names struct{ options Options }

// Prefix returns the pipeline's name.
func (n Names) Prefix() string { return n.options.Prefix }

// Topic names a shared topic.
func (n Names) Topic(role Role) string {
	return n.options.expand(n.options.TopicTemplate, string(role))
}

// Group names a group that all epochs share.
func (n Names) Group(name string) string { return n.options.expand(n.options.GroupTemplate, name) }

// EpochTopic names one of an epoch's topics.
func (n Names) EpochTopic(epoch int, role Role) string {
	return n.Topic(role + Role(epochSuffix(epoch)))
}

// EpochGroup names one of an epoch's groups.
func (n Names) EpochGroup(epoch int, name string) string { return n.Group(name + epochSuffix(epoch)) }

func epochSuffix(epoch int) string {
	if epoch == 1 {
		return ""
	}
	return "-" + strconv.Itoa(epoch)
}

// SharedTopics lists the topics that all epochs share.
func (n Names) SharedTopics() []Topic {
	var topics []Topic
	for _, role := range []Role{Settings, Sources, Manifest, Metadata, Inbox, Documents, DeadLetters} {
		topics = append(topics, Topic{n.Topic(role), role})
	}
	return topics
}

// EpochTopics lists an epoch's own topics.
func (n Names) EpochTopics(epoch int) []Topic {
	var topics []Topic
	for _, role := range []Role{TermCounts, Frequencies, Scores} {
		topics = append(topics, Topic{n.EpochTopic(epoch, role), role})
	}
	return topics
}

// TopicNames returns just the names.
func TopicNames(topics []Topic) []string {
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = topic.Name
	}
	return names
}
