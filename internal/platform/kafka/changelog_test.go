package kafka_test

import (
	"context"
	"errors"
	"testing"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func TestAChangelogIsNotCommittedWhileItsWritesLieBehindASuspect(t *testing.T) {
	t.Parallel()
	for changelog, want := range map[bool]int64{false: 1, true: 0} {
		r, crash := newRig(t), errors.New("crashed while redoing")
		r.produce("in", "a")
		open := func(_ context.Context, p *kafka.Partition) (kafka.Task, error) {
			return kafka.Task{
				Process: func(ctx context.Context, _ []kafka.Record) error {
					r.produce("out", "late write of a former owner")
					return p.Write(ctx, []kafka.Record{{Topic: "out", Key: []byte("a")}})
				},
				Redo: func(context.Context, []kafka.Record) error { return crash },
			}, nil
		}
		err := r.client.Run(kafkatest.Context(t), kafka.Stage{Group: "copier", Inputs: []string{"in"}, Outputs: []string{"out"}, Changelog: changelog, Open: open})
		if got := r.committed("in"); !errors.Is(err, crash) || got != want || r.committed("out") != 0 {
			t.Errorf("as a changelog (%v), it ended with %v at input offset %d, want %d", changelog, err, got, want)
		}
	}
}
