package loader_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

const logID = "s3://bucket/log.csv"

// logRig is a loader on a bucket with one collection, which counts its downloads.
type logRig struct {
	*rig

	stop func() error

	mu        sync.Mutex
	data      string
	downloads int
}

func (r *logRig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	etag := fmt.Sprintf(`"%x"`, xxhash.Sum64String(r.data))
	if request.URL.Query().Has("list-type") {
		fmt.Fprintf(w, "<ListBucketResult><Contents><Key>log.csv</Key><Size>%d</Size><ETag>%s</ETag></Contents></ListBucketResult>", len(r.data), etag)
		return
	}
	if request.Method == http.MethodGet {
		r.downloads++
	}
	w.Header().Set("ETag", etag)
	http.ServeContent(w, request, "", time.Unix(1, 0), strings.NewReader(r.data))
}

func logRow(id int) string {
	return fmt.Sprintf("%d,%s\n", id, strings.Repeat("the printer is jammed ", 20))
}

func newLogRig(t *testing.T) *logRig {
	t.Helper()
	r := &logRig{rig: &rig{Pipeline: kafkatest.NewBroker(t).CreatePipeline(nil), t: t}, data: "id,text\n"}
	for id := range 100 {
		r.data += logRow(id)
	}
	bucket := httptest.NewServer(r)
	t.Cleanup(bucket.Close)
	options := config.Defaults[s3.Options]()
	options.Endpoint, options.Region, options.Anonymous = bucket.URL, "test", true
	r.S3 = s3.Lazy(options)
	r.start("id")
	r.change(r.data)
	return r
}

// start runs a loader with an empty cache.
func (r *logRig) start(idField string) {
	r.t.Helper()
	sources, err := source.ParseAll([]string{"s3://bucket"})
	must(r.t, err)
	reading := config.Defaults[loader.ReadOptions]()
	reading.TextFields, reading.IDField = []string{"text"}, idField
	r.catalog, err = loader.OpenCatalog(r.Pipeline, loader.Describe(sources, &reading, nil), nil)
	must(r.t, err)
	instance := &loader.Instance{Pipeline: r.Pipeline, Catalog: r.catalog, Options: loader.Options{Readers: 1}, CacheDir: r.t.TempDir()}
	r.stop = kafkatest.Run(r.t, r.Pipeline, instance.Service())
}

// change loads a new version, holds the result to a fresh reading, and returns how often the loader downloaded it.
func (r *logRig) change(data string) (downloads int) {
	r.t.Helper()
	r.mu.Lock()
	r.data, r.downloads = data, 0
	r.mu.Unlock()
	r.scan()
	r.outcome()
	r.mu.Lock()
	downloads = r.downloads
	r.mu.Unlock()

	ctx, want := kafkatest.Context(r.t), map[string]string{}
	entry, err := r.catalog.RootOf(logID).Read(ctx, r.Pipeline, logID, 0, loader.Sink{Begin: func() {}, Emit: func(id string, document *pb.Document, text []byte) error {
		payload, err := record.EncodeDocument(document, text)
		want[id], want["entry "+id] = fmt.Sprint(xxhash.Sum64(payload)), fmt.Sprint(xxhash.Sum64(payload))
		return err
	}})
	must(r.t, err)
	want["entry "+logID] = describeEntry(entry)
	if got := r.published(); !maps.Equal(got, want) {
		maps.DeleteFunc(got, func(id, value string) bool { return want[id] == value })
		r.t.Fatalf("after a version that ends in %q, these differ from a fresh reading: %v", data[len(data)-80:], got)
	}
	return downloads
}

func describeEntry(entry *pb.ManifestEntry) string {
	if entry.GetDocument() != nil {
		return fmt.Sprint(entry.GetDocument().GetDigest())
	}
	return fmt.Sprint(entry.GetFingerprint(), entry.GetOutcome(), entry.GetReason(), entry.GetSize(), entry.GetWarning(), entry.GetUnusedFields())
}

// published describes what the documents and manifest topics hold.
func (r *logRig) published() map[string]string {
	r.t.Helper()
	held := map[string]string{}
	for _, role := range []topology.Role{topology.Documents, topology.Manifest} {
		must(r.t, r.Records.ReadAll(kafkatest.Context(r.t), r.Topic(role), func(rec kafka.Record) error {
			key, entry := string(rec.Key), &pb.ManifestEntry{}
			if rec.Topic == r.Topic(topology.Manifest) {
				key = "entry " + key
			}
			switch {
			case rec.Value == nil:
				delete(held, key)
			case rec.Topic == r.Topic(topology.Manifest):
				must(r.t, record.UnmarshalInline(rec.Value, entry))
				held[key] = describeEntry(entry)
			default:
				held[key] = fmt.Sprint(xxhash.Sum64(rec.Value[1:]))
			}
			return nil
		}))
	}
	return held
}

// A second download shows that the loader has tried the bookmark and given it up.
func TestAnAppendIsReadFromItsBookmarkAndAnythingElseWhole(t *testing.T) {
	t.Parallel()
	r := newLogRig(t)
	for _, step := range []struct {
		name      string
		change    func(string) string
		downloads int
	}{
		{"an append", func(data string) string { return data + logRow(100) }, 1},
		{"a bad row", func(data string) string { return data + "101,a,b\n" + logRow(102) }, 1},
		{"a repeated id", func(data string) string { return data + "7,other words\n" }, 2},
		{"an edit and an append", func(data string) string { return strings.Replace(data, "jammed", "broken", 1) + logRow(103) }, 2},
		{"a line without its end", func(data string) string { return data + "104,half" }, 1},
		{"its rest", func(data string) string { return data + "way\n" }, 2},
		{"an append after a restart", func(data string) string {
			must(t, r.stop())
			r.start("id")
			return data + logRow(105)
		}, 1},
	} {
		if got := r.change(step.change(r.data)); got != step.downloads {
			t.Errorf("%s took %d downloads, want %d", step.name, got, step.downloads)
		}
	}
	must(t, r.stop())
	r.start("") // other flags give the earlier rows other ids
	r.change(r.data + logRow(106))
}

func TestACrashBetweenDocumentsAndManifestLeavesNoRowBehindAnAppend(t *testing.T) {
	t.Parallel()
	r := newLogRig(t)
	must(t, r.stop())
	// The crashed loader was reading a version that has since been taken back.
	for _, id := range []string{logID + "#row=7", logID + "#row=lost"} {
		value, err := record.MarshalInline(&pb.Document{Text: "taken back"})
		must(t, err)
		written := kafka.Record{Topic: r.Topic(topology.Documents), Partition: record.PartitionOf(id, r.Settings.Partitions()), Key: []byte(id), Value: value}
		must(t, r.Kafka.Produce(kafkatest.Context(t), []kafka.Record{written}))
	}
	r.start("id")
	kafkatest.Eventually(t, "the unaccounted row is deleted", func() bool { return r.history(logID+"#row=lost") == "+-" })
	r.change(r.data + logRow(100))
}

func TestAHistoryOfAppendsAndEditsEqualsAFreshReading(t *testing.T) {
	t.Parallel()
	r, random := newLogRig(t), rand.New(rand.NewPCG(1, 2))
	endings := []string{"", "", "", "7,again\n", "9,\"open\n", "closed\"\n", "8000,cut", "\n", "id,text\n", "Total,\n"}
	for step := range 30 {
		data, at := r.data, random.IntN(len(r.data)-100)+100
		switch random.IntN(8) {
		case 0:
			data = data[:at] + "x" + data[at+1:]
		case 1:
			data = data[:len(data)-random.IntN(500)]
		case 2:
			data = data[:at] + "\n" + logRow(1000+step) + data[at:]
		default:
			data += logRow(100+step) + endings[random.IntN(len(endings))]
		}
		r.change(data)
	}
}
