package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/output"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/retry"
)

const narrateEvery = 500 * time.Millisecond

// watch does a plain run's work, then follows changes until it is interrupted.
func (r *runner) watch(ctx context.Context) error {
	report, err := r.load(ctx)
	if err == nil {
		err = r.conclude(ctx, report)
	}
	if err != nil && !errors.Is(err, command.ErrSomeFailed) {
		return err
	}
	r.say("Watching for changes; press Ctrl-C to stop.")
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		r.scanner.Watch(groupCtx, r.flags.WatchInterval, r.sources)
		return nil
	})
	group.Go(func() error { return r.narrate(groupCtx) })
	return pipeline.UnlessStopped(ctx, group.Wait())
}

// narrate prints a line each time the corpus has settled after a change.
func (r *runner) narrate(ctx context.Context) error {
	census := r.corpus.NewCensus()
	var last []pipeline.StageProgress
	var named []pipeline.Failure
	for {
		progress, err := r.corpus.Progress(ctx, r.chain.Epoch.Number, r.chain.Indexer)
		if err != nil {
			return err
		}
		if last == nil || progress.Settled() && !slices.Equal(progress.Stages, last) {
			status, err := r.corpus.Status(ctx, census, r.chain.Indexer)
			if err != nil {
				return err
			}
			if last != nil {
				_ = r.nameFailures(slices.DeleteFunc(slices.Clone(status.Failures), // they do not end a watch
					func(f pipeline.Failure) bool { return slices.Contains(named, f) }))
				r.say("Settled: %s, %s failed.", output.Plural(status.Documents, "document"), output.Count(status.Failed))
			}
			last, named = progress.Stages, status.Failures
		}
		if r.showProgress(progress); progress.Settled() {
			r.progress.Clear()
		}
		if err := retry.Sleep(ctx, min(r.flags.WatchInterval, narrateEvery)); err != nil {
			return err
		}
	}
}
