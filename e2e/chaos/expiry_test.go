package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

const consumedMetric = "termflow_consumed_records_total"

// group is a consumer group, and the sign that it has started over: its members
// count, in this metric, at least as many records of this topic as it has keys.
type group struct {
	stage  kafka.Stage
	metric string
	topic  topology.Role
}

func (s *service) group() group {
	p, epoch := s.Pipeline, s.Epoch()
	return map[*service]group{
		s.loader:    {p.Stage(topology.Loader), consumedMetric, topology.Sources},
		s.tokenizer: {p.EpochStage(epoch, topology.Tokenizer), consumedMetric, topology.Documents},
		s.tfidf:     {p.EpochStage(epoch, topology.TFIDF), redoneMetric, topology.Scores},
		s.indexer:   {p.EpochStage(epoch, topology.ElasticIndexer.Stage()), consumedMetric, topology.Documents},
	}[s]
}

// expire is a crash in the middle of a batch, late writes, and then seven idle days.
func (s *service) expire(ctx context.Context, random *rand.Rand, wiped bool) error {
	if err := s.killMidBatch(ctx, random, random.IntN(2)); err != nil {
		return err
	}
	if err := s.killBoth(wiped); err != nil {
		return err
	}
	plan, err := s.planLateWrites(ctx, random)
	if err != nil {
		return err
	}
	if err := s.Pipeline.Kafka.Produce(ctx, plan.late); err != nil {
		return err
	}
	s.count("records written late to a group without offsets", len(plan.late))
	return s.restartWithout(ctx, s.group())
}

// expireRouter has the loader, which keeps its own offsets, route all metadata again.
func (s *service) expireRouter(ctx context.Context, random *rand.Rand) error {
	if err := s.killBoth(random.IntN(2) == 0); err != nil {
		return err
	}
	return s.restartWithout(ctx, group{s.Pipeline.Stage(topology.MetadataRouter), consumedMetric, topology.Metadata})
}

// restartWithout deletes a group whose members are dead, as Kafka does once its offsets expire, and starts them again.
func (s *service) restartWithout(ctx context.Context, g group) error {
	records, err := s.Records(ctx, g.topic)
	if err != nil {
		return err
	}
	if committed, err := s.hasOffsets(ctx, g.stage); !committed {
		return errors.Join(err, fmt.Errorf("group %s has no offsets to lose", g.stage.Group))
	}
	// It is refused until the members' sessions have timed out.
	if err := rig.Await(ctx, func(ctx context.Context) error { return s.Pipeline.Kafka.DeleteGroup(ctx, g.stage.Group) }); err != nil {
		return err
	}
	if committed, err := s.hasOffsets(ctx, g.stage); committed || err != nil {
		return errors.Join(err, fmt.Errorf("group %s still has offsets", g.stage.Group))
	}
	s.startBoth()
	if err := s.awaitBoth(ctx); err != nil {
		return err
	}
	keys := len(rig.ByKey(records))
	return rig.Await(ctx, func(ctx context.Context) error {
		again, err := rig.Total(ctx, g.metric, `"`+s.Topic(g.topic)+`"`, s.both()...)
		if err == nil && again < keys {
			err = fmt.Errorf("%s has gone over only %d records of %s, which has %d keys", g.stage.Name, again, g.topic, keys)
		}
		return err
	})
}

func (r *round) hasOffsets(ctx context.Context, stage kafka.Stage) (bool, error) {
	input := stage.Inputs[0]
	commits, err := r.Pipeline.Kafka.Committed(ctx, stage.Group, kafka.Layout{input: rig.Partitions})
	return slices.ContainsFunc(commits[input], func(commit kafka.Commit) bool { return commit.Offset > 0 }), err
}
