package largemsg

import (
	"context"
	"errors"
	"fmt"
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

// The kinds of failure, for use with [errors.Is]. Only ErrUnavailable is worth
// retrying; the others will fail the same way again.
var (
	// ErrNotFound means that the record names an object the store does not hold.
	ErrNotFound = errors.New("object is missing")
	// ErrCorrupt means that a record or an object is not in the format, is cut
	// short or does not match its hash.
	ErrCorrupt = errors.New("corrupt large message")
	// ErrTooLarge means that a payload, object or record is past a limit in [Config].
	ErrTooLarge = errors.New("too large")
	// ErrNotAllowed means that a URI lies outside the allowed paths.
	ErrNotAllowed = errors.New("location is not allowed")
	// ErrUnavailable means that the store failed for a reason that is not the
	// record's fault: an outage, wrong credentials, a missing bucket, or a
	// context that ended. The cause is wrapped too.
	ErrUnavailable = errors.New("store is unavailable")
	// ErrConfig means that the settings, or a topic name, cannot work.
	ErrConfig = errors.New("invalid large-message setting")
)

func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %w", kind, fmt.Errorf(format, args...))
}

// storeError counts whatever a store did not classify as an outage, because
// mistaking an outage for bad data would make callers discard good records.
func storeError(action, uri string, err error) error {
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrNotAllowed) || errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%s %q: %w", action, uri, err)
	}
	return fmt.Errorf("%s %q: %w: %w", action, uri, ErrUnavailable, err)
}
