package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// HeaderRetried marks the letter of a record that failed again when it was retried.
const HeaderRetried = "termflow.retried"

// Dismissals returns, by partition, the offset in the dead-letter topic before
// which every letter has been retried or dismissed.
func (p *Pipeline) Dismissals(ctx context.Context) ([]int64, error) {
	if err := p.Refresh(ctx); err != nil {
		return nil, err
	}
	if dismissed := p.Definition().GetDismissed(); len(dismissed) == p.Partitions() {
		return slices.Clone(dismissed), nil
	}
	// The first release kept them as a group's offsets, which expire.
	topic := p.Topic(DeadLetters)
	commits, err := p.Kafka.Committed(ctx, p.RetriedGroup(), kafka.Layout{topic: p.Partitions()})
	dismissed := make([]int64, p.Partitions())
	for partition, commit := range commits[topic] {
		dismissed[partition] = commit.Offset
	}
	return dismissed, err
}

// Dismiss closes the letters before these offsets. It never reopens any.
func (p *Pipeline) Dismiss(ctx context.Context, before []int64) error {
	return p.Update(ctx, func(definition *pb.Definition) error {
		dismissed := slices.Clone(before)
		for partition, offset := range definition.GetDismissed() {
			dismissed[partition] = max(dismissed[partition], offset)
		}
		definition.Dismissed = dismissed
		return nil
	})
}

// MigrateDismissals moves the first release's into the settings topic.
func (p *Pipeline) MigrateDismissals(ctx context.Context) error {
	dismissed, err := p.Dismissals(ctx)
	if err != nil || sum(dismissed) == 0 {
		return err
	}
	return p.Dismiss(ctx, dismissed)
}

// ReadLetters passes every retained dead letter, and whether it has been
// retried or dismissed. It returns where the partitions end.
//
// A stage that has lost its offsets fails on the same records again. Those
// letters count as dismissed if their earlier twins are.
func (p *Pipeline) ReadLetters(ctx context.Context, visit func(letter kafka.Record, dismissed bool) error) ([]int64, error) {
	before, err := p.Dismissals(ctx)
	if err != nil {
		return nil, err
	}
	closed := map[string]bool{}
	return p.ReadFrom(ctx, p.Topic(DeadLetters), nil, func(letter kafka.Record) error {
		failure := strings.Join([]string{
			letter.Header(HeaderGroup), letter.Header(HeaderOriginLog), letter.Header(kafka.HeaderTopic),
			letter.Header(kafka.HeaderPartition), letter.Header(kafka.HeaderOffset), string(letter.Key),
		}, " ")
		if letter.Offset < before[letter.Partition] {
			closed[failure] = true
		} else if letter.Header(HeaderRetried) != "" {
			delete(closed, failure)
		}
		return visit(letter, closed[failure])
	})
}
