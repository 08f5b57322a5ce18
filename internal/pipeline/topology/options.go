package topology

import (
	"fmt"
	"regexp"
	"strings"
)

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
