package corpus

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
	"github.com/termflow/termflow/services/tokenizer"
)

// Chain is the services of one epoch, run in this process.
type Chain struct {
	Epoch pipeline.Epoch
	// Catalog is what the loader may read. Without one, no loader runs.
	Catalog *loader.Catalog
	Indexer pipeline.Indexer
	Loader  loader.Options
	TFIDF   tfidf.Options
	// Report, if set, is told how far the chain has come while it is awaited.
	Report func(pipeline.Progress)
	// Registry is needed for Avro inputs. Without it they are left to other loaders.
	Registry avro.Options

	// Watching means that nobody waits for the chain to end, so it outlasts a silent server too.
	Watching bool

	running bool
}

// Run runs the chain for as long as during takes. Outages are waited out
// meanwhile, as a service would.
func (c *Corpus) Run(ctx context.Context, chain *Chain, during func(context.Context) error) error {
	p := c.Pipeline
	services := []func(context.Context) error{
		func(ctx context.Context) error { return tokenizer.Run(ctx, p, chain.Epoch) },
		func(ctx context.Context) error {
			return tfidf.New(p, chain.TFIDF, c.Options.CacheDir("tfidf"), p.Registry).Run(ctx, chain.Epoch)
		},
		func(ctx context.Context) error { return exporter.Run(ctx, p, chain.Epoch.Number) },
	}
	if chain.Catalog != nil {
		service := &loader.Service{Pipeline: p, Catalog: chain.Catalog, Options: chain.Loader, CacheDir: c.Options.CacheDir("loader")}
		services = append(services, service.Run, func(ctx context.Context) error { return c.route(ctx, chain) })
	}
	if chain.Indexer != pipeline.NoIndexer {
		index, err := c.Index(ctx)
		if err != nil {
			return err
		}
		service := indexer.New(p, index, chain.Indexer, p.Registry)
		services = append(services, func(ctx context.Context) error { return service.Run(ctx, chain.Epoch) })
	}

	chain.running = true
	defer func() { chain.running = false }()
	c.waitLikeAService(chain)
	defer c.beImpatient()
	return p.GuardEpoch(ctx, chain.Epoch.Number, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		running, stop := context.WithCancel(ctx)
		defer stop()
		for _, service := range services {
			group.Go(func() error { return pipeline.UnlessStopped(running, service(running)) })
		}
		group.Go(func() error {
			defer stop()
			return during(ctx)
		})
		return group.Wait()
	})
}

func (c *Corpus) waitLikeAService(chain *Chain) {
	if chain.Watching {
		c.Retrier.SetPatience(0)
	} else {
		c.Retrier.SetPatience(retry.UntilSilent)
	}
}

// Settle waits until a running chain has done everything asked of it.
func (c *Corpus) Settle(ctx context.Context, chain *Chain) error {
	var readySince time.Time
	return c.await(ctx, chain, func(progress pipeline.Progress) bool {
		if readySince.IsZero() && c.Kafka.Ready() == nil {
			readySince = time.Now()
		}
		// The last run may have settled on another --top. On a cluster, so may
		// instances that are still running, and those are not ours to wait for.
		other := slices.ContainsFunc(progress.Watermarks, func(mark pipeline.Watermark) bool {
			return mark.Top != chain.TFIDF.Top || mark.Tolerance != chain.TFIDF.Tolerance
		})
		shared := !c.Options.Embedded() && !readySince.IsZero() && time.Since(readySince) > time.Second
		return progress.Settled() && (!other || shared)
	})
}

func (c *Corpus) await(ctx context.Context, chain *Chain, done func(pipeline.Progress) bool) error {
	_, err := c.Await(ctx, chain.Epoch.Number, chain.Indexer, func(progress pipeline.Progress) bool {
		if chain.Report != nil {
			chain.Report(progress)
		}
		return done(progress)
	})
	return err
}

// Finish makes a settled chain's epoch the one that readers see, with all its
// writes visible, and drops whatever it replaces.
func (c *Corpus) Finish(ctx context.Context, chain *Chain) error {
	var indices *indexer.Service
	// An embedded index that this chain did not fill must still not outlive its epoch.
	if chain.Indexer != pipeline.NoIndexer || !c.Options.Elastic.Enabled() && c.folder != nil && c.folder.HasIndex() {
		index, err := c.Index(ctx)
		if err != nil {
			return err
		}
		indices = indexer.New(c.Pipeline, index, c.Indexer(), nil)
	}
	if chain.Indexer != pipeline.NoIndexer {
		// An empty corpus can settle before its indexer has started.
		if err := indices.Prepare(ctx, chain.Epoch); err != nil {
			return err
		}
	}
	if active, err := c.Active(); err != nil || active.Number != chain.Epoch.Number {
		if err := c.Promote(ctx, chain.Epoch.Number); err != nil {
			return err
		}
	}
	if chain.Indexer != pipeline.NoIndexer {
		if err := indices.Show(ctx, chain.Epoch); err != nil {
			return err
		}
	}
	if indices != nil {
		if err := indices.DropRetired(ctx); err != nil {
			return err
		}
	}
	if err := c.finishExport(ctx, chain); err != nil {
		return err
	}
	return c.DropRetired(ctx)
}

// ResumedChain returns a chain for the active epoch, with the remembered
// sources and the settings that it was last scored with. Close its catalog.
func (c *Corpus) ResumedChain(ctx context.Context) (*Chain, error) {
	epoch, err := c.Active()
	if err != nil {
		return nil, err
	}
	chain := &Chain{
		Epoch: epoch, Loader: config.Defaults[loader.Options](), TFIDF: config.Defaults[tfidf.Options](),
	}
	if chain.Indexer, err = c.indexerOf(ctx, epoch); err != nil {
		return nil, err
	}
	if chain.TFIDF.Options, err = c.Scoring(ctx, epoch); err != nil {
		return nil, err
	}
	chain.Catalog, err = loader.OpenCatalog(c.Pipeline, c.Definition().GetSources())
	return chain, err
}

// indexerOf is ExpectedIndexer, except that an embedded index whose folder was
// deleted is still expected.
func (c *Corpus) indexerOf(ctx context.Context, epoch pipeline.Epoch) (pipeline.Indexer, error) {
	if expected := c.ExpectedIndexer(); expected != pipeline.NoIndexer {
		return expected, nil
	}
	if indexed, err := c.Indexed(ctx, epoch.Number, pipeline.EmbeddedIndexer); !indexed {
		return pipeline.NoIndexer, err
	}
	return pipeline.EmbeddedIndexer, nil
}

// Drain sees to it that work a command has queued gets done. On a cluster, or
// beside a running writer, that is the services' job and it returns false at
// once. Otherwise it runs the chain here until the corpus has settled.
func (c *Corpus) Drain(ctx context.Context, report func(pipeline.Progress)) (drained bool, err error) {
	if !c.Options.Embedded() {
		return false, nil
	}
	if err := c.LockWriter(); errors.Is(err, datadir.ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	chain, err := c.ResumedChain(ctx)
	if err != nil {
		return false, err
	}
	defer chain.Catalog.Close()
	if c.Damaged(chain.Epoch.Number) {
		if err := c.beginRebuild(ctx, chain, chain.Epoch.Analysis); err != nil {
			return false, err
		}
	}
	if lost, err := c.IndexLost(ctx, chain); lost || err != nil {
		return false, cmp.Or(err, search.ErrIndexLost)
	}
	chain.Report = report
	if err := c.Run(ctx, chain, func(ctx context.Context) error { return c.Settle(ctx, chain) }); err != nil {
		return false, err
	}
	return true, c.Finish(ctx, chain)
}

// IndexLost reports whether the chain's index has gone missing since it was filled.
func (c *Corpus) IndexLost(ctx context.Context, chain *Chain) (bool, error) {
	if chain.Indexer == pipeline.NoIndexer {
		return false, nil
	}
	index, err := c.Index(ctx)
	if err != nil {
		return false, err
	}
	return indexer.New(c.Pipeline, index, chain.Indexer, nil).Lost(ctx, chain.Epoch)
}
