package corpus

import (
	"context"
	"errors"
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/services/joiner"
)

// WriteSearchLog runs a server's writer until it fails or ctx ends, and then gives it a moment to finish.
func (c *Corpus) WriteSearchLog(ctx context.Context, writer *searchlog.Writer) error {
	if err := c.writeSearchLog(ctx, writer); ctx.Err() == nil {
		return err
	}
	const moment = 2 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), moment)
	defer cancel()
	return writer.Flush(ctx, c.Pipeline.Settings)
}

func (c *Corpus) writeSearchLog(ctx context.Context, writer *searchlog.Writer) error {
	// During a reset, the log's topics and group would otherwise come back.
	if err := c.Pipeline.Settings.Check(c.Options.WithRetryDeadline(ctx)); err != nil {
		return err
	}
	write := func(ctx context.Context) error { return writer.Run(ctx, c.Pipeline.Settings) }
	if c.Options.Embedded() && !c.loading {
		return c.besideJoiner(ctx, write)
	}
	return write(ctx)
}

// JoinSearches joins the events that a data folder's server has left. On a cluster that is the indexer's job.
func (c *Corpus) JoinSearches(ctx context.Context) error {
	if !c.Options.Embedded() {
		return nil
	}
	first, err := c.Pipeline.Progress.MeasureOptional(ctx, searchlog.Joiner)
	if err != nil || first.Lag() == 0 {
		return err
	}
	// A server's own joiner needs only a moment, and one more would make the group rebalance twice.
	const moment = 500 * time.Millisecond
	passed := func(ctx context.Context) error {
		return progress.Poll(ctx, func() (bool, error) {
			report, err := c.Pipeline.Progress.MeasureOptional(ctx, searchlog.Joiner)
			return report.Passed(&first), err
		})
	}
	brief, cancel := context.WithTimeout(ctx, moment)
	defer cancel()
	if err := passed(brief); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return c.besideJoiner(ctx, passed)
}

// besideJoiner runs the joiner for as long as during takes, since a data folder has no indexer that is always there.
func (c *Corpus) besideJoiner(ctx context.Context, during func(context.Context) error) error {
	return c.Pipeline.RunWhile(ctx, settings.Epoch{}, []pipeline.Service{joiner.Service(c.Pipeline, nil)}, during)
}
