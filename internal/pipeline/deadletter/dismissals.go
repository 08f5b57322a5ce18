package deadletter

import (
	"context"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Dismissals returns, by partition, the offset in the dead-letter topic before
// which every letter has been retried or dismissed.
func (q *Queue) Dismissals(ctx context.Context) ([]int64, error) {
	if err := q.Settings.Refresh(ctx); err != nil {
		return nil, err
	}
	if dismissed := q.Settings.Definition().GetDismissed(); len(dismissed) == q.Settings.Partitions() {
		return slices.Clone(dismissed), nil
	}
	// The first release kept them as a group's offsets, which expire.
	names := q.Settings.Topology
	return q.Settings.Kafka.Positions(ctx, names.RetriedGroup(), names.Topic(topology.DeadLetters), q.Settings.Partitions())
}

// Dismiss closes the letters before these offsets. It never reopens any.
func (q *Queue) Dismiss(ctx context.Context, before []int64) error {
	return q.Settings.Update(ctx, func(definition *pb.Definition) error {
		dismissed := slices.Clone(before)
		for partition, offset := range definition.GetDismissed() {
			dismissed[partition] = max(dismissed[partition], offset)
		}
		definition.Dismissed = dismissed
		return nil
	})
}

// MigrateDismissals moves the first release's into the settings topic.
func (q *Queue) MigrateDismissals(ctx context.Context) error {
	dismissed, err := q.Dismissals(ctx)
	if err != nil || slices.Max(dismissed) == 0 {
		return err
	}
	return q.Dismiss(ctx, dismissed)
}

// Read passes every retained dead letter, and whether it has been
// retried or dismissed. It returns where the partitions end.
//
// A stage that has lost its offsets fails on the same records again. Those
// letters count as dismissed if their earlier twins are.
func (q *Queue) Read(ctx context.Context, visit func(letter kafka.Record, dismissed bool) error) ([]int64, error) {
	before, err := q.Dismissals(ctx)
	if err != nil {
		return nil, err
	}
	closed := map[string]bool{}
	return q.Records.ReadFrom(ctx, q.Settings.Topology.Topic(topology.DeadLetters), nil, func(letter kafka.Record) error {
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
