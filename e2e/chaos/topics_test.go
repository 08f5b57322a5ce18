package chaos_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/retry"
	"github.com/termflow/termflow/internal/stream"
)

const (
	redoneMetric = "termflow_redone_records_total"
	// The cleaner leaves a partition's open segment alone.
	eagerSegmentAge, usualSegmentAge = time.Second, 7 * 24 * time.Hour
)

// history is what each topic held after the first load.
type history map[pipeline.Role][]stream.Record

func (r *round) rememberHistory(ctx context.Context) (err error) {
	r.history = history{}
	for _, role := range []pipeline.Role{pipeline.Manifest, pipeline.Documents, pipeline.TermCounts, pipeline.Frequencies, pipeline.Scores} {
		if r.history[role], err = r.Records(ctx, role); err != nil {
			return err
		}
	}
	return nil
}

// lateWrites is what a former owner might still write, and the good records that it would replace.
type lateWrites struct{ late, displaced []stream.Record }

// planLateWrites chooses, for each output, an old version of a key that lives,
// an old version of one that was deleted, and a tombstone for one that lives.
func (s *service) planLateWrites(ctx context.Context, random *rand.Rand) (lateWrites, error) {
	var plan lateWrites
	for _, role := range s.outputs {
		records, err := s.Records(ctx, role)
		if err != nil {
			return plan, err
		}
		current := map[string]stream.Record{}
		for _, record := range records {
			current[string(record.Key)] = record
		}
		// add takes the first old record that fits what its key holds now.
		add := func(tombstone bool, fits func(old, now stream.Record) bool) error {
			for _, i := range random.Perm(len(s.history[role])) {
				old := s.history[role][i]
				if now, unused := current[string(old.Key)]; unused && fits(old, now) {
					if delete(current, string(old.Key)); tombstone {
						old.Value, old.Headers = nil, nil
					}
					s.churn.pin(string(old.Key))
					plan.late, plan.displaced = append(plan.late, old), append(plan.displaced, now)
					return nil
				}
			}
			return fmt.Errorf("the history of %s has no fitting record", role)
		}
		if role == pipeline.Frequencies {
			// Any share from the first load is out of date, and a snapshot does the most harm.
			snapshot := func(old, _ stream.Record) bool { return bytes.HasSuffix(old.Key, []byte("/0")) }
			err = errors.Join(add(false, snapshot), add(true, snapshot), add(false, func(_, _ stream.Record) bool { return true }))
		} else {
			err = errors.Join(
				add(false, func(old, now stream.Record) bool { return now.Value != nil && !bytes.Equal(old.Value, now.Value) }),
				add(false, func(_, now stream.Record) bool { return now.Value == nil }),
				add(true, func(_, now stream.Record) bool { return now.Value != nil }),
			)
		}
		if err != nil {
			return plan, err
		}
	}
	return plan, nil
}

// redone returns how many records of each output the running instances have redone.
func (s *service) redone(ctx context.Context) (counts map[string]int, err error) {
	counts = map[string]int{}
	for _, role := range s.outputs {
		if counts[s.Topic(role)], err = rig.Total(ctx, redoneMetric, `"`+s.Topic(role)+`"`, s.both()...); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// awaitRedone waits until the owners have noticed at least as many records as were written late.
func (s *service) awaitRedone(ctx context.Context, before map[string]int, late []stream.Record) error {
	s.count("records written late on purpose, and redone", len(late))
	return rig.Await(ctx, func(ctx context.Context) error {
		redone, err := s.redone(ctx)
		if err != nil {
			return err
		}
		for _, record := range late {
			if redone[record.Topic]--; redone[record.Topic] < before[record.Topic] {
				return fmt.Errorf("%s has not noticed every late write to %s", s.name, record.Topic)
			}
		}
		return nil
	})
}

func (s *service) writeLate(ctx context.Context, random *rand.Rand) error {
	plan, planErr := s.planLateWrites(ctx, random)
	before, err := s.redone(ctx)
	if err := errors.Join(planErr, err); err != nil {
		return err
	}
	if err := s.Pipeline.Kafka.Produce(ctx, plan.late); err != nil {
		return err
	}
	return s.awaitRedone(ctx, before, plan.late)
}

// writeLateAndCompact leaves the late writes as the only records of their keys,
// in the topics and on every disk, before any owner has seen them.
func (s *service) writeLateAndCompact(ctx context.Context, random *rand.Rand) error {
	if err := s.killAndWipeBoth(); err != nil {
		return err
	}
	plan, err := s.planLateWrites(ctx, random)
	if err != nil {
		return err
	}
	// Nothing else writes to these topics now, and it takes a write to close a segment.
	err = s.compact(ctx, plan.displaced, func(ctx context.Context) error { return s.Pipeline.Kafka.Produce(ctx, plan.late) })
	if err != nil {
		return err
	}
	s.startBoth()
	if err := s.awaitBoth(ctx); err != nil {
		return err
	}
	return s.awaitRedone(ctx, nil, plan.late)
}

// superseded returns a record that compaction may drop, for each of the service's topics that has one.
func (s *service) superseded(ctx context.Context) ([]stream.Record, error) {
	var superseded []stream.Record
	for _, role := range slices.Compact(append([]pipeline.Role{s.midBatch}, s.outputs...)) {
		records, err := s.Records(ctx, role)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, record := range slices.Backward(records) {
			if seen[string(record.Key)] {
				superseded = append(superseded, record)
				break
			}
			seen[string(record.Key)] = true
		}
	}
	if len(superseded) == 0 {
		return nil, errors.New("there is nothing to compact")
	}
	return superseded, nil
}

// compactAndRestore compacts all that the service restores from, while it runs.
func (s *service) compactAndRestore(ctx context.Context, _ *rand.Rand) error {
	var superseded []stream.Record
	err := rig.Await(ctx, func(ctx context.Context) (err error) {
		superseded, err = s.superseded(ctx)
		return err
	})
	if err != nil {
		return err
	}
	// The changing documents close the segments.
	if err := errors.Join(s.compact(ctx, superseded, func(context.Context) error { return nil }), s.killAndWipeBoth()); err != nil {
		return err
	}
	s.startBoth()
	return s.awaitBoth(ctx)
}

// compact has the brokers' own cleaner work on the records' topics until those records are gone.
func (r *round) compact(ctx context.Context, doomed []stream.Record, meanwhile func(context.Context) error) error {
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
			if _, found, err := r.Pipeline.RecordAt(ctx, record.Topic, record.Partition, record.Offset); found || err != nil {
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
	request := &kafka.IncrementalAlterConfigsRequest{}
	for topic, age := range ages {
		request.Resources = append(request.Resources, kafka.IncrementalAlterConfigsRequestResource{
			ResourceType: kafka.ResourceTypeTopic, ResourceName: topic,
			Configs: []kafka.IncrementalAlterConfigsRequestConfig{
				{Name: "segment.ms", Value: strconv.FormatInt(age.Milliseconds(), 10)}, {Name: "min.cleanable.dirty.ratio", Value: "0"},
			},
		})
	}
	transport := &kafka.Transport{} // a new one knows which brokers are up
	defer transport.CloseIdleConnections()
	client := &kafka.Client{Addr: kafka.TCP(r.cluster.Brokers...), Transport: transport, Timeout: 15 * time.Second}
	response, err := client.IncrementalAlterConfigs(ctx, request)
	if err != nil {
		return err
	}
	for _, resource := range response.Resources {
		err = errors.Join(err, resource.Error)
	}
	return err
}
