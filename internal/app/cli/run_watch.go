package cli

import (
	"context"
	"errors"
	"os"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
)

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

// watch does a plain run's work, then prints a line each time the corpus has
// settled after a change. Failures do not end it.
func (r *runner) watch(ctx context.Context, load corpus.LoadRequest) error {
	request := corpus.WatchRequest{
		LoadRequest: load, Interval: r.flags.WatchInterval,
		Loaded: func(result corpus.LoadResult) {
			_ = r.report(result)
			r.say("Watching for changes; press Ctrl-C to stop.")
		},
		Settled: func(status *corpus.Status, newFailures []manifest.Failure) {
			_ = r.nameFailures(newFailures)
			r.say("Settled: %s, %s failed.", display.Plural(status.Documents, "document"), display.Count(status.Failed))
		},
	}
	if r.listener != nil {
		defer r.listener.Close()
		request.Beside = func(ctx context.Context, c *corpus.Corpus) error {
			r.say("Serving on %s while loading.", web.URL(r.listener))
			return web.New(query.New(c), r.serving.Web, r.log, nil).Serve(ctx, r.listener)
		}
	}
	return corpus.Watch(ctx, r.options, r.log, request)
}
