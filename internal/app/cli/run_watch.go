package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/retry"
)

const narrateEvery = 500 * time.Millisecond

// listenOptions lets a watching run serve the web page too.
type listenOptions struct {
	Listen string `flag:"listen" placeholder:"ADDR" help:"With --watch, serve the web page and the API on this address, such as 127.0.0.1:8080."`
	Web    web.Options
}

// listen opens --listen, if it is given, before any work is done.
func (r *runner) listen(ctx context.Context) (err error) {
	address := r.serving.Listen
	switch {
	case address == "", !r.flags.Watch && address == os.Getenv(config.EnvName("listen")): // the variable is meant for serve
		return nil
	case !r.flags.Watch:
		return command.Usage(errors.New("--listen needs --watch, since a plain run ends once it has settled; or use `termflow serve` afterwards"))
	}
	if err := r.serving.Web.Validate(address); err != nil {
		return command.Usage(err)
	}
	r.listener, err = web.Listen(ctx, address)
	return err
}

// watchAndServe is watch with the web page beside it from the start.
func (r *runner) watchAndServe(ctx context.Context) error {
	if r.listener == nil {
		return r.watch(ctx)
	}
	explorer := query.New(r.corpus, func() pipeline.Indexer { return r.chain.Indexer })
	r.say("Serving on %s while loading.", web.URL(r.listener))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return web.New(explorer, r.serving.Web, r.log, nil).Serve(ctx, r.listener) })
	group.Go(func() error { return r.watch(ctx) })
	return group.Wait()
}

// watch does a plain run's work, then follows changes until it is interrupted.
func (r *runner) watch(ctx context.Context) error {
	var told narration
	err := r.mendingOnce(ctx, func() error {
		return r.corpus.Run(ctx, r.chain, func(ctx context.Context) error {
			err := r.load(ctx)
			if err == nil {
				err = r.conclude(ctx)
			}
			if err != nil && !errors.Is(err, command.ErrSomeFailed) {
				return err
			}
			r.say("Watching for changes; press Ctrl-C to stop.")
			return r.follow(ctx, &told)
		})
	})
	for errors.Is(err, errGrown) {
		r.tidy(ctx)
		err = pipeline.UnlessStopped(ctx, r.corpus.Run(ctx, r.chain, func(ctx context.Context) error { return r.follow(ctx, &told) }))
	}
	return err
}

// follow scans and narrates until it is interrupted, or returns errGrown.
func (r *runner) follow(ctx context.Context, told *narration) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		r.scanner.Watch(groupCtx, r.flags.WatchInterval, r.sources)
		return nil
	})
	group.Go(func() error { return r.narrate(groupCtx, told) })
	if r.options.Embedded() {
		group.Go(func() error { return r.awaitGrowth(groupCtx) })
	}
	return pipeline.UnlessStopped(ctx, group.Wait())
}

// narration is what narrate has last told of.
type narration struct {
	stages   []pipeline.StageProgress
	failures []pipeline.Failure
}

// narrate prints a line each time the corpus has settled after a change.
func (r *runner) narrate(ctx context.Context, told *narration) error {
	census := r.corpus.NewCensus()
	for {
		progress, err := r.corpus.Progress(ctx, r.chain.Epoch.Number, r.chain.Indexer)
		if err != nil {
			return err
		}
		if told.stages == nil || progress.Settled() && !slices.Equal(progress.Stages, told.stages) {
			status, err := r.corpus.Status(ctx, census, r.chain.Indexer)
			if err != nil {
				return err
			}
			// The loader alone moves when it tries a postponed object again, which is no news.
			if told.stages != nil && (!slices.Equal(status.Failures, told.failures) || pastLoader(progress.Stages) != pastLoader(told.stages)) {
				_ = r.nameFailures(slices.DeleteFunc(slices.Clone(status.Failures), // they do not end a watch
					func(f pipeline.Failure) bool { return slices.Contains(told.failures, f) }))
				r.say("Settled: %s, %s failed.", display.Plural(status.Documents, "document"), display.Count(status.Failed))
			}
			*told = narration{progress.Stages, status.Failures}
		}
		if r.showProgress(progress); progress.Settled() {
			r.progress.Clear()
		}
		if err := retry.Sleep(ctx, min(r.flags.WatchInterval, narrateEvery)); err != nil {
			return err
		}
	}
}

// pastLoader counts the records that the stages after the loader have processed.
func pastLoader(stages []pipeline.StageProgress) (done int64) {
	loader := slices.IndexFunc(stages, func(stage pipeline.StageProgress) bool { return stage.Name == "loader" })
	for _, stage := range stages[loader+1:] {
		done += stage.Done
	}
	return done
}
