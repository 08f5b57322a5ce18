package corpus

import (
	"context"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Compact drops an embedded corpus's superseded records, and the requests that
// the loader has served.
func (c *Corpus) Compact(ctx context.Context) error {
	requests := c.Topic(pipeline.Sources)
	commits, err := c.Kafka.Committed(ctx, c.LoaderStage().Group, kafka.Layout{requests: c.Partitions()})
	if err != nil {
		return err
	}
	consumed := datadir.Consumed{}
	for _, commit := range commits[requests] {
		consumed[requests] = append(consumed[requests], commit.Offset)
	}
	return c.folder.Compact(ctx, consumed)
}
