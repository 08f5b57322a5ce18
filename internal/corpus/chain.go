package corpus

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/joiner"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
	"github.com/termflow/termflow/services/tokenizer"
)

// chain is the services of one epoch, run in this process.
type chain struct {
	epoch   settings.Epoch
	indexer topology.Indexer
	tfidf   tfidf.Options
	// catalog is what the loader may read. Without one, the deployed loader carries on.
	catalog *loader.Catalog
	loader  loader.Options
	// router is nil without a catalog.
	router *router.Router
	// watching means that nobody waits for the chain to end, so it follows rebuilds and outlasts a silent server.
	watching bool
	// borrowed means that a watch in another process runs the services.
	borrowed bool
}

// services is the one list of what the termflow command runs, measures and deletes.
// Building it starts nothing.
func (c *Corpus) services(ch *chain, index search.Index) []pipeline.Service {
	p, scoring := c.Pipeline, ch.tfidf
	scoring.Brief = !ch.watching
	services := []pipeline.Service{
		tokenizer.Service(p, nil),
		tfidf.New(p, scoring, c.Options.CacheDir("tfidf"), nil).Service(nil),
		exporter.Service(p),
	}
	if ch.catalog != nil {
		instance := &loader.Instance{Pipeline: p, Catalog: ch.catalog, Options: ch.loader, CacheDir: c.Options.CacheDir("loader")}
		services = append(services, instance.Service(), ch.router.Service())
	}
	if ch.indexer != topology.NoIndexer {
		services = append(services, indexer.New(p, index, ch.indexer, nil).Service(false))
	}
	if ch.watching { // a chain that ends would not wait for it
		services = append(services, joiner.Service(p, nil))
	}
	return services
}

// resumeChain makes this process the writer, and returns a chain for the active epoch, with the
// settings that it was last scored with. An embedded one has the remembered sources. Close it afterwards.
func (c *Corpus) resumeChain(ctx context.Context) (ch *chain, err error) {
	if err := c.LockWriter(); err != nil {
		return nil, err
	}
	ch = &chain{loader: config.Defaults[loader.Options](), tfidf: config.Defaults[tfidf.Options]()}
	if ch.epoch, err = c.Pipeline.Settings.Active(); err != nil {
		return nil, err
	}
	if ch.indexer, err = c.Indexer(ctx); err != nil {
		return nil, err
	}
	if !c.CanReach(ch.indexer) {
		return nil, ErrIndexUnnamed
	}
	if ch.tfidf.Options, err = c.Scoring(ctx, ch.epoch); err != nil {
		return nil, err
	}
	if c.Options.Embedded() {
		err = c.addLoader(ch, avro.Options{})
	}
	return ch, err
}

// addLoader has a chain read the remembered sources and inputs. Without a
// registry, Avro inputs are left to other loaders.
func (c *Corpus) addLoader(ch *chain, registry avro.Options) (err error) {
	p := c.Pipeline
	if ch.router, err = router.New(p, registry, router.InputPaths(p)); err != nil {
		return err
	}
	ch.catalog, err = c.openCatalog()
	return err
}

func (ch *chain) close() {
	if ch.catalog != nil {
		_ = ch.catalog.Close() // it only reads
	}
}

// run runs the chain for as long as during takes.
func (c *Corpus) run(ctx context.Context, ch *chain, during func(context.Context) error) (err error) {
	var index search.Index
	if ch.indexer != topology.NoIndexer {
		if index, err = c.Index(ctx); err != nil {
			return err
		}
	}
	if c.Folder != nil && !ch.borrowed {
		if err := c.Folder.SetLastIndexer(string(ch.indexer)); err != nil {
			return err
		}
	}
	if !c.Options.Embedded() && ch.indexer != topology.ElasticIndexer {
		if err := c.Pipeline.Settings.DoWithoutElasticsearch(ctx); err != nil {
			return err
		}
	}
	runWhile, services := c.Pipeline.RunWhile, c.services(ch, index)
	if ch.watching {
		runWhile = c.Pipeline.FollowWhile
	} else if ch.borrowed {
		services = []pipeline.Service{c.watchGuard()}
	}
	return runWhile(ch.patient(ctx), ch.epoch, services, c.upgradingDespite(ch, during))
}

// patient has outages waited out, as a service would.
func (ch *chain) patient(ctx context.Context) context.Context {
	if ch.watching {
		return retry.WithPatience(ctx, retry.Forever)
	}
	return retry.WithPatience(ctx, retry.UntilSilent)
}

// settle waits until a running chain has done everything asked of it, and makes its epoch the
// active one. A rebuild and a watch must get on under steady traffic, so they wait only until they keep up.
func (c *Corpus) settle(ctx context.Context, ch *chain) error {
	p, accepts := c.Pipeline, c.scoredAsAsked(ch)
	observe := func(report progress.Report) bool {
		c.Options.Observer.Progress(report)
		return accepts(report)
	}
	building := p.Settings.IsBuilding(ch.epoch.Number)
	if !building && !ch.watching {
		return p.Settings.WhileLive(ctx, ch.epoch.Number, func(ctx context.Context) error {
			_, err := p.Progress.Await(ctx, ch.epoch.Number, ch.indexer, func(report progress.Report) bool { return observe(report) && report.Settled() })
			return err
		})
	}
	pace := progress.Pace{Meter: p.Progress, Epoch: ch.epoch.Number, Indexer: ch.indexer, Loading: ch.catalog != nil, Observe: observe}
	if err := pace.CatchUp(ctx); err != nil || !building {
		return err
	}
	return c.switchOver(ctx, ch)
}

// scoredAsAsked returns a test of whether the sweeps had the chain's options. The last run may have settled on
// another --top. On a cluster, so may instances that are still running, and those are not ours to wait for.
func (c *Corpus) scoredAsAsked(ch *chain) func(progress.Report) bool {
	asked := ch.tfidf.In(c.Pipeline.Settings, ch.epoch.Number)
	var readySince time.Time
	return func(report progress.Report) bool {
		if readySince.IsZero() && c.Pipeline.Kafka.Ready() == nil {
			readySince = time.Now()
		}
		other := slices.ContainsFunc(report.Watermarks, func(mark progress.Watermark) bool {
			return mark.Top != asked.Top || mark.Tolerance != asked.Tolerance
		})
		shared := !c.Options.Embedded() && !readySince.IsZero() && time.Since(readySince) > time.Second
		return !other || shared || ch.borrowed
	}
}

// Drain sees to it that work a command has queued gets done. On a cluster, or
// beside a running writer, that is the services' job and it returns false at
// once. Otherwise it runs the chain here until the corpus has settled.
func (c *Corpus) Drain(ctx context.Context) (drained bool, err error) {
	if !c.Options.Embedded() {
		return false, nil
	}
	ch, err := c.resumeChain(ctx)
	if errors.Is(err, datadir.ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer ch.close()
	if ch.epoch.Outdated() {
		err = c.chooseEpoch(ctx, ch, ch.epoch.Upgraded())
	} else if c.Pipeline.Settings.Damaged(ch.epoch.Number) {
		err = c.beginRebuild(ctx, ch, ch.epoch.Analysis, nil)
	}
	if err != nil {
		return false, err
	}
	if lost, err := c.indexLost(ctx, ch); lost || err != nil {
		return false, cmp.Or(err, search.ErrIndexLost)
	}
	if err := c.run(ctx, ch, func(ctx context.Context) error { return c.settle(ctx, ch) }); err != nil {
		return false, err
	}
	return true, c.finish(ctx, ch)
}

// indexLost reports whether the chain's index has gone missing since it was filled.
func (c *Corpus) indexLost(ctx context.Context, ch *chain) (bool, error) {
	if ch.indexer == topology.NoIndexer {
		return false, nil
	}
	index, err := c.Index(ctx)
	if err != nil {
		return false, err
	}
	return indexer.New(c.Pipeline, index, ch.indexer, nil).Lost(ctx, ch.epoch)
}

// finish shows readers a settled chain's epoch, with all its writes, and drops whatever it replaces.
func (c *Corpus) finish(ctx context.Context, ch *chain) error {
	filled := ch.indexer != topology.NoIndexer
	var indices *indexer.Instance
	// An embedded index that this chain did not fill must still not outlive its epoch.
	if filled || !c.Options.Elastic.Enabled() && c.Folder != nil && c.Folder.HasIndex() {
		index, err := c.Index(ctx)
		if err != nil {
			return err
		}
		indices = indexer.New(c.Pipeline, index, ch.indexer, nil)
	}
	if filled {
		// An empty corpus can settle before its indexer has started.
		if err := indices.Prepare(ctx, ch.epoch); err != nil {
			return err
		}
		if err := indices.Show(ctx, ch.epoch); err != nil {
			return err
		}
	}
	if indices != nil {
		if err := indices.DropRetired(ctx); err != nil {
			return err
		}
	}
	if err := c.finishExport(ctx, ch); err != nil {
		return err
	}
	return c.Pipeline.DropRetired(ctx)
}

// finishExport exports an epoch that has only just become the active one. A
// watch needs none of this, since its chain is still running.
func (c *Corpus) finishExport(ctx context.Context, ch *chain) error {
	p := c.Pipeline
	export := p.Settings.Definition().GetExport()
	if export == nil || ch.watching || ch.borrowed {
		return nil
	}
	behind := errors.New("the export is behind")
	stage := p.EpochStage(ch.epoch.Number, topology.Exporter(export))
	first, err := p.Progress.MeasureStages(ctx, stage)
	if err != nil {
		return err
	}
	check := func(ctx context.Context) error {
		report, err := p.Progress.MeasureStages(ctx, stage)
		if !report.Passed(&first) {
			return behind
		}
		return err
	}
	if err := check(ctx); !errors.Is(err, behind) {
		return err
	}
	c.Options.Observer.Step("exporting")
	return p.RunWhile(ch.patient(ctx), ch.epoch, []pipeline.Service{exporter.Service(p)}, func(ctx context.Context) error {
		return retry.While(ctx, retry.Forever, behind, func() error { return check(ctx) })
	})
}
