package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Epoch is one set of derived topics, groups and indices, and the settings
// that they are built with.
type Epoch struct {
	Number   int
	Analysis *pb.Analysis
}

// ErrNoEpoch means that no tokenizer or tfidf has run yet.
var ErrNoEpoch = errors.New("nothing has been analysed yet; start the tokenizer and tfidf services, or use `termflow run`")

// Epochs lists the live epochs: the active one, then one being built, if any.
func (s *Store) Epochs() []Epoch { return epochsOf(s.Definition()) }

func epochsOf(definition *pb.Definition) []Epoch {
	var epochs []Epoch
	for _, epoch := range definition.GetEpochs() {
		epochs = append(epochs, Epoch{int(epoch.GetNumber()), epoch.GetAnalysis()})
	}
	return epochs
}

// Active returns the epoch that readers see.
func (s *Store) Active() (Epoch, error) {
	epochs := s.Epochs()
	if len(epochs) == 0 {
		return Epoch{}, ErrNoEpoch
	}
	return epochs[0], nil
}

// Newest returns the epoch that is being built, or else the active one.
func (s *Store) Newest() (Epoch, error) {
	epochs := s.Epochs()
	if len(epochs) == 0 {
		return Epoch{}, ErrNoEpoch
	}
	return epochs[len(epochs)-1], nil
}

// IsLive reports whether an epoch is active or being built.
func (s *Store) IsLive(epoch int) bool { return findEpoch(s.Definition(), epoch) != nil }

// IsBuilding reports whether an epoch is live, but not yet the active one.
func (s *Store) IsBuilding(epoch int) bool {
	epochs := s.Epochs()
	return len(epochs) > 1 && epochs[1].Number == epoch
}

// ErrRetired means that an epoch is no longer live.
var ErrRetired = errors.New("a rebuild has replaced or abandoned it")

func retired(epoch int) error { return fmt.Errorf("epoch %d is over: %w", epoch, ErrRetired) }

// WhileLive runs work, which would otherwise wait for deleted topics, and ends it with
// ErrRetired once a Refresh shows that the epoch is over.
func (s *Store) WhileLive(ctx context.Context, epoch int, work func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		_ = s.WaitWhile(ctx, func() bool { return s.IsLive(epoch) }) // it fails only once the work has ended
	}()
	err := work(ctx)
	if !s.IsLive(epoch) {
		return retired(epoch)
	}
	return err
}

// Begin starts the first epoch with these settings, unless there is one already.
func (s *Store) Begin(ctx context.Context, analysis *pb.Analysis) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		if len(definition.GetEpochs()) > 0 {
			return nil
		}
		return s.addEpoch(ctx, definition, &pb.Epoch{Analysis: analysis})
	})
}

// BeginRebuild starts an epoch beside the active one. It resumes a rebuild with the
// same settings, and abandons one with others. A nil scoring keeps the DefaultScoring.
func (s *Store) BeginRebuild(ctx context.Context, analysis *pb.Analysis, scoring *pb.Scoring) (Epoch, error) {
	var building Epoch
	err := s.Update(ctx, func(definition *pb.Definition) error {
		epochs := definition.GetEpochs()
		if len(epochs) == 2 && resumes(epochs[1], analysis, scoring) {
			building = Epoch{int(epochs[1].GetNumber()), analysis}
			return nil
		}
		if len(epochs) == 0 {
			return ErrNoEpoch
		}
		s.keepEpoch(definition, epochs[0])
		return s.addEpoch(ctx, definition, &pb.Epoch{Analysis: analysis, DefaultScoring: cmp.Or(scoring, epochs[0].GetDefaultScoring())})
	})
	return building, err
}

func resumes(building *pb.Epoch, analysis *pb.Analysis, scoring *pb.Scoring) bool {
	sameScoring := scoring == nil || proto.Equal(scoring, building.GetDefaultScoring())
	return !building.GetDamaged() && sameScoring && Difference(building.GetAnalysis(), analysis) == ""
}

func (s *Store) addEpoch(ctx context.Context, definition *pb.Definition, epoch *pb.Epoch) error {
	definition.LastEpoch++
	epoch.Number = definition.GetLastEpoch()
	definition.Epochs = append(definition.Epochs, epoch)
	return s.addTopics(ctx, definition, s.Topology.EpochTopics(int(definition.GetLastEpoch())))
}

// AbandonRebuild retires the epoch that is being built, if there is one.
func (s *Store) AbandonRebuild(ctx context.Context) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		if epochs := definition.GetEpochs(); len(epochs) > 1 {
			s.keepEpoch(definition, epochs[0])
		}
		return nil
	})
}

// Promote makes an epoch the only live one.
func (s *Store) Promote(ctx context.Context, number int) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		epoch := findEpoch(definition, number)
		if epoch == nil {
			return retired(number)
		}
		epoch.SweepFrom = nil
		s.keepEpoch(definition, epoch)
		return nil
	})
}

func (s *Store) keepEpoch(definition *pb.Definition, keep *pb.Epoch) {
	for _, epoch := range definition.GetEpochs() {
		if epoch == keep {
			continue
		}
		for _, topic := range s.Topology.EpochTopics(int(epoch.GetNumber())) {
			delete(definition.GetTopicIds(), topic.Name)
		}
	}
	definition.Epochs = []*pb.Epoch{keep}
}

// RecordLoss notes that the broker's lost writes have been dealt with. The active
// epoch is marked as damaged: its offsets would be used twice, and the index would
// ignore the second use.
func (s *Store) RecordLoss(ctx context.Context, loss string, dismissed []int64) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		definition.RecoveredLoss, definition.Dismissed = loss, dismissed
		if err := s.skipForgottenEpochs(ctx, definition); err != nil || len(definition.GetEpochs()) == 0 {
			return err
		}
		active := definition.GetEpochs()[0]
		active.Damaged = true
		s.keepEpoch(definition, active)
		return s.addTopics(ctx, definition, s.Topology.EpochTopics(int(active.GetNumber())))
	})
}

// skipForgottenEpochs retires the epochs whose start the settings topic has lost.
func (s *Store) skipForgottenEpochs(ctx context.Context, definition *pb.Definition) error {
	for {
		cluster, err := s.Kafka.Describe(ctx, topology.TopicNames(s.Topology.EpochTopics(int(definition.GetLastEpoch())+1))...)
		if err != nil || len(cluster.Topics) == 0 {
			return err
		}
		definition.LastEpoch++
	}
}

// What must be remembered about an epoch is kept in the settings topic, since a
// group's offsets and their metadata expire after seven idle days.

func findEpoch(definition *pb.Definition, number int) *pb.Epoch {
	for _, epoch := range definition.GetEpochs() {
		if int(epoch.GetNumber()) == number {
			return epoch
		}
	}
	return nil
}

// updateEpoch is Update for one epoch. It leaves a retired one alone.
func (s *Store) updateEpoch(ctx context.Context, number int, change func(*pb.Epoch)) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		if epoch := findEpoch(definition, number); epoch != nil {
			change(epoch)
		}
		return nil
	})
}

// SetScoring records what an epoch is being scored with.
func (s *Store) SetScoring(ctx context.Context, epoch int, scoring *pb.Scoring) error {
	return s.updateEpoch(ctx, epoch, func(stored *pb.Epoch) { stored.Scoring = scoring })
}

// Scoring returns what an epoch was last scored with, or nil if that is not recorded.
func (s *Store) Scoring(epoch int) *pb.Scoring { return findEpoch(s.Definition(), epoch).GetScoring() }

// DefaultScoring returns what an epoch's rebuild, or an earlier one, was given. It is nil if none was.
func (s *Store) DefaultScoring(epoch int) *pb.Scoring {
	return findEpoch(s.Definition(), epoch).GetDefaultScoring()
}

// RequestSweep asks that an epoch which is being built be swept against these
// frequencies or later ones, however busy it is.
func (s *Store) RequestSweep(ctx context.Context, epoch int, position int64) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		if epochs := definition.GetEpochs(); len(epochs) > 1 && int(epochs[1].GetNumber()) == epoch {
			epochs[1].SweepFrom = new(max(position, epochs[1].GetSweepFrom()))
		}
		return nil
	})
}

// RequestedSweep returns the position that RequestSweep has named, or nil.
func (s *Store) RequestedSweep(epoch int) *int64 {
	if stored := findEpoch(s.Definition(), epoch); stored != nil {
		return stored.SweepFrom //nolint:protogetter // the getter cannot tell 0 from none
	}
	return nil
}

// AddIndexer records that an indexer has created an epoch's indices.
func (s *Store) AddIndexer(ctx context.Context, epoch int, indexer topology.Indexer) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		if stored := findEpoch(definition, epoch); stored != nil && !slices.Contains(stored.GetIndexers(), string(indexer)) {
			stored.Indexers = append(stored.Indexers, string(indexer))
		}
		if indexer == topology.ElasticIndexer {
			definition.UsesElasticsearch = new(true)
		}
		return nil
	})
}

// DoWithoutElasticsearch records that no indexer is missing, unless the pipeline has had one.
func (s *Store) DoWithoutElasticsearch(ctx context.Context) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		definition.UsesElasticsearch = new(definition.GetUsesElasticsearch())
		return nil
	})
}

// UsesElasticsearch reports whether the pipeline has ever had indices there, or else whether that is undecided.
func (s *Store) UsesElasticsearch() (uses, undecided bool) {
	definition := s.Definition()
	return definition.GetUsesElasticsearch(), definition == nil || definition.UsesElasticsearch == nil
}

// Indexed reports whether an indexer has ever had indices for an epoch.
func (s *Store) Indexed(ctx context.Context, epoch int, indexer topology.Indexer) (bool, error) {
	if slices.Contains(findEpoch(s.Definition(), epoch).GetIndexers(), string(indexer)) {
		return true, nil
	}
	// The first release left no trace of it but the group's offsets.
	positions, err := s.Kafka.Positions(ctx, s.Topology.EpochStage(epoch, indexer.Stage()).Group, s.Topology.Topic(topology.Documents), s.Partitions())
	return slices.ContainsFunc(positions, func(position int64) bool { return position > 0 }), err
}

// MarkDamaged records that an epoch has lost records or values. It never
// counts as settled again, and the next writer replaces it.
func (s *Store) MarkDamaged(ctx context.Context, epoch int) error {
	return s.updateEpoch(ctx, epoch, func(stored *pb.Epoch) { stored.Damaged = true })
}

// Damaged reports whether an epoch was marked so.
func (s *Store) Damaged(epoch int) bool { return findEpoch(s.Definition(), epoch).GetDamaged() }
