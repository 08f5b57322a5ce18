package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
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
func (p *Pipeline) Epochs() []Epoch {
	var epochs []Epoch
	for _, epoch := range p.Definition().GetEpochs() {
		epochs = append(epochs, Epoch{int(epoch.GetNumber()), epoch.GetAnalysis()})
	}
	return epochs
}

// Active returns the epoch that readers see.
func (p *Pipeline) Active() (Epoch, error) {
	epochs := p.Epochs()
	if len(epochs) == 0 {
		return Epoch{}, ErrNoEpoch
	}
	return epochs[0], nil
}

// Begin starts the first epoch with these settings, unless there is one already.
func (p *Pipeline) Begin(ctx context.Context, analysis *pb.Analysis) error {
	return p.Update(ctx, func(definition *pb.Definition) error {
		if len(definition.GetEpochs()) > 0 {
			return nil
		}
		return p.addEpoch(ctx, definition, analysis)
	})
}

// BeginRebuild starts an epoch beside the active one. It resumes a rebuild
// with the same settings, and abandons one with others.
func (p *Pipeline) BeginRebuild(ctx context.Context, analysis *pb.Analysis) (Epoch, error) {
	var building Epoch
	err := p.Update(ctx, func(definition *pb.Definition) error {
		epochs := definition.GetEpochs()
		if len(epochs) == 2 && !epochs[1].GetDamaged() && Difference(epochs[1].GetAnalysis(), analysis) == "" {
			building = Epoch{int(epochs[1].GetNumber()), analysis}
			return nil
		}
		if len(epochs) == 0 {
			return ErrNoEpoch
		}
		p.keepEpoch(definition, epochs[0])
		return p.addEpoch(ctx, definition, analysis)
	})
	return building, err
}

func (p *Pipeline) addEpoch(ctx context.Context, definition *pb.Definition, analysis *pb.Analysis) error {
	definition.LastEpoch++
	ids, err := p.createTopics(ctx, p.EpochTopics(int(definition.GetLastEpoch())), int(definition.GetPartitions()))
	maps.Copy(definition.GetTopicIds(), ids)
	definition.Epochs = append(definition.Epochs, &pb.Epoch{Number: definition.GetLastEpoch(), Analysis: analysis})
	return err
}

// AbandonRebuild retires the epoch that is being built, if there is one.
func (p *Pipeline) AbandonRebuild(ctx context.Context) error {
	return p.Update(ctx, func(definition *pb.Definition) error {
		if epochs := definition.GetEpochs(); len(epochs) > 1 {
			p.keepEpoch(definition, epochs[0])
		}
		return nil
	})
}

// Promote makes an epoch the only live one.
func (p *Pipeline) Promote(ctx context.Context, number int) error {
	return p.Update(ctx, func(definition *pb.Definition) error {
		for _, epoch := range definition.GetEpochs() {
			if int(epoch.GetNumber()) == number {
				p.keepEpoch(definition, epoch)
				return nil
			}
		}
		return fmt.Errorf("epoch %d was abandoned for another rebuild", number)
	})
}

func (p *Pipeline) keepEpoch(definition *pb.Definition, keep *pb.Epoch) {
	definition.Epochs = []*pb.Epoch{keep}
	live := TopicNames(p.topicsOf(definition))
	maps.DeleteFunc(definition.GetTopicIds(), func(name, _ string) bool { return !slices.Contains(live, name) })
}

// DropRetired deletes the groups, topics and offloaded values of every epoch
// that is no longer live. It can be run again after an interruption.
func (p *Pipeline) DropRetired(ctx context.Context) error {
	definition := p.Definition()
	for number := 1; number <= int(definition.GetLastEpoch()); number++ {
		if slices.ContainsFunc(definition.GetEpochs(), func(e *pb.Epoch) bool { return int(e.GetNumber()) == number }) {
			continue
		}
		cluster, err := p.Kafka.Describe(ctx, TopicNames(p.EpochTopics(number))...)
		if err == nil && len(cluster.Topics) > 0 {
			err = p.dropEpoch(ctx, number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) dropEpoch(ctx context.Context, number int) error {
	// Groups go first: a member that is still joining could create a topic anew.
	for _, stage := range p.EpochStages(number, ElasticIndexer, EmbeddedIndexer) {
		if err := p.deleteGroupOnceEmpty(ctx, stage.Group); err != nil {
			return err
		}
	}
	topics := TopicNames(p.EpochTopics(number))
	for _, topic := range topics {
		if err := p.Retrier.Do(ctx, "delete offloaded values", func() error { return p.Codec.DeleteTopic(ctx, topic) }); err != nil {
			return err
		}
	}
	return p.Kafka.DeleteTopics(ctx, topics)
}

// deleteGroupOnceEmpty gives running services time to notice that their epoch is over.
func (p *Pipeline) deleteGroupOnceEmpty(ctx context.Context, group string) error {
	const patience, pause = time.Minute, 250 * time.Millisecond
	for deadline := time.Now().Add(patience); ; {
		err := p.Kafka.DeleteGroup(ctx, group)
		if !errors.Is(err, kafka.ErrGroupInUse) || time.Now().After(deadline) {
			return err
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
