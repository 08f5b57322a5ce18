package cli

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/s3"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/tfidf"
)

// indexOptions is shared by the commands that can do without an index.
type indexOptions struct {
	NoIndex bool `flag:"no-index" help:"Leave the search index out."`
}

type runOptions struct {
	Output output.Options
	indexOptions
	Watch         bool          `flag:"watch" help:"Keep following changes after the first result, until interrupted."`
	WatchInterval time.Duration `flag:"watch-interval" default:"2s" min:"10ms" help:"Pause between two scans of --watch. Each lists every object."`
	Scan          loader.ScanOptions
	Loader        loader.Options
}

// runner is one `termflow run`.
type runner struct {
	*console

	flags    runOptions
	reading  loader.ReadOptions
	analysis pipeline.AnalysisOptions
	scoring  tfidf.Options
	estate   estate
	serving  listenOptions

	began   time.Time
	sources []source.Source
	corpus  *corpus.Corpus
	chain   *corpus.Chain
	scanner *loader.Scanner
	report  *loader.Report // of the first scan, once that is done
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
  termflow run --brokers kafka:9092 --input-topic articles`,
	}
	config.Bind(cmd.Flags(), "Run", &r.flags)
	config.Bind(cmd.Flags(), "Scoring", &r.scoring)
	config.Bind(cmd.Flags(), "Analysis", &r.analysis)
	config.Bind(cmd.Flags(), "Reading", &r.reading)
	config.Bind(cmd.Flags(), "Web", &r.serving)
	r.estate.bind(cmd.Flags())
	return withConsole(cmd, r.run)
}

func (r *runner) run(ctx context.Context, con *console, args []string) (err error) {
	r.console, r.began = con, time.Now()
	analysis, analysisErr := r.analysis.Analysis()
	r.sources, err = source.ParseAll(args)
	if err := errors.Join(err, analysisErr, r.reading.Validate(), r.estate.check(args, r.options.Embedded())); err != nil {
		return command.Usage(err)
	}
	if err := r.listen(ctx); err != nil {
		return err
	}
	if r.listener != nil {
		defer r.listener.Close()
	}
	// Looked at first, so that a mistyped path leaves no data folder behind.
	missing, err := loader.Probe(ctx, s3.Lazy(r.options.S3), r.sources)
	if err != nil {
		return err
	}
	if len(missing) > 0 && r.options.Embedded() && !datadir.Exists(r.options.Local.Data) {
		return missing[0].Err
	}
	if r.corpus, err = corpus.Connect(ctx, r.options, r.log, nil, true); err != nil {
		return err
	}
	defer func() { err = closing(r.corpus, err) }()
	if err := r.prepare(ctx, analysis, missing); err != nil {
		return err
	}
	defer r.chain.Catalog.Close()
	if r.flags.Watch {
		return r.watchAndServe(ctx)
	}
	err = r.mendingOnce(ctx, func() error {
		if err := r.corpus.Run(ctx, r.chain, r.load); err != nil {
			return err
		}
		return r.conclude(ctx)
	})
	if (err == nil || errors.Is(err, command.ErrSomeFailed)) && r.options.Embedded() && r.corpus.Folder().Grown(tidyGrowth) {
		r.tidy(ctx)
	}
	return err
}

// mendingOnce does work again on a new epoch if it finds this one damaged.
func (r *runner) mendingOnce(ctx context.Context, work func() error) error {
	if err := work(); !errors.Is(err, corpus.ErrDamaged) {
		return err
	}
	if err := r.chooseEpoch(ctx, r.chain.Epoch.Analysis); err != nil {
		return err
	}
	return work()
}

func (r *runner) chooseEpoch(ctx context.Context, analysis *pb.Analysis) error {
	reason, err := r.corpus.ChooseEpoch(ctx, r.chain, analysis)
	if err == nil && reason != "" {
		r.say("Rebuilding, because %s.", reason)
	}
	return err
}

// prepare checks every server while errors still come quickly, and sets up the chain.
func (r *runner) prepare(ctx context.Context, analysis *pb.Analysis, missing []loader.Missing) error {
	c := r.corpus
	if err := c.LockWriter(); err != nil {
		return err
	}
	r.chain = &corpus.Chain{Loader: r.flags.Loader, TFIDF: r.scoring, Report: r.showProgress, Registry: r.estate.registry, Watching: r.flags.Watch}
	if !r.flags.NoIndex {
		r.chain.Indexer = c.Indexer()
		index, err := c.Index(ctx)
		if err == nil {
			err = index.Ping(ctx)
		}
		if err != nil {
			return err
		}
	}
	if err := c.Create(ctx); err != nil {
		return err
	}
	if err := r.estate.prepare(ctx, c); err != nil {
		return err
	}
	for _, gone := range missing {
		if !loader.Remembered(c.Pipeline, gone.Source) {
			return gone.Err
		}
	}
	// A source that is gone stays as it was remembered, for the scan to deal with.
	present := slices.DeleteFunc(slices.Clone(r.sources), func(s source.Source) bool {
		return slices.ContainsFunc(missing, func(gone loader.Missing) bool { return gone.Source == s })
	})
	if err := loader.AddSources(ctx, c.Pipeline, loader.Describe(present, &r.reading)); err != nil {
		return err
	}
	err := r.chooseEpoch(ctx, analysis)
	if err != nil {
		return err
	}
	if r.chain.Catalog, err = loader.OpenCatalog(c.Pipeline, c.Definition().GetSources()); err != nil {
		return err
	}
	r.scanner = loader.NewScanner(c.Pipeline, r.chain.Catalog, r.flags.Scan)
	return nil
}

// load scans the sources while the chain works, unless that is done, and waits
// for it to settle.
func (r *runner) load(ctx context.Context) error {
	if r.report == nil {
		r.progress.Set("listing")
		report, err := r.scanner.Scan(ctx, r.sources)
		if err != nil {
			return err
		}
		r.report = &report
		if err := r.corpus.ReloadTornTexts(ctx, r.scanner.Census(), r.named); err != nil {
			return err
		}
	}
	if err := r.corpus.Settle(ctx, r.chain); err != nil {
		return err
	}
	return loader.RemoveSources(ctx, r.corpus.Pipeline, r.report.Vanished)
}

// conclude prints the results and the summary of a settled corpus.
func (r *runner) conclude(ctx context.Context) error {
	report := *r.report
	census := r.scanner.Census()
	var failures []pipeline.Failure
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if err := r.corpus.Finish(groupCtx, r.chain); err != nil {
			return err
		}
		if err := census.Update(groupCtx); err != nil {
			return err
		}
		failures, err = census.Failures(groupCtx)
		return err
	})
	group.Go(func() error { return r.printKeywords(groupCtx) })
	if err := group.Wait(); err != nil {
		return err
	}
	failures = append(slices.DeleteFunc(failures, func(f pipeline.Failure) bool { return !r.named(f.ID) }), report.Failures...)
	outcome := r.nameFailures(failures)
	r.summarise(census, report, len(failures))
	return outcome
}

// named reports whether a document comes from the sources on the command line.
// With an input topic, that is also every document that is in no source.
func (r *runner) named(id string) bool {
	object := record.ObjectOf(id)
	if len(r.estate.inputs) > 0 && r.chain.Catalog.RootOf(object) == nil {
		return true
	}
	return slices.ContainsFunc(r.sources, func(s source.Source) bool { return s.Contains(object) })
}
