package progress

import (
	"context"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

// AwaitPassage waits until what the inbox holds now in some partitions has passed
// through an epoch's chain. Unlike settling, that takes no lull: each stage is held
// only to what its inputs had when the stage before it was done.
func (m *Meter) AwaitPassage(ctx context.Context, epoch int, indexer topology.Indexer, partitions []int) error {
	loader := topology.Loader
	loader.Inputs = []topology.Role{topology.Inbox} // a scan's requests are not on the way
	chain := []topology.Stage{loader, topology.Tokenizer, topology.TFIDF}
	if indexer != topology.NoIndexer {
		chain = append(chain, indexer.Stage())
	}
	for _, stage := range chain {
		if err := m.awaitStage(ctx, m.Settings.Topology.EpochStage(epoch, stage), partitions); err != nil {
			return err
		}
	}
	return nil
}

func (m *Meter) awaitStage(ctx context.Context, stage kafka.Stage, partitions []int) error {
	inputs := kafka.Layout{}
	for _, topic := range stage.Inputs {
		inputs[topic] = m.Settings.Partitions()
	}
	ends, err := m.Settings.Kafka.Ends(ctx, inputs)
	if err != nil {
		return err
	}
	return Poll(ctx, func() (bool, error) {
		commits, err := m.Settings.Kafka.Committed(ctx, stage.Group, inputs)
		if err != nil {
			return false, err
		}
		behind := func(topic string) bool {
			return slices.ContainsFunc(partitions, func(i int) bool { return commits[topic][i].Offset < ends[topic][i] })
		}
		return !slices.ContainsFunc(stage.Inputs, behind), nil
	})
}

// Poll calls done until it reports true or fails.
func Poll(ctx context.Context, done func() (bool, error)) error {
	const shortestPause, longestPause = 10 * time.Millisecond, 250 * time.Millisecond
	for began := time.Now(); ; {
		if finished, err := done(); finished || err != nil {
			return err
		}
		// Pausing for a fixed share of the wait so far keeps the overshoot small.
		if err := retry.Sleep(ctx, min(shortestPause+time.Since(began)/40, longestPause)); err != nil {
			return err
		}
	}
}
