package corpus

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/corpus/metadata"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
)

// Open is the pipeline's, followed by recovery if the data folder has lost writes.
func (c *Corpus) Open(ctx context.Context) error {
	if err := c.Pipeline.Open(ctx); err != nil {
		return err
	}
	return c.recoverLoss(ctx)
}

// OpenOnceStarted opens the corpus and checks its topics, for a command that is often run
// right after the services were started. On a cluster it gives them a moment to create
// the pipeline and, if need be, to record their sources.
func (c *Corpus) OpenOnceStarted(ctx context.Context, needSources bool) error {
	const patience, pause = 5 * time.Second, 200 * time.Millisecond
	for deadline := time.Now().Add(patience); ; {
		err := c.Open(ctx)
		switch {
		case err == nil && needSources && len(c.Pipeline.Settings.Definition().GetSources()) == 0:
			err = errors.New("the corpus has no sources; start a loader with --source, or use `termflow run`")
		case err == nil:
			return c.Pipeline.Settings.Check(ctx)
		case !errors.Is(err, pipeline.ErrNoPipeline):
			return err
		}
		if c.Options.Embedded() || time.Now().After(deadline) || retry.Sleep(ctx, pause) != nil {
			return err
		}
	}
}

// Create is the pipeline's, with the recovery of Open.
func (c *Corpus) Create(ctx context.Context) error {
	if !c.Options.Embedded() {
		return c.Pipeline.Create(ctx)
	}
	opened := c.Open(ctx)
	if opened != nil && !errors.Is(opened, pipeline.ErrNoPipeline) {
		return opened
	}
	if err := c.Pipeline.Create(ctx); err != nil || opened == nil {
		return err
	}
	return c.recoverLoss(ctx) // or a loss from before a reset would count against what is loaded next
}

// recoverLoss runs in whichever command comes first, since it must precede any
// write. It is quick, and leaves the rebuild to the next chain.
func (c *Corpus) recoverLoss(ctx context.Context) (err error) {
	if !c.Options.Embedded() {
		return nil
	}
	isWriter := c.folder.IsWriter()
	if !isWriter && c.folder.HasWriter() {
		return nil // that one has seen to it
	}
	if lost, err := c.hasLostWrites(ctx); !lost {
		return err
	}
	if !isWriter {
		if err := c.LockWriter(); errors.Is(err, datadir.ErrBusy) {
			return nil
		} else if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.folder.UnlockWriter()) }()
		c.Pipeline.Log.Warn("the data folder has lost writes, as after a power cut; the next `termflow run` or `termflow scan` mends it")
	}
	// The caches may be ahead of the topics that they mirror.
	if err := os.RemoveAll(c.Options.CacheDir("")); err != nil {
		return err
	}
	if err := metadata.Rescue(ctx, c.Pipeline); err != nil {
		return err
	}
	return c.Pipeline.Recover(ctx, c.folder.Loss())
}

func (c *Corpus) hasLostWrites(ctx context.Context) (bool, error) {
	shared := topology.TopicNames(c.Pipeline.SharedTopics())
	if cluster, err := c.Pipeline.Kafka.Describe(ctx, shared...); err != nil || len(cluster.Topics) < len(shared) {
		return false, err // a reset is under way, which Check will say
	}
	if loss := c.folder.Loss(); loss != "" && loss != c.Pipeline.Settings.Definition().GetRecoveredLoss() {
		return true, nil
	}
	if shows, err := c.Pipeline.Progress.ShowsLoss(ctx); !shows {
		return false, err
	}
	err := c.folder.RecordLoss() // recovery removes the evidence, and may be interrupted
	return err == nil, err
}
