package cli

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/push"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// indexOptions is shared by the commands that can do without an index.
type indexOptions struct {
	NoIndex bool `flag:"no-index" help:"Leave the search index out."`
}

type runOptions struct {
	Output output.Options
	indexOptions
	Watch         bool          `flag:"watch" help:"Keep following changes after the first result, until interrupted."`
	WatchInterval time.Duration `flag:"watch-interval" default:"2s" min:"10ms" help:"Pause between two scans of --watch. Each lists every object. Unless it is set, a folder whose file events arrive is scanned once a minute."`
	Scan          loader.ScanOptions
	Loader        loader.Options
}

// runner is one `termflow run`.
type runner struct {
	*console

	flags    runOptions
	reading  loader.ReadOptions
	analysis settings.AnalysisOptions
	scoring  tfidf.Options
	external externalOptions
	serving  listenOptions

	began time.Time
	// listener is nil without --listen.
	listener net.Listener
}

func runCommand() *cobra.Command {
	r := &runner{}
	cmd := &cobra.Command{
		Use:   "run SOURCE...",
		Short: "Load folders, files or S3 prefixes and print each document's keywords",
		Long: `Runs all four services in this process until the corpus has settled. Sources add up:
a later run with the same --data joins the same corpus, and reads only what has changed.`,
		Example: `  termflow run docs
  termflow run s3://bucket/reports --format jsonl --top 20
  termflow run reviews.csv --text-field body --id-field id
  termflow run --watch --listen 127.0.0.1:8080 --allow-write`,
	}
	config.Bind(cmd.Flags(), "Run", &r.flags)
	config.Bind(cmd.Flags(), "Scoring", &r.scoring)
	config.Bind(cmd.Flags(), "Analysis", &r.analysis)
	config.Bind(cmd.Flags(), "Reading", &r.reading)
	config.Bind(cmd.Flags(), "Web", &r.serving)
	r.external.bind(cmd.Flags())
	command.AddCommonFlags(cmd, "format top phrases language watch text-field id-field elasticsearch s3-endpoint")
	return withConsole(cmd, r.run)
}

func (r *runner) run(ctx context.Context, con *console, args []string) error {
	r.console, r.began = con, time.Now()
	r.options.NoIndex = r.flags.NoIndex
	request, err := r.request(args)
	if err != nil {
		return command.Usage(err)
	}
	if err := r.listen(ctx); err != nil {
		return err
	}
	if r.flags.Watch {
		return r.watch(ctx, request)
	}
	result, err := corpus.Load(ctx, r.options, r.log, request)
	if err != nil {
		return err
	}
	return r.report(result)
}

func (r *runner) request(args []string) (corpus.LoadRequest, error) {
	analysis, analysisErr := r.analysis.Analysis()
	sources, sourcesErr := source.ParseAll(args)
	_, convertErr := r.options.Converting.Parse()
	pushed := r.serving.Web.AllowWrite && r.serving.Listen != "" && r.flags.Watch
	switch input := r.external.input; {
	case r.serving.Web.AllowWrite && !pushed && os.Getenv(config.EnvName("allow-write")) == "": // the variable is meant for serve
		return corpus.LoadRequest{}, errors.New("--allow-write needs a server to take the pushes; add --watch --listen 127.0.0.1:8080")
	case r.serving.Web.SearchLog && r.serving.Listen == "" && os.Getenv(config.EnvName("search-log")) == "":
		return corpus.LoadRequest{}, errors.New("--search-log needs a server whose searches to log; add --watch --listen 127.0.0.1:8080, or give it to `termflow serve`")
	case len(args)+len(input.Topics)+len(input.Retire) == 0 && !pushed:
		return corpus.LoadRequest{}, errors.New("name a folder, a file or s3://bucket/prefix to load, or take pushes with --watch --listen 127.0.0.1:8080 --allow-write")
	}
	external, externalErr := r.external.request(r.options.Embedded(), r.reading)
	return corpus.LoadRequest{
		Sources: sources, Read: r.reading, Scan: r.flags.Scan, Loader: r.flags.Loader,
		Analysis: analysis, Scoring: r.scoring, External: external, Pushed: pushed, Printer: r.printer(),
	}, errors.Join(sourcesErr, analysisErr, r.reading.Validate(), convertErr, externalErr)
}

// externalOptions are the flags of `termflow run` for topics that others write or read.
type externalOptions struct {
	input struct {
		router.Options

		Retire []string `flag:"retire-input-topic" placeholder:"TOPIC" help:"Stop reading a topic that an earlier run named. Its documents stay."`
	}
	output   exporter.Options
	registry avro.Options
}

func (e *externalOptions) bind(flags *pflag.FlagSet) {
	config.Bind(flags, "Input topics", &e.input)
	config.Bind(flags, "Export", &e.output)
	config.Bind(flags, "Schema Registry", &e.registry)
}

// request looks at the flags alone. Its errors are usage errors.
func (e *externalOptions) request(embedded bool, reading loader.ReadOptions) (external corpus.ExternalTopics, err error) {
	if embedded && len(e.input.Topics) > 0 {
		return external, errors.New("--input-topic needs --brokers, since no other producer can reach the embedded broker")
	}
	external = corpus.ExternalTopics{Retire: e.input.Retire, ChangeExport: len(e.output.Topics) > 0, Registry: e.registry}
	if external.Inputs, err = e.input.Inputs(e.registry, reading.Options); err != nil {
		return external, err
	}
	external.Export, err = e.output.Export(e.registry)
	return external, err
}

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
	// Like a service, a watch goes by the corpus where it is told nothing else.
	load.KeepAnalysis = !config.AnyGiven[settings.AnalysisOptions](r.cmd.Flags())
	load.Scoring.FollowUnlessGiven(r.cmd.Flags())
	request := corpus.WatchRequest{
		LoadRequest: load, Schedule: loader.Schedule{Interval: r.flags.WatchInterval, Relaxed: !r.cmd.Flags().Changed("watch-interval")},
		Loaded: func(result corpus.LoadResult) {
			_ = r.report(result)
			r.say("Watching for changes; press Ctrl-C to stop.")
		},
		Settled: func(status *corpus.Status, newFailures []manifest.Failure) {
			_ = r.nameFailures(newFailures)
			r.say("Settled: %s, %s failed.", display.Plural(status.Documents, "document"), display.Count(status.Failed))
		},
		Switched: func(epoch settings.Epoch) { r.say("Switched to %s.", describeEpoch(epoch)) },
	}
	if r.listener != nil {
		defer r.listener.Close()
		request.Beside = func(ctx context.Context, c *corpus.Corpus) error {
			r.say("Serving on %s while loading.", web.URL(r.listener))
			return withWriter(c, r.serving.Web, func(writer *push.Writer) error {
				return web.New(query.New(c), writer, r.serving.Web, r.log, nil).Serve(ctx, r.listener)
			})
		}
	}
	return corpus.Watch(ctx, r.options, r.log, request)
}
