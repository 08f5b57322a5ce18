package chaos_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

const redoneMetric = "termflow_redone_records_total"

// history is what the topics and the bucket held after the first load. It keeps
// the offloaded values too, since gc and rebuilds remove them.
type history struct {
	records map[topology.Role][]kafka.Record
	values  map[string][]byte // by URI
	texts   map[string]string
}

func (r *round) rememberHistory(ctx context.Context) (err error) {
	r.history = history{map[topology.Role][]kafka.Record{}, map[string][]byte{}, r.Bucket.Texts()}
	for _, role := range []topology.Role{topology.Manifest, topology.Documents, topology.TermCounts, topology.Frequencies, topology.Scores} {
		if r.history.records[role], err = r.Records(ctx, role); err != nil {
			return err
		}
		// Late writes are for the documents that change.
		r.history.records[role] = slices.DeleteFunc(r.history.records[role], func(old kafka.Record) bool {
			return record.ObjectOf(string(old.Key)) == r.Bucket.Collection(collections)
		})
		for _, record := range r.history.records[role] {
			if uri := rig.OffloadedAt(record); uri != "" {
				err = errors.Join(err, r.Pipeline.Payloads.With(ctx, record, func(value []byte) error {
					r.history.values[uri] = value
					return nil
				}))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lateWrites is what a former owner might still write, and the good records that it would replace.
type lateWrites struct{ late, displaced []kafka.Record }

// lateKind is one harm that a late write can do.
type lateKind struct {
	name      string
	tombstone bool
	// fits compares an old record with what its key holds now, if anything.
	fits func(old, now kafka.Record) bool
}

func (r *round) lateKinds(role topology.Role) []lateKind {
	if role == topology.Frequencies {
		// Any share from the first load is out of date, and a snapshot does the most harm.
		snapshot := func(old, _ kafka.Record) bool { return bytes.HasSuffix(old.Key, []byte("/0")) }
		return []lateKind{
			{"an old snapshot", false, snapshot},
			{"a snapshot to delete", true, snapshot},
			{"an old share", false, func(_, _ kafka.Record) bool { return true }},
		}
	}
	texts := r.Bucket.Texts()
	return []lateKind{
		{"an old version", false, func(old, now kafka.Record) bool {
			return now.Value != nil && !bytes.Equal(old.Value, now.Value) && texts[string(old.Key)] != r.history.texts[string(old.Key)]
		}},
		{"a deleted document", false, func(old, now kafka.Record) bool { return now.Value == nil && !record.IsRow(string(old.Key)) }},
		{"a deleted row", false, func(old, now kafka.Record) bool { return now.Value == nil && record.IsRow(string(old.Key)) }},
		{"a live key to delete", true, func(_, now kafka.Record) bool { return now.Value != nil }},
	}
}

// planLateWrites chooses a write of each kind for each output, all with different keys.
func (s *service) planLateWrites(ctx context.Context, random *rand.Rand) (lateWrites, error) {
	var plan lateWrites
	used := map[string]bool{}
	for _, role := range s.outputs {
		records, err := s.Records(ctx, role)
		if err != nil {
			return plan, err
		}
		current, old := rig.ByKey(records), shuffled(random, s.history.records[role])
		for _, kind := range s.lateKinds(role) {
			i := slices.IndexFunc(old, func(r kafka.Record) bool { return !used[string(r.Key)] && kind.fits(r, current[string(r.Key)]) })
			if i < 0 {
				return plan, fmt.Errorf("the history of %s lacks %s", role, kind.name)
			}
			late, key := old[i], string(old[i].Key)
			late.Topic, used[key] = s.Topic(role), true
			late.Time = time.Time{} // each write gets the present, since brokers close segments by the records' times
			s.churn.pin(key)
			if kind.tombstone {
				late.Value, late.Headers = nil, nil
			} else if uri := rig.OffloadedAt(late); uri != "" {
				if err := s.Pipeline.Payloads.Set(ctx, &late, s.history.values[uri]); err != nil {
					return plan, err
				}
			}
			plan.late = append(plan.late, late)
			if now, found := current[key]; found {
				plan.displaced = append(plan.displaced, now)
			}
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
func (s *service) awaitRedone(ctx context.Context, before map[string]int, late []kafka.Record) error {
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
