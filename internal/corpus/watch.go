package corpus

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/services/loader"
)

// WatchRequest is a load that goes on following changes.
type WatchRequest struct {
	LoadRequest

	Schedule loader.Schedule
	// Beside, if set, runs from the start of the load, as a web server does.
	Beside func(context.Context, *Corpus) error
	// Loaded gets the first result.
	Loaded func(LoadResult)
	// Settled is called each time the corpus has settled after a change.
	Settled func(status *Status, newFailures []manifest.Failure)
	// Switched is called when another process's rebuild has replaced the epoch.
	Switched func(settings.Epoch)
}

// watch is one call of Watch.
type watch struct {
	*load

	request WatchRequest
	// loaded is set once the first result is out.
	loaded bool
	// What Settled has last been told of.
	toldStages   []progress.Stage
	toldFailures []manifest.Failure
	// Measuring the data folder walks all its files, so it waits until sizeAt, and for the stages to move.
	sizeAt      time.Time
	sizedStages []progress.Stage
	sizedGrowth int64
}

var errGrown = errors.New("the data folder has grown")

// Watch does what Load does, and then follows changes until ctx ends.
func Watch(ctx context.Context, options Options, log *zap.Logger, request WatchRequest) error {
	return withLoad(ctx, options, log, request.LoadRequest, func(l *load) error {
		l.chain.watching = true
		w := &watch{load: l, request: request}
		group, ctx := errgroup.WithContext(ctx)
		if request.Beside != nil {
			group.Go(func() error { return request.Beside(l.chain.patient(ctx), l.Corpus) })
		}
		group.Go(func() error { return w.loadAndFollow(ctx) })
		return group.Wait()
	})
}

func (w *watch) loadAndFollow(ctx context.Context) error {
	err := w.mendingOnce(ctx, func() error { return w.run(ctx, w.chain, w.throughRebuilds) })
	for errors.Is(err, errGrown) {
		w.tidy(ctx)
		err = w.run(ctx, w.chain, w.throughRebuilds)
	}
	if w.loaded {
		return pipeline.UnlessStopped(ctx, err)
	}
	return err
}

// throughRebuilds does the watch's work in the chain's epoch, and then in each that replaces it.
func (w *watch) throughRebuilds(ctx context.Context) (err error) {
	if err := w.Folder.LockWatch(); err != nil {
		return err
	}
	for {
		if err := w.Pipeline.Settings.WhileLive(ctx, w.chain.epoch.Number, w.work); !errors.Is(err, settings.ErrRetired) {
			return err
		}
		if w.chain.epoch, err = w.Pipeline.Settings.Active(); err != nil {
			return err
		}
		w.request.Switched(w.chain.epoch)
	}
}

func (w *watch) work(ctx context.Context) error {
	if !w.loaded {
		result, err := w.loadAndPrint(ctx, func(ctx context.Context, work func(context.Context) error) error { return work(ctx) })
		if err != nil {
			return err
		}
		w.loaded = true
		w.request.Loaded(result)
	}
	return w.follow(ctx)
}

// follow scans and reports until ctx ends, or returns errGrown when it is time to tidy.
func (w *watch) follow(ctx context.Context) error {
	asked := make(chan struct{}, 1)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		w.scanner.Watch(groupCtx, w.request.Schedule, w.request.Sources, asked)
		return nil
	})
	group.Go(func() error { return w.keepLooking(groupCtx, asked) })
	return pipeline.UnlessStopped(ctx, group.Wait())
}

// keepLooking looks less often at a settled corpus, until a scan asks for something. It
// still has to look, since pushes and other processes bring work too.
func (w *watch) keepLooking(ctx context.Context, asked <-chan struct{}) error {
	const busyPause, settledPause = 500 * time.Millisecond, 2 * time.Second
	view, interval := w.Pipeline.NewManifestView(), w.request.Schedule.Interval
	for {
		settled, err := w.look(ctx, view)
		if err != nil {
			return err
		}
		if settled {
			select {
			case <-asked:
			case <-time.After(min(interval, settledPause) - busyPause):
			case <-ctx.Done():
			}
		}
		if err := retry.Sleep(ctx, min(interval, busyPause)); err != nil {
			return err
		}
	}
}

// look measures the corpus once.
func (w *watch) look(ctx context.Context, view *manifest.View) (settled bool, err error) {
	report, err := w.Pipeline.Progress.Measure(ctx, w.chain.epoch.Number, w.chain.indexer)
	if err != nil {
		return false, err
	}
	if w.toldStages == nil || report.Settled() && !slices.Equal(report.Stages, w.toldStages) {
		if err := w.tell(ctx, view, report.Stages); err != nil {
			return false, err
		}
	}
	growth := int64(urgentGrowth)
	if report.Settled() && len(w.Pipeline.Settings.Epochs()) == 1 {
		growth = tidyGrowth
		w.Options.Observer.Step("")
	} else {
		w.Options.Observer.Progress(report)
	}
	return report.Settled(), w.checkGrowth(report.Stages, growth)
}

// checkGrowth returns errGrown if the data folder has grown by a factor.
func (w *watch) checkGrowth(stages []progress.Stage, growth int64) error {
	const rest = 100 // times as long as it took
	began := time.Now()
	if !w.Options.Embedded() || began.Before(w.sizeAt) || growth == w.sizedGrowth && slices.Equal(stages, w.sizedStages) {
		return nil
	}
	grown := w.Folder.Grown(growth)
	w.sizeAt, w.sizedStages, w.sizedGrowth = began.Add(max(time.Second, rest*time.Since(began))), stages, growth
	if grown {
		return errGrown
	}
	return nil
}

func (w *watch) tell(ctx context.Context, view *manifest.View, stages []progress.Stage) error {
	status, err := w.Status(ctx, view)
	if err != nil {
		return err
	}
	// The loader alone moves when it tries a postponed object again, which is no news.
	news := !slices.Equal(status.Failures, w.toldFailures) || pastLoader(stages) != pastLoader(w.toldStages)
	if w.toldStages != nil && news {
		told := func(f manifest.Failure) bool { return slices.Contains(w.toldFailures, f) }
		w.request.Settled(status, slices.DeleteFunc(slices.Clone(status.Failures), told))
	}
	w.toldStages, w.toldFailures = stages, status.Failures
	return nil
}

// pastLoader counts the records that the stages after the loader have processed.
func pastLoader(stages []progress.Stage) (done int64) {
	at := slices.IndexFunc(stages, func(stage progress.Stage) bool { return stage.Name == topology.Loader.Name })
	for _, stage := range stages[at+1:] {
		done += stage.Done
	}
	return done
}
