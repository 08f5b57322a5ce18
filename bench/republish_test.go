package bench_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tokenizer"
)

func benchRepublish(b *testing.B, texts []string) {
	b.Helper()
	loaded, added := holdBack(synthetic.Shuffled(texts), 100)
	data := b.TempDir()
	new(costs).run(b, runCommand(b, data, folderOf(b, "held-back", loaded)))
	shares, seconds := addOneByOne(b, data, len(loaded), added)
	record(
		report.Row{Work: "Share of the corpus republished by one added document", Unit: "%", Ours: shares, Target: report.Under(1)},
		report.Row{Work: "One added document until settled", Unit: "s", Ours: seconds},
	)
}

func openEmbedded(b *testing.B, data string) *corpus.Corpus {
	b.Helper()
	options := config.Defaults[corpus.Options]()
	options.Local.Data = data
	c, err := corpus.Connect(b.Context(), options, zap.NewNop(), nil, false)
	must(b, err)
	must(b, c.Open(b.Context()))
	return c
}

// addOneByOne adds texts to a settled corpus. For each it returns the percentage of the other
// documents that were republished, and the seconds until the corpus had settled again.
func addOneByOne(b *testing.B, data string, documents int, texts []string) (shares, seconds report.Samples) {
	b.Helper()
	c, dir := openEmbedded(b, data), b.TempDir()
	defer func() { must(b, c.Close()) }()
	must(b, c.LockWriter())
	sources, err := source.ParseAll([]string{dir})
	must(b, err)
	reading := config.Defaults[loader.ReadOptions]()
	must(b, loader.AddSources(b.Context(), c.Pipeline, loader.Describe(sources, &reading, nil)))
	p := c.Pipeline
	catalog, err := loader.OpenCatalog(p, p.Settings.Definition().GetSources(), nil)
	must(b, err)
	defer catalog.Close()
	scoring := config.Defaults[tfidf.Options]()
	// This shortens the rest between two sweeps, and has no bearing on what they publish.
	scoring.RescoreDelay = 20 * time.Millisecond
	services := []pipeline.Service{
		(&loader.Instance{Pipeline: p, Catalog: catalog, Options: config.Defaults[loader.Options](), CacheDir: c.Options.CacheDir("loader")}).Service(),
		tokenizer.Service(p, nil),
		tfidf.New(p, scoring, c.Options.CacheDir("tfidf"), nil).Service(nil),
	}

	settle := func(ctx context.Context) (scores int64, err error) {
		if _, err := p.Progress.Await(ctx, firstEpoch, topology.NoIndexer, func(report progress.Report) bool { return report.Settled() }); err != nil {
			return 0, err
		}
		return countRecords(ctx, c.Pipeline, c.Pipeline.EpochTopic(firstEpoch, topology.Scores))
	}
	must(b, p.RunWhile(b.Context(), p.Settings.Epochs()[0], services, func(ctx context.Context) error {
		before, err := settle(ctx)
		if err != nil {
			return err
		}
		for i, text := range texts {
			path, began := filepath.Join(dir, strconv.Itoa(i)+".txt"), time.Now()
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				return err
			}
			if err := c.Pipeline.Requests.Reload(ctx, []string{"file://" + path}); err != nil {
				return err
			}
			after, err := settle(ctx)
			if err != nil {
				return err
			}
			shares = append(shares, 100*float64(after-before-1)/float64(documents+i))
			seconds, before = append(seconds, time.Since(began).Seconds()), after
		}
		return nil
	}))
	mark, err := c.Pipeline.Progress.LatestWatermark(b.Context(), firstEpoch)
	must(b, err)
	if want := int64(documents + len(texts)); mark.Documents != want {
		b.Fatalf("the corpus has %d documents after the additions, want %d", mark.Documents, want)
	}
	return shares, seconds
}
