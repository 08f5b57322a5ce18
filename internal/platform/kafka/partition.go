package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/internal/platform/retry"
)

// Partition is a task's hold on one partition of all its stage's topics.
type Partition struct {
	Index int

	client      *Client
	stage       Stage
	generation  *kafkago.Generation
	places      []place
	inspected   chan map[place]int64 // where they end, at the latest look
	positions   map[string]int64     // by input: the next offset to process
	metadata    string
	newMetadata func() string // the task's CommitMetadata
	committed   map[string]Commit
	// uncommitted means that the group had no offset in one of the topics, and
	// openedAt is where they ended at that moment.
	uncommitted bool
	openedAt    map[place]int64

	// batchRecords is the size to which the next batch is cut.
	batchRecords atomic.Int64

	writing sync.Mutex // keeps acknowledged offsets in order
	ledgers map[string]*ledger
}

// Write produces records to this partition of their topics, fills in their
// offsets and accounts for them. It is safe for concurrent use.
func (p *Partition) Write(ctx context.Context, records []Record) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	for i := range records {
		records[i].Partition = p.Index
	}
	if err := p.client.Produce(ctx, records); err != nil {
		return err
	}
	for i := range records {
		if ledger := p.ledgers[records[i].Topic]; ledger != nil {
			ledger.wrote(&records[i])
		}
	}
	return nil
}

// Position returns the offset before which a topic is dealt with: processed
// if it is an input, written by an owner or redone if it is an output.
func (p *Partition) Position(topic string) int64 {
	p.writing.Lock()
	defer p.writing.Unlock()
	if ledger := p.ledgers[topic]; ledger != nil {
		return ledger.checkpoint
	}
	return p.positions[topic]
}

// OffsetsLost reports whether the stage has written to this partition before,
// yet its group has no offsets for it. Kafka drops them after seven idle days.
//
// Every position is then zero, which is right for a stage without state. One
// with state would restore nothing, and take all that it published for strays,
// so its Open must look at this and SkipToEnd.
func (p *Partition) OffsetsLost() bool {
	return p.uncommitted && slices.ContainsFunc(p.stage.Outputs, func(topic string) bool { return p.End(topic) > 0 })
}

// End returns where a topic ended when the partition was opened.
func (p *Partition) End(topic string) int64 { return p.openedAt[place{topic, p.Index}] }

// SkipToEnd counts all that a topic held at the opening as dealt with. It is
// for Open, which must then deal with it; nothing is committed until Open returns.
func (p *Partition) SkipToEnd(topic string) {
	if ledger := p.ledgers[topic]; ledger != nil {
		ledger.settle(p.End(topic))
	} else {
		p.positions[topic] = p.End(topic)
	}
}

// Restore replays a topic from an offset up to its Position, for a cache that
// is behind. Everything later reaches the task through Process or Redo.
func (p *Partition) Restore(ctx context.Context, topic string, from int64, visit func(Batch) error) error {
	to := p.Position(topic)
	remaining := p.gauge(p.client.metrics.restoring, topic)
	defer remaining.Set(0)
	restored := p.client.metrics.restored.WithLabelValues(p.stage.Name, topic)
	return p.client.Read(ctx, topic, p.Index, from, to, func(batch Batch) error {
		remaining.Set(float64(to - batch.Next))
		restored.Add(float64(len(batch.Records)))
		return visit(batch)
	})
}

// LastCommitMetadata returns what the last owner's task committed, or "" if the stage starts over.
func (p *Partition) LastCommitMetadata() string {
	return strings.TrimPrefix(p.metadata, p.stage.CommitTag)
}

// commit stores the positions if they moved.
func (p *Partition) commit(ctx context.Context) error {
	if maps.Equal(p.commits(), p.committed) {
		return nil
	}
	return p.confirm(ctx)
}

// confirm stores the positions, which proves that we still own the partition.
// It fails with errFenced if the group has moved on without us.
func (p *Partition) confirm(ctx context.Context) error {
	commits := p.commits()
	request := &kafkago.OffsetCommitRequest{
		GroupID: p.stage.Group, GenerationID: int(p.generation.ID), MemberID: p.generation.MemberID,
		Topics: map[string][]kafkago.OffsetCommit{},
	}
	for topic, commit := range commits {
		request.Topics[topic] = []kafkago.OffsetCommit{{Partition: p.Index, Offset: commit.Offset, Metadata: commit.Metadata}}
	}
	return call(ctx, p.client, "commit offsets to Kafka", p.client.kafka.OffsetCommit, request, func(response *kafkago.OffsetCommitResponse) error {
		for topic, partitions := range response.Topics {
			for _, answer := range partitions {
				if errors.Is(answer.Error, kafkago.IllegalGeneration) || errors.Is(answer.Error, kafkago.UnknownMemberId) ||
					errors.Is(answer.Error, kafkago.RebalanceInProgress) || errors.Is(answer.Error, kafkago.GroupIdNotFound) {
					return retry.Permanent(errFenced)
				}
				if answer.Error != nil {
					return fmt.Errorf("group %s, topic %s: %w", p.stage.Group, topic, answer.Error)
				}
			}
		}
		p.committed = commits
		return nil
	})
}

func (p *Partition) commits() map[string]Commit {
	// The next owner would restore suspects, or miss the writes that lie behind them.
	if p.stage.Changelog && p.hasWritesAhead() {
		return p.committed
	}
	commits := make(map[string]Commit, len(p.positions)+len(p.ledgers))
	metadata := p.metadata
	if p.newMetadata != nil {
		metadata = p.stage.CommitTag + p.newMetadata()
	}
	for topic, position := range p.positions {
		commits[topic] = Commit{Offset: position, Metadata: metadata}
	}
	for topic := range p.ledgers {
		commits[topic] = Commit{Offset: p.Position(topic)}
	}
	return commits
}

func (p *Partition) hasWritesAhead() bool {
	p.writing.Lock()
	defer p.writing.Unlock()
	return slices.ContainsFunc(p.stage.Outputs, func(topic string) bool { return p.ledgers[topic] != nil && len(p.ledgers[topic].ahead) > 0 })
}
