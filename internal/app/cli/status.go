package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
)

type statusOptions struct {
	Output  output.Options
	Wait    bool          `flag:"wait" help:"Wait until the pipeline has settled. The exit status is then 3 if some documents failed."`
	Timeout time.Duration `flag:"timeout" min:"0s" help:"Give up waiting after this long; 0 means never."`
	indexOptions
}

func statusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use: "status", Short: "Show each stage's lag, the corpus's size and failures, and whether it has settled", Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Status", &options)
	anyState := func(*corpus.Corpus) error { return nil }
	return withStartingCorpus(cmd, anyState, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		indexer := c.ExpectedIndexer()
		if options.NoIndex {
			indexer = pipeline.NoIndexer
		}
		if err := c.Check(ctx); err != nil {
			return err
		}
		var waitErr error
		if options.Wait {
			if waitErr = awaitSettled(ctx, con, c, indexer, options.Timeout); waitErr != nil && !errors.Is(waitErr, errNotSettled) {
				return waitErr
			}
		}
		status, err := c.Status(ctx, c.NewCensus(), indexer)
		if err != nil {
			return err
		}
		con.progress.Clear()
		if err := errors.Join(printStatus(con, options.Output, status), waitErr); err != nil {
			return err
		}
		if err := con.nameFailures(status.Failures); options.Wait {
			return err
		}
		return nil
	})
}

var errNotSettled = errors.New("the pipeline has not settled")

// awaitSettled waits for running services, through outages and rebuilds.
func awaitSettled(ctx context.Context, con *console, c *corpus.Corpus, indexer pipeline.Indexer, timeout time.Duration) error {
	waiting := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	const pause = 100 * time.Millisecond
	var problem error
	for {
		var settled bool
		if settled, problem = settledNow(waiting, con, c, indexer); settled {
			return nil
		}
		if errors.Is(problem, silence.ErrSilent) {
			return problem
		}
		if problem == nil && c.Options.Embedded() && !c.Folder().HasWriter() {
			// The writer may have finished, and settled it, since we looked.
			if settled, _ := settledNow(waiting, con, c, indexer); !settled {
				return fmt.Errorf("%w, and nothing is working on it; `termflow scan` finishes the work", errNotSettled)
			}
		}
		if problem != nil && waiting.Err() == nil {
			con.progress.Set(problem.Error())
		}
		if retry.Sleep(waiting, pause) != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%w within %s; check that every service with lag is running", errNotSettled, timeout))
		}
	}
}

func settledNow(ctx context.Context, con *console, c *corpus.Corpus, indexer pipeline.Indexer) (bool, error) {
	if err := c.Refresh(ctx); err != nil {
		return false, err
	}
	epoch, err := c.Active()
	if err != nil {
		return false, err
	}
	progress, err := c.Progress(ctx, epoch.Number, indexer)
	if err != nil {
		return false, err
	}
	con.showProgress(progress)
	if !progress.Settled() {
		return false, nil
	}
	// A script's next step is often a search, which should see every write.
	if indexer == pipeline.ElasticIndexer && c.Options.Elastic.Enabled() {
		index, err := c.Index(ctx)
		if err == nil {
			err = index.Refresh(ctx, epoch.Number)
		}
		return err == nil, err
	}
	return true, nil
}

func printStatus(con *console, format output.Options, status *corpus.Status) error {
	w := output.New(con.out, format, output.Column{Name: "name"}, output.Column{Name: "value"})
	if format.Format == output.JSONL {
		return errors.Join(w.Write(status), w.Close())
	}
	var err error
	row := func(name string, value any) { err = errors.Join(err, w.Write(nil, name, value)) }
	row("pipeline", status.Pipeline)
	row("settled", status.Settled)
	for _, source := range status.Sources {
		row("source", source)
	}
	row("analysis", strings.Join(status.Analysis, " "))
	row("partitions", status.Partitions)
	row("epoch", status.Epoch)
	if status.Rebuilding > 0 {
		row("rebuilding into epoch", status.Rebuilding)
	}
	row("documents", status.Documents)
	row("bytes", output.Size(status.Bytes))
	row("vocabulary", status.Vocabulary)
	row("offloaded", status.Offloaded)
	row("skipped", status.Skipped)
	row("failed", status.Failed)
	if status.Kept > 0 {
		row("kept at their last good version", status.Kept)
	}
	for _, stage := range status.Stages {
		row(stage.Name+" lag", stage.Lag+stage.Unaccounted)
	}
	row("partitions rescoring", status.Rescoring)
	return errors.Join(err, w.Close())
}
