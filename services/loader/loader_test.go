package loader_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/services/loader"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openCatalog(t *testing.T, p *pipeline.Pipeline, location string) *loader.Catalog {
	t.Helper()
	sources, err := source.ParseAll([]string{location})
	must(t, err)
	reading := config.Defaults[loader.ReadOptions]()
	reading.TextFields = []string{"text"}
	catalog, err := loader.OpenCatalog(p, loader.Describe(sources, &reading, nil), nil)
	must(t, err)
	t.Cleanup(func() { _ = catalog.Close() })
	return catalog
}

// rig is a running loader whose one source is the folder "docs" in root.
type rig struct {
	*pipeline.Pipeline

	t       *testing.T
	broker  *kafkatest.Broker
	root    string
	catalog *loader.Catalog
}

func newRig(t *testing.T, files ...string) *rig {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, name := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte("words"), 0o600))
	}
	broker := kafkatest.NewBroker(t)
	r := &rig{Pipeline: broker.CreatePipeline(nil), t: t, broker: broker, root: root}
	r.catalog = openCatalog(t, r.Pipeline, filepath.Join(root, "docs"))
	kafkatest.Run(t, r.Pipeline, (&loader.Instance{Pipeline: r.Pipeline, Catalog: r.catalog, Options: loader.Options{Readers: 2}, CacheDir: t.TempDir()}).Service())
	return r
}

func (r *rig) id(name string) string { return "file://" + r.root + "/" + name }

func (r *rig) scan() loader.Report {
	r.t.Helper()
	report, err := loader.NewScanner(r.Pipeline, r.catalog, loader.ScanOptions{}).Scan(kafkatest.Context(r.t), r.catalog.Sources())
	must(r.t, err)
	return report
}

// outcome waits for the loader, and returns how many documents there are and what is failing.
func (r *rig) outcome() (int64, string) {
	r.t.Helper()
	ctx := kafkatest.Context(r.t)
	kafkatest.Eventually(r.t, "the loader is done", func() bool {
		backlog, err := r.Progress.Backlog(ctx, r.Stage(topology.Loader))
		return err == nil && backlog == 0
	})
	summary, err := r.NewManifestView().Summarize(ctx)
	must(r.t, err)
	return summary.Documents, fmt.Sprint(summary.PastListing())
}

func TestNothingOutsideTheSourcesIsReadWhateverARecordNames(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a.txt", "docs/.hidden", "docs2/b.txt", "private.txt")
	must(t, os.Symlink(filepath.Join(r.root, "private.txt"), filepath.Join(r.root, "docs/link.txt")))
	var ids []string
	for _, name := range []string{"docs/a.txt", "docs/.hidden", "docs2/b.txt", "private.txt", "docs/../private.txt", "docs/link.txt"} {
		ids = append(ids, r.id(name))
	}
	must(t, r.Requests.Reload(kafkatest.Context(t), ids))
	must(t, r.Kafka.Produce(kafkatest.Context(t), []kafka.Record{
		{Topic: r.Topic(topology.Sources), Value: []byte("s3://elsewhere/key")},
		{Topic: r.Topic(topology.Sources), Value: []byte("rubbish")},
	}))
	documents, failures := r.outcome()
	if documents != 1 || !strings.Contains(failures, "s3://elsewhere/key loader it lies outside") || !strings.Contains(failures, "not a request") {
		t.Errorf("%d documents, and %s", documents, failures)
	}
}

func TestASourceThatVanishesDeletesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a.txt")
	r.scan()
	r.outcome()
	docs := filepath.Join(r.root, "docs")
	must(t, os.Rename(docs, docs+".away"))
	must(t, r.Requests.Reload(kafkatest.Context(t), []string{r.id("docs/a.txt")}))
	if documents, failures := r.outcome(); documents != 1 || !strings.Contains(failures, "has vanished") {
		t.Errorf("while it is away: %d documents, and %s", documents, failures)
	}
	must(t, os.Rename(docs+".away", docs))
	if report := r.scan(); report.Changed != 1 {
		t.Errorf("the reload was forgotten: %+v", report)
	}
	if documents, failures := r.outcome(); documents != 1 || failures != "[]" {
		t.Errorf("once it is back: %d documents, and %s", documents, failures)
	}
}

// An entry that outlived its rows' entries would say that they are loaded.
func TestAnObjectEntersTheManifestAfterItsRows(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/rows.jsonl")
	must(t, os.WriteFile(filepath.Join(r.root, "docs/rows.jsonl"), []byte(strings.Repeat(`{"text":"words"}`+"\n", 50)), 0o600))
	r.scan()
	r.outcome()
	var ids []string
	must(t, r.Records.ReadAll(kafkatest.Context(t), r.Topic(topology.Manifest), func(rec kafka.Record) error {
		ids = append(ids, string(rec.Key))
		return nil
	}))
	if len(ids) != 51 || ids[50] != r.id("docs/rows.jsonl") {
		t.Errorf("got %v", ids)
	}
}

func TestAScanNamesWhatItCannotLoad(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a.txt", "docs/b#row=1.txt")
	must(t, os.Symlink(".", filepath.Join(r.root, "docs/loop")))
	report := r.scan()
	if len(report.Failures) != 1 || report.Failures[0].ID != r.id("docs/b#row=1.txt") || len(report.Skipped) != 1 {
		t.Errorf("got %+v", report)
	}
	if documents, _ := r.outcome(); documents != 1 {
		t.Errorf("%d documents", documents)
	}
}

func TestALongListingProducesBeforeItEnds(t *testing.T) {
	t.Parallel()
	const pages, pageSize = 200, 1000
	ctx, p := kafkatest.Context(t), kafkatest.NewBroker(t).CreatePipeline(nil)
	requestedEarly := make(chan int64, 1)
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !request.URL.Query().Has("list-type") {
			return
		}
		page, _ := strconv.Atoi(request.URL.Query().Get("continuation-token"))
		if page == pages/2 {
			backlog, _ := p.Progress.Backlog(ctx, p.Stage(topology.Loader))
			requestedEarly <- backlog
		}
		fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>%d</NextContinuationToken>", page+1 < pages, page+1)
		for i := range pageSize {
			fmt.Fprintf(w, "<Contents><Key>%03d/%03d</Key><Size>1</Size></Contents>", page, i)
		}
		fmt.Fprint(w, "</ListBucketResult>")
	}))
	defer bucket.Close()
	options := config.Defaults[s3.Options]()
	options.Endpoint, options.Region, options.Anonymous = bucket.URL, "test", true
	p.S3 = s3.Lazy(options)

	catalog := openCatalog(t, p, "s3://bucket")
	report, err := loader.NewScanner(p, catalog, loader.ScanOptions{}).Scan(ctx, catalog.Sources())
	must(t, err)
	if early := <-requestedEarly; early < (pages/2-2)*pageSize || report.Changed != pages*pageSize {
		t.Errorf("%d requests halfway through the listing, and %d in all", early, report.Changed)
	}
}
