package corpus

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/s3"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// LoadRequest says what to load, and how to score it.
type LoadRequest struct {
	Sources  []source.Source
	Read     loader.ReadOptions
	Scan     loader.ScanOptions
	Loader   loader.Options
	Analysis *pb.Analysis
	// KeepAnalysis means that Analysis is only for a corpus that has none yet.
	KeepAnalysis bool
	Scoring      tfidf.Options
	External     ExternalTopics
	// Pushed means that applications may push documents, which then count as the request's.
	Pushed bool
	// Printer gets the exact scores of the request's documents.
	Printer Printer
}

// LoadResult is what became of a request's sources.
type LoadResult struct {
	manifest.Summary

	Scan loader.Report
	// CorpusSize counts the documents of earlier requests too.
	CorpusSize int64
	// Problems are those that the load leaves behind, with other sources or with the index.
	Problems []health.Problem
	Omissions
}

// load is one request being served.
type load struct {
	*Corpus

	request LoadRequest
	chain   *chain
	scanner *loader.Scanner
	scanned *loader.Report // of the first scan, once that is done
	dropped []loader.Dropped
}

// Load brings a corpus in line with some sources, creating it if there is none. It
// runs all the services in this process until the corpus has settled.
func Load(ctx context.Context, options Options, log *zap.Logger, request LoadRequest) (result LoadResult, err error) {
	err = withLoad(ctx, options, log, request, func(l *load) error {
		err := l.mendingOnce(ctx, func() (err error) {
			result, err = l.loadAndPrint(ctx, func(ctx context.Context, work func(context.Context) error) error { return l.run(ctx, l.chain, work) })
			return err
		})
		if err == nil && options.Embedded() && l.Folder.Grown(tidyGrowth) {
			l.tidy(ctx)
		}
		return err
	})
	return result, err
}

func withLoad(ctx context.Context, options Options, log *zap.Logger, request LoadRequest, work func(*load) error) error {
	// Looked at first, so that a mistyped path leaves no data folder behind.
	missing, err := loader.Probe(ctx, s3.Lazy(options.S3), request.Sources)
	if err != nil {
		return err
	}
	if len(missing) > 0 && options.Embedded() && !datadir.Exists(options.Local.Data) {
		return missing[0].Err
	}
	c, err := Connect(ctx, options, log, nil, true)
	if err != nil {
		return err
	}
	c.loading = true
	l := &load{Corpus: c, request: request, chain: &chain{loader: request.Loader, tfidf: request.Scoring}}
	err = l.prepare(ctx, missing)
	if err == nil {
		err = work(l)
	}
	l.chain.close()
	return c.CloseAfter(err)
}

// prepare checks every server while errors still come quickly, and sets up the chain.
func (l *load) prepare(ctx context.Context, missing []loader.Missing) (err error) {
	if err := l.LockWriter(); err != nil {
		return err
	}
	if l.chain.indexer, err = l.Indexer(ctx); err != nil {
		return err
	}
	if l.chain.indexer != topology.NoIndexer {
		index, err := l.Index(ctx)
		if err == nil {
			err = index.Ping(ctx)
		}
		if err != nil {
			return err
		}
	}
	if err := l.Create(ctx); err != nil {
		return err
	}
	if err := l.request.External.record(ctx, l.Pipeline); err != nil {
		return err
	}
	if err := l.addSources(ctx, missing); err != nil {
		return err
	}
	if err := l.chooseEpoch(ctx, l.chain, l.analysis()); err != nil {
		return err
	}
	if err := l.addLoader(l.chain, l.request.External.Registry); err != nil {
		return err
	}
	l.scanner = loader.NewScanner(l.Pipeline, l.chain.catalog, l.request.Scan)
	return nil
}

// analysis returns the settings that the corpus is to have.
func (l *load) analysis() *pb.Analysis {
	if active, err := l.Pipeline.Settings.Active(); err == nil && l.request.KeepAnalysis {
		return active.Upgraded()
	}
	return l.request.Analysis
}

// addSources leaves a source that is gone as it was remembered, for the scan to deal with.
func (l *load) addSources(ctx context.Context, missing []loader.Missing) error {
	present := slices.Clone(l.request.Sources)
	for _, gone := range missing {
		if !loader.HasSource(l.Pipeline, gone.Source) {
			return gone.Err
		}
		present = slices.DeleteFunc(present, func(s source.Source) bool { return s == gone.Source })
	}
	converters, err := l.Options.Converting.Parse()
	if err != nil {
		return err
	}
	described := loader.Describe(present, &l.request.Read, converters)
	l.dropped = loader.DroppedFlags(l.Pipeline.Settings.Definition().GetSources(), described)
	return loader.AddSources(ctx, l.Pipeline, described)
}

// mendingOnce does work again on a new epoch if it finds this one damaged.
func (l *load) mendingOnce(ctx context.Context, work func() error) error {
	if err := work(); !errors.Is(err, errDamaged) {
		return err
	}
	if err := l.chooseEpoch(ctx, l.chain, l.analysis()); err != nil {
		return err
	}
	return work()
}

// scanAndSettle scans the sources while the chain works, unless that is done, and
// waits for it to settle.
func (l *load) scanAndSettle(ctx context.Context) error {
	if l.scanned == nil {
		l.Options.Observer.Step("listing")
		report, err := l.scanner.Scan(ctx, l.request.Sources)
		if err != nil {
			return err
		}
		l.scanned = &report
		if err := l.scanner.RecordMoved(ctx, l.request.Sources); err != nil {
			return err
		}
		if err := l.reloadLost(ctx, l.chain.epoch.Number, l.scanner.Manifest, l.named); err != nil {
			return err
		}
	}
	if err := l.settle(ctx, l.chain); err != nil {
		return err
	}
	return loader.RemoveSources(ctx, l.Pipeline, l.scanned.Vanished)
}

// loadAndPrint brings the corpus to settle, prints its scores and sums it up. whileRunning calls its
// argument with the services at work. Printing needs none of them, so it goes on while they stop.
func (l *load) loadAndPrint(ctx context.Context, whileRunning func(context.Context, func(context.Context) error) error) (result LoadResult, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		err := whileRunning(ctx, func(running context.Context) error {
			if err := l.scanAndSettle(running); err != nil {
				return err
			}
			group.Go(func() error { return l.print(ctx) })
			return nil
		})
		if err == nil {
			err = l.finish(ctx, l.chain)
		}
		if err == nil {
			result, err = l.sumUp(ctx)
		}
		return err
	})
	err = group.Wait()
	return result, err
}

func (l *load) print(ctx context.Context) error {
	l.Options.Observer.Step("")
	top := l.request.Scoring.In(l.Pipeline.Settings, l.chain.epoch.Number).Top
	return l.printExactScores(ctx, l.chain.epoch, top, l.named, l.request.Printer)
}

func (l *load) sumUp(ctx context.Context) (LoadResult, error) {
	view, omissions := l.scanner.Manifest, l.listingOmissions()
	summary, err := view.SummarizePart(ctx, l.named, omissions.add)
	if err != nil {
		return LoadResult{}, err
	}
	problems, err := l.Problems(ctx, view, l.isAtHand)
	// What is wrong in the request's own sources is among its failures.
	problems = slices.DeleteFunc(problems, func(p health.Problem) bool {
		return p.Kind == health.StageStopped || p.Source != "" && l.inSources(p.Source)
	})
	return LoadResult{
		Summary: summary, Scan: *l.scanned, CorpusSize: view.Counts().Documents, Problems: problems, Omissions: omissions,
	}, err
}

func (l *load) inSources(object string) bool {
	return slices.ContainsFunc(l.request.Sources, func(s source.Source) bool { return s.Contains(object) })
}

// named reports whether a document comes from the request's sources. With an
// input topic or pushes, that is also every document that is in no source.
func (l *load) named(id string) bool {
	object := record.ObjectOf(id)
	if (len(l.request.External.Inputs) > 0 || l.request.Pushed) && l.chain.catalog.RootOf(object) == nil {
		return true
	}
	return l.inSources(object)
}

// ExternalTopics says what to change about the topics that others write or read.
// Like sources, they are remembered until they are ended by name.
type ExternalTopics struct {
	Inputs []*pb.Input
	// Retire names inputs to stop reading.
	Retire []string
	// Export replaces the pipeline's if ChangeExport is set, and ends it if it is nil.
	Export       *pb.Export
	ChangeExport bool
	Registry     avro.Options
}

// record stores the inputs and the export, once it is sure that they can work.
func (e *ExternalTopics) record(ctx context.Context, p *pipeline.Pipeline) error {
	for _, input := range e.Inputs {
		if _, err := p.Kafka.Require(ctx, input.GetTopic(), "does not exist; check --input-topic and --brokers"); err != nil {
			return err
		}
	}
	if err := router.AddInputs(ctx, p, e.Inputs, func(topic string) bool { return slices.Contains(e.Retire, topic) }); err != nil {
		return err
	}
	r, err := router.New(p, e.Registry, nil)
	if err != nil {
		return err
	}
	if err := r.Check(); err != nil {
		return fmt.Errorf("%w, or stop reading it with --retire-input-topic", err)
	}
	if !e.ChangeExport {
		return p.Settings.SetExport(ctx, p.Settings.Definition().GetExport()) // makes up for a deleted topic
	}
	return exporter.Set(ctx, p, e.Export, e.Registry)
}
