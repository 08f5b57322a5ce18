package largemsg

import (
	"context"
	"strings"
	"sync"
)

const maxTopicLength = 249

// Header is a Kafka record header.
type Header struct {
	Key   string
	Value []byte
}

// Record is the part of a Kafka record that the format touches. A nil key or
// value is Kafka's null and stays nil; an empty one stays empty.
type Record struct {
	Topic   string
	Key     []byte
	Value   []byte
	Headers []Header
}

// Codec encodes and decodes records. It is safe for concurrent use and never
// modifies its input, though results may share memory with it.
type Codec struct {
	cfg     Config
	allowed []Location // the base path first, if there is one

	// These hold megabytes of tables each, so they are reused.
	compressors, zstdDecoders sync.Pool
}

// New checks the settings and returns a codec. It does not contact the store.
func New(cfg Config) (*Codec, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	c := &Codec{cfg: cfg.withDefaults()}
	paths := cfg.AllowedPaths
	if cfg.BasePath != "" {
		paths = append([]string{cfg.BasePath}, paths...)
	}
	for _, path := range paths {
		prefix, err := parseBasePath(path, cfg.Store.Scheme())
		if err != nil {
			return nil, err
		}
		c.allowed = append(c.allowed, prefix)
	}
	return c, nil
}

// TopicPrefix returns the prefix of all objects this codec writes for a topic.
func (c *Codec) TopicPrefix(topic string) (Location, error) {
	if c.cfg.BasePath == "" {
		return Location{}, errorf(ErrConfig, "topic %q has no place for large payloads; set a base path", topic)
	}
	if topic == "" || len(topic) > maxTopicLength || isDotSegment(topic) || strings.ContainsFunc(topic, notInName) {
		return Location{}, errorf(ErrConfig, "%q is not a Kafka topic name", topic)
	}
	base := c.allowed[0]
	return Location{Bucket: base.Bucket, Key: base.Key + topic + "/"}, nil
}

// DeleteTopic removes all of a topic's objects under the base path, keys and
// values alike. Records that still name them can no longer be decoded.
func (c *Codec) DeleteTopic(ctx context.Context, topic string) error {
	prefix, err := c.TopicPrefix(topic)
	if err != nil {
		return err
	}
	if err := c.cfg.Store.DeletePrefix(ctx, prefix); err != nil {
		return storeError("delete", c.uri(prefix), err)
	}
	return nil
}
