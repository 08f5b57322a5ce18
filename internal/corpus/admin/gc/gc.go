// Package gc removes the offloaded values that no record names any more.
package gc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
)

// Options says how cautious to be.
type Options struct {
	Grace  time.Duration `flag:"grace" default:"24h" min:"0s" help:"Least time from first finding a value unused to removing it. It must outlast any Kafka outage between an upload and its record. 0 removes at once, and is refused while services run."`
	DryRun bool          `flag:"dry-run" help:"Report what would be removed, and change nothing."`
}

// Result accounts for one topic's offloaded values.
type Result struct {
	Topic string `json:"topic"`
	InUse int    `json:"in_use"`
	// Waiting values are unused, but within their grace period.
	Waiting int `json:"waiting"`
	// Shared values are unused, but named so that another producer may reuse them.
	Shared       int      `json:"shared"`
	Removed      int      `json:"removed"`
	RemovedBytes int64    `json:"removed_bytes"`
	RemovedKeys  []string `json:"removed_keys"`
}

type collector struct {
	*pipeline.Pipeline

	options largemsg.CollectOptions
	report  func(Result) error
	// deadLettered holds the values that the dead letters before deadLettersRead name.
	deadLettered    []string
	deadLettersRead []int64
}

// Collect reports on each topic that has offloaded values. The caller has checked
// the topics, and that nothing is producing if there is no grace period.
func Collect(ctx context.Context, p *pipeline.Pipeline, options Options, report func(Result) error) error {
	c := &collector{Pipeline: p, report: report, options: largemsg.CollectOptions{Grace: options.Grace, DryRun: options.DryRun}}
	if options.Grace == 0 {
		c.options.Grace = largemsg.NoGrace
	}
	// A stage that was paused across a rebuild may have uploaded to a retired epoch.
	for _, topic := range p.TopicsUpTo(p.Settings.Definition().GetLastEpoch()) {
		if err := c.collect(ctx, topic); err != nil {
			return err
		}
	}
	return nil
}

// collect neither reads nor reports a topic that has no offloaded values.
func (c *collector) collect(ctx context.Context, topic topology.Topic) error {
	prefix, err := c.Payloads.Codec.TopicPrefix(topic.Name)
	if err != nil {
		return err
	}
	found := errors.New("found a value")
	if err := c.Payloads.Blobs.List(ctx, prefix, func(largemsg.Object) error { return found }); !errors.Is(err, found) {
		return s3.Explain(err)
	}
	var kafkaErr error // kept apart, or a broker that is away would pass for S3
	report, err := c.Payloads.Codec.Collect(ctx, topic.Name, func(ctx context.Context, keep func(string)) error {
		kafkaErr = c.references(ctx, topic, keep)
		return kafkaErr
	}, c.options)
	if err != nil {
		return cmp.Or(kafkaErr, s3.Explain(err))
	}
	result := Result{
		Topic: topic.Name, InUse: report.Referenced, Waiting: report.Waiting, Shared: report.Shared,
		Removed: len(report.Removed), RemovedKeys: []string{},
	}
	for _, object := range report.Removed {
		result.RemovedBytes += object.Size
		result.RemovedKeys = append(result.RemovedKeys, object.Key)
	}
	return c.report(result)
}

// references reads the dead letters last, since one is written while its
// record is still there.
func (c *collector) references(ctx context.Context, topic topology.Topic, keep func(uri string)) (err error) {
	if slices.Contains(c.Settings.Topics(), topic) {
		err := c.Records.ReadAll(ctx, topic.Name, func(record kafka.Record) error {
			c.named(record, keep)
			return nil
		})
		if err != nil {
			return err
		}
	}
	c.deadLettersRead, err = c.Records.ReadFrom(ctx, c.Topic(topology.DeadLetters), c.deadLettersRead, func(letter kafka.Record) error {
		c.named(letter, func(uri string) { c.deadLettered = append(c.deadLettered, uri) })
		return nil
	})
	if err != nil {
		return err
	}
	for _, uri := range c.deadLettered {
		keep(uri)
	}
	// Had partitions been added or a topic recreated meanwhile, the read was not whole.
	return c.Settings.Check(ctx)
}

// named passes what a record refers to under either protocol: users write the
// metadata topic, and a wrapped letter keeps the headers of its original.
func (c *collector) named(record kafka.Record, keep func(uri string)) {
	// What cannot be parsed names nothing.
	key, value, _ := c.Payloads.Codec.Inspect(payload.CodecRecord(record))
	flaggedKey, _ := largemsg.InspectValue(record.Key)
	flaggedValue, _ := largemsg.InspectValue(record.Value)
	for _, envelope := range []largemsg.Envelope{key, value, flaggedKey, flaggedValue} {
		if envelope.Backed() {
			keep(envelope.URI)
		}
	}
}

// Expire has S3 remove the offloaded values of the topics with time retention,
// once their records are gone. A folder has no such rules, and relies on Collect.
func Expire(ctx context.Context, p *pipeline.Pipeline) error {
	store, isS3 := p.Payloads.Blobs.(*s3store.Store)
	if !isS3 {
		return nil
	}
	topics := topology.TopicNames(slices.DeleteFunc(p.SharedTopics(), topology.Topic.Compacted))
	configs, err := p.Kafka.TopicConfigs(ctx, topics)
	if err != nil {
		return err
	}
	for _, topic := range topics {
		retention, retentionErr := millis(configs[topic]["retention.ms"])
		segment, segmentErr := millis(configs[topic]["segment.ms"])
		if retentionErr != nil || segmentErr != nil {
			return fmt.Errorf("the broker does not show the retention of %s; grant this user DescribeConfigs on it", topic)
		}
		prefix, err := p.Payloads.Codec.TopicPrefix(topic)
		if err == nil {
			err = store.ExpireAfter(ctx, prefix, retention, segment)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// millis takes anything beyond a century for Kafka's "forever", which is -1.
func millis(setting string) (time.Duration, error) {
	const century = 100 * 365 * 24 * time.Hour
	count, err := strconv.ParseInt(setting, 10, 64)
	if count < 0 || count > century.Milliseconds() {
		return -1, err
	}
	return time.Duration(count) * time.Millisecond, err
}
