package model

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tfidf/exporter"
	"github.com/termflow/termflow/services/tokenizer"
)

var serviceNames = []string{"loader", "tokenizer", "tfidf", "indexer", "exporter"}

// world is a pipeline, its services and the folder that it follows.
type world struct {
	t      *testing.T
	ctx    context.Context //nolint:containedctx // it lives as long as the test
	random *rand.Rand
	words  func() uint64 // draws a word's number
	norms  []string      // to draw from

	broker   *kafkatest.Broker
	pipeline *pipeline.Pipeline
	epoch    settings.Epoch // the newest
	scoring  tfidf.Options
	index    search.Index
	catalog  *loader.Catalog

	docs      string
	files     map[string]map[string]string // file name to row key ("" for the whole) to text
	instances map[string]*instance
	caches    string

	tfidfMetrics *prometheus.Registry
	tfidfStarts  int
}

type instance struct {
	plug    *kafkatest.Plug
	crashed *atomic.Bool
	stop    func() error
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// newWorld draws a pipeline's settings, which adjust may then change.
func newWorld(t *testing.T, seed uint64, adjust ...func(*world)) *world {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		t: t, ctx: kafkatest.Context(t), random: random, broker: kafkatest.NewBroker(t), caches: t.TempDir(),
		scoring: config.Defaults[tfidf.Options](), files: map[string]map[string]string{}, instances: map[string]*instance{},
		tfidfMetrics: prometheus.NewRegistry(),
	}
	w.broker.Log = zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel))
	var err error
	w.docs, err = filepath.EvalSymlinks(t.TempDir())
	w.must(err)
	w.broker.Pipeline.Topology.Partitions = pick(random, 1, 2, 3, 8)
	w.broker.Pipeline.Payloads.OffloadThreshold = pick[config.Bytes](random, 0, 150, 1e6, 1e6)
	w.broker.Stream.Compression = pick(random, "none", "snappy", "zstd")
	w.scoring.Top, w.scoring.Tolerance = pick(random, 0, 2, 10), pick(random, 0, 0.01, 0.2)
	w.broker.Stream.BatchRecords = []int{1000, 20, 3, 1}[seed%4] // a bulk load takes 16, and any four seeds have two
	// With few words, documents overlap and frequencies move.
	w.norms, w.words = []string{"none", "l2"}, func() uint64 { return random.Uint64N(1 + random.Uint64N(40)) }
	for _, change := range adjust {
		change(w)
	}
	t.Logf("%+v, batches of %d, %+v", w.broker.Pipeline, w.broker.Stream.BatchRecords, w.scoring)

	w.pipeline = w.broker.CreatePipeline(nil)
	w.must(w.pipeline.Settings.Begin(w.ctx, w.analysis()))
	w.epoch = w.pipeline.Settings.Epochs()[0]
	w.index, err = embedded.Open(t.TempDir())
	w.must(err)
	t.Cleanup(func() { _ = w.index.Close() })
	w.catalog = w.openCatalog(w.pipeline)
	return w
}

// analysis draws an epoch's settings. One of any two in a row has phrases.
func (w *world) analysis() *pb.Analysis {
	options := config.Defaults[settings.AnalysisOptions]()
	options.Analyzer, options.Phrases = "plain", w.random.IntN(2) == 0
	if w.epoch.Analysis != nil {
		options.Phrases = !w.epoch.Analysis.GetPhrases()
	}
	options.TF, options.IDF, options.Norm = pick(w.random, "max", "raw", "log"), pick(w.random, "plain", "smooth"), pick(w.random, w.norms...)
	w.t.Logf("%+v", options)
	analysis, err := options.Analysis()
	w.must(err)
	return analysis
}

func (w *world) openCatalog(p *pipeline.Pipeline) *loader.Catalog {
	folder, err := source.Parse(w.docs)
	w.must(err)
	reading := config.Defaults[loader.ReadOptions]()
	reading.TextFields, reading.IDField = []string{"text"}, "id"
	catalog, err := loader.OpenCatalog(p, loader.Describe([]source.Source{folder}, &reading, nil), nil)
	w.must(err)
	w.t.Cleanup(func() { _ = catalog.Close() })
	return catalog
}

// start runs an instance as a process would: with connections and a cache of its own.
func (w *world) start(service string, number int) {
	name, plug := fmt.Sprint(service, number), &kafkatest.Plug{}
	p, cacheDir := w.broker.CreatePipeline(plug), filepath.Join(w.caches, name)
	crashed := &atomic.Bool{}
	services := map[string]func() pipeline.Service{
		"loader": func() pipeline.Service {
			return (&loader.Instance{Pipeline: p, Catalog: w.openCatalog(p), Options: loader.Options{Readers: 2}, CacheDir: cacheDir}).Service()
		},
		"tokenizer": func() pipeline.Service { return tokenizer.Service(p, nil) },
		"tfidf": func() pipeline.Service {
			w.tfidfStarts++
			metrics := prometheus.WrapRegistererWith(prometheus.Labels{"start": fmt.Sprint(w.tfidfStarts)}, w.tfidfMetrics)
			return tfidf.New(p, w.scoring, cacheDir, metrics).Service(nil)
		},
		"exporter": func() pipeline.Service { return exporter.Service(p) },
		"indexer":  func() pipeline.Service { return indexer.New(p, w.index, topology.EmbeddedIndexer, nil).Service(false) },
	}
	started := services[service]()
	w.instances[name] = &instance{plug, crashed, kafkatest.Go(w.t, func(ctx context.Context) error {
		err := p.Run(ctx, started)
		if ctx.Err() == nil && !crashed.Load() {
			w.t.Errorf("%s stopped by itself: %v", name, err)
		}
		p.Kafka.Close()
		return err
	})}
}

// stop ends an instance, if it runs. A crash neither commits nor leaves its group.
func (w *world) stop(service string, number int, crash bool) {
	name := fmt.Sprint(service, number)
	running := w.instances[name]
	if running == nil {
		return
	}
	delete(w.instances, name)
	if crash {
		running.crashed.Store(true)
		running.plug.Pull()
	}
	if err := running.stop(); err != nil && !crash {
		w.t.Errorf("%s: %v", name, err)
	}
}

// spoilCache wipes a stopped instance's cache, or overwrites its files with rubbish.
func (w *world) spoilCache(service string, number int) {
	dir := filepath.Join(w.caches, fmt.Sprint(service, number))
	if w.random.IntN(2) == 0 {
		w.must(os.RemoveAll(dir))
		return
	}
	files, err := filepath.Glob(filepath.Join(dir, "*", "db", pick(w.random, "*.sst", "MANIFEST*")))
	w.must(err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		w.must(err)
		for i := range len(content) / 2 {
			content[i] ^= 0x55
		}
		w.must(os.WriteFile(file, content, 0o600))
	}
}
