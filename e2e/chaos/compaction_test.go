package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

// The cleaner leaves a partition's open segment alone.
const eagerSegmentAge, usualSegmentAge = time.Second, 7 * 24 * time.Hour

// replacedIn leaves the records that are not the last of their keys.
func replacedIn(records []kafka.Record) []kafka.Record {
	last := rig.ByKey(records)
	return slices.DeleteFunc(records, func(record kafka.Record) bool { return last[string(record.Key)].Offset == record.Offset })
}

// superseded returns a record that compaction may drop, for each of the service's topics that has one.
func (s *service) superseded(ctx context.Context) ([]kafka.Record, error) {
	var superseded []kafka.Record
	for _, role := range slices.Compact(append([]topology.Role{s.midBatch}, s.outputs...)) {
		records, err := s.Records(ctx, role)
		if err != nil {
			return nil, err
		}
		if replaced := replacedIn(records); len(replaced) > 0 {
			superseded = append(superseded, replaced[len(replaced)-1])
		}
	}
	if len(superseded) == 0 {
		return nil, errors.New("there is nothing to compact")
	}
	return superseded, nil
}

// compactAndRestore compacts all that the service restores from, while it runs.
func (s *service) compactAndRestore(ctx context.Context, _ *rand.Rand) error {
	var superseded []kafka.Record
	err := rig.Await(ctx, func(ctx context.Context) (err error) {
		superseded, err = s.superseded(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if err := errors.Join(s.compact(ctx, superseded, leaveToChurn), s.killAndWipeBoth()); err != nil {
		return err
	}
	s.startBoth()
	return s.awaitBoth(ctx)
}

// leaveToChurn writes nothing, since the changing documents close the segments.
func leaveToChurn(context.Context) error { return nil }

// compact has the brokers' own cleaner work on the records' topics until those records are gone.
func (r *round) compact(ctx context.Context, doomed []kafka.Record, meanwhile func(context.Context) error) error {
	var topics []string
	for _, record := range doomed {
		topics = append(topics, record.Topic)
	}
	topics = slices.Compact(topics)
	if err := r.hurryCleaner(ctx, topics, +1); err != nil {
		return err
	}
	err := rig.Await(ctx, func(ctx context.Context) error {
		if err := errors.Join(meanwhile(ctx), retry.Sleep(ctx, eagerSegmentAge)); err != nil {
			return err
		}
		for _, record := range doomed {
			if _, found, err := r.Pipeline.Records.At(ctx, record.Topic, record.Partition, record.Offset); found || err != nil {
				return errors.Join(err, fmt.Errorf("%s/%d still holds offset %d", record.Topic, record.Partition, record.Offset))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.hurryCleaner(ctx, topics, -1)
}

// hurryCleaner gives topics short segments for only as long as some lane wants
// them, since closing a segment every second is hard on the brokers.
func (r *round) hurryCleaner(ctx context.Context, topics []string, lanes int) error {
	r.cleanerMu.Lock()
	defer r.cleanerMu.Unlock()
	ages := map[string]time.Duration{}
	for _, topic := range topics {
		ages[topic] = usualSegmentAge
		if r.compacting[topic] += lanes; r.compacting[topic] > 0 {
			ages[topic] = eagerSegmentAge
		}
	}
	return rig.Await(ctx, func(ctx context.Context) error { return r.setSegmentAges(ctx, ages) })
}

func (r *round) setSegmentAges(ctx context.Context, ages map[string]time.Duration) error {
	request := &kafkago.IncrementalAlterConfigsRequest{}
	for topic, age := range ages {
		request.Resources = append(request.Resources, kafkago.IncrementalAlterConfigsRequestResource{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic,
			Configs: []kafkago.IncrementalAlterConfigsRequestConfig{
				{Name: "segment.ms", Value: strconv.FormatInt(age.Milliseconds(), 10)}, {Name: "min.cleanable.dirty.ratio", Value: "0"},
			},
		})
	}
	transport := &kafkago.Transport{} // a new one knows which brokers are up
	defer transport.CloseIdleConnections()
	client := &kafkago.Client{Addr: kafkago.TCP(r.cluster.Brokers...), Transport: transport, Timeout: 15 * time.Second}
	response, err := client.IncrementalAlterConfigs(ctx, request)
	if err != nil {
		return err
	}
	for _, resource := range response.Resources {
		err = errors.Join(err, resource.Error)
	}
	return err
}
