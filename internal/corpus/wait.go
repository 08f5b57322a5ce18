package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
)

// ErrNotSettled means that Wait has given up.
var ErrNotSettled = errors.New("the pipeline has not settled")

// Wait waits until running services have settled the corpus, through outages and
// rebuilds. A timeout of 0 means none.
func (c *Corpus) Wait(ctx context.Context, timeout time.Duration) error {
	waiting := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	const pause = 100 * time.Millisecond
	for {
		settled, problem := c.settledNow(waiting)
		if settled {
			return nil
		}
		if errors.Is(problem, silence.ErrSilent) {
			return problem
		}
		if problem == nil && c.Options.Embedded() && !c.Folder.HasWriter() {
			// The writer may have finished, and settled it, since we looked.
			if settled, _ := c.settledNow(waiting); !settled {
				return fmt.Errorf("%w, and nothing is working on it; `termflow scan` finishes the work", ErrNotSettled)
			}
		}
		if problem != nil && waiting.Err() == nil {
			c.Options.Observer.Step(problem.Error())
		}
		if retry.Sleep(waiting, pause) != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%w within %s; check that every service with lag is running", ErrNotSettled, timeout))
		}
	}
}

func (c *Corpus) settledNow(ctx context.Context) (bool, error) {
	if err := c.Pipeline.Settings.Refresh(ctx); err != nil {
		return false, err
	}
	epoch, err := c.Pipeline.Settings.Active()
	if err != nil {
		return false, err
	}
	indexer, err := c.Indexer(ctx)
	if err != nil {
		return false, err
	}
	report, err := c.Pipeline.Progress.Measure(ctx, epoch.Number, indexer)
	if err != nil {
		return false, err
	}
	c.Options.Observer.Progress(report)
	// A script's next step is often a search, which should see every write.
	if report.Settled() && indexer == topology.ElasticIndexer && c.Options.Elastic.Enabled() {
		index, err := c.Index(ctx)
		if err == nil {
			err = index.Refresh(ctx, epoch.Number)
		}
		return err == nil, err
	}
	return report.Settled(), nil
}
