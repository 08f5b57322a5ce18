package topology

import "time"

// Role is what a topic is for. All else about the topic follows from it.
type Role struct {
	// Name is the {name} in the topic's template.
	Name string
	// PerEpoch means that each epoch has a topic of its own, which a rebuild replaces.
	PerEpoch bool
	// Events means that old records expire. Other topics hold state, and are compacted.
	Events bool
	// Retention is how long events are kept; 0 leaves that to the broker.
	Retention time.Duration
	// EventTime means that a record's timestamp is its event's, which the broker must not replace with its own.
	EventTime bool
	// Exported means that the topic is for other consumers, and so outside the codec.
	Exported bool
	// Foreign means that users write the topic, and may recreate or repartition it.
	Foreign bool
	// Single means one partition, whatever the pipeline's count.
	Single bool
	// UnreadTombstones means that no consumer needs to see a deletion.
	UnreadTombstones bool
}

// The topics of the chain. docs/architecture.md says what each holds.
var (
	Settings = Role{Name: "settings", Single: true}
	Sources  = Role{Name: "sources", Events: true}
	Manifest = Role{Name: "manifest"}
	Metadata = Role{Name: "metadata", Foreign: true}
	// Each copy in the inbox has a key of its own, so its tombstones would pile up.
	Inbox       = Role{Name: "inbox", UnreadTombstones: true}
	Documents   = Role{Name: "documents"}
	DeadLetters = Role{Name: "dead-letters", Events: true, Retention: 90 * day}

	TermCounts  = Role{Name: "term-counts", PerEpoch: true}
	Frequencies = Role{Name: "document-frequencies", PerEpoch: true}
	Scores      = Role{Name: "scores", PerEpoch: true}

	TermScores = Role{Name: "term-scores", Exported: true, Events: true}
	TopTerms   = Role{Name: "top-terms", Exported: true}
	// DocumentKeywords is what `--export documents` writes.
	DocumentKeywords = Role{Name: "document-keywords", Exported: true}
)

// Exports lists the topics that can be exported. They keep their names through rebuilds.
var Exports = []Role{TermScores, TopTerms, DocumentKeywords}

// ExportRole returns the exported topic of this name, or the zero Role.
func ExportRole(name string) Role {
	for _, role := range Exports {
		if role.Name == name {
			return role
		}
	}
	return Role{}
}

func (r Role) String() string { return r.Name }

// Topic is one of the pipeline's topics.
type Topic struct {
	Name string
	Role Role
}

// Compacted reports whether the topic holds state rather than events.
func (t Topic) Compacted() bool { return !t.Role.Events }

// Partitioned reports whether the topic must have the pipeline's partition count.
func (t Topic) Partitioned() bool { return !t.Role.Single && !t.Role.Foreign }

// TopicNames returns just the names.
func TopicNames(topics []Topic) []string {
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = topic.Name
	}
	return names
}
