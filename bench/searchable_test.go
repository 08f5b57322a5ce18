package bench_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/bench/jsonhttp"
	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/topology"
)

var allServices = []string{"loader", "tokenizer", "tfidf", "indexer"}

func benchSearchable(b *testing.B, texts []string) {
	b.Helper()
	source := upload(b, texts)
	warmUp := texts[:len(texts)/10]
	warm := new(bucketLoads)
	loadBucket(b, upload(b, warmUp), len(warmUp), warm)
	for _, peer := range []bareIndex{warm.textFields, stemmedOnly, stockEnglish} {
		loadBare(b, warmUp, peer, new(engineLoads))
	}

	ours := &bucketLoads{}
	var same, stemmed, stock engineLoads
	for range *repeats {
		loadBare(b, texts, warm.textFields, &same)
		loadBucket(b, source, len(texts), ours)
		loadBare(b, texts, stemmedOnly, &stemmed)
		loadBare(b, texts, stockEnglish, &stock)
	}
	const work, sameFields = "Bucket to searchable", "a bare bulk load with the same text fields"
	record(
		report.Row{Work: work, Unit: "s", Ours: ours.wall, Peer: sameFields, Theirs: same.wall, Target: report.AtMost(1.8)},
		report.Row{Work: "Scores records per document in a bulk load", Ours: ours.scoresPerDocument, Target: report.UpTo(3)},
		report.Row{Work: work, Unit: "s", Ours: ours.wall, Peer: "a bare load with one stemmed field", Theirs: stemmed.wall},
		report.Row{Work: work, Unit: "s", Ours: ours.wall, Peer: "a bare load without stop words or offsets", Theirs: stock.wall},
		report.Row{Work: work + ": the engine", Unit: "CPU-s", Ours: ours.engineCPU, Peer: sameFields, Theirs: same.engineCPU},
		report.Row{Work: work + ": services, broker and S3 server", Unit: "CPU-s", Ours: ours.otherCPU},
		report.Row{Work: work + ": stored in Kafka", Unit: "MB", Ours: ours.kafka},
		report.Row{Work: work + ": stored in the indices", Unit: "MB", Ours: ours.indices},
		report.Row{Work: "`scan` of the bucket, nothing changed", Unit: "s", Ours: ours.rescan.wall},
	)
	for _, name := range allServices {
		record(report.Row{Work: work + ": " + name, Unit: "CPU-s", Ours: ours.cpu[name]})
	}
}

// upload returns a new bucket's location.
func upload(b *testing.B, texts []string) string {
	b.Helper()
	client, bucket := stack.S3(b), stack.Bucket(b)
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(8)
	for i, text := range texts {
		group.Go(func() error {
			options := minio.PutObjectOptions{DisableContentSha256: true}
			_, err := client.PutObject(ctx, bucket, fileName(i), strings.NewReader(text), int64(len(text)), options)
			return err
		})
	}
	must(b, group.Wait())
	return "s3://" + bucket
}

type engineLoads struct{ wall, engineCPU, otherCPU report.Samples }

// measure adds the cost of a load that ends with a refresh of these indices: its time, the
// engine's CPU, and that of all else on the machine.
func (l *engineLoads) measure(b *testing.B, indices string, load func()) {
	b.Helper()
	engine, machine, began := engineCPUSeconds(b), machineCPUSeconds(b), time.Now()
	load()
	must(b, jsonhttp.Call(b.Context(), http.MethodPost, indices+"/_refresh", nil, new(struct{})))
	l.wall = append(l.wall, time.Since(began).Seconds())
	machine = machineCPUSeconds(b) - machine
	engine = engineCPUSeconds(b) - engine
	l.engineCPU, l.otherCPU = append(l.engineCPU, engine), append(l.otherCPU, machine-engine)
}

func engineCPUSeconds(b *testing.B) (seconds float64) {
	b.Helper()
	var reply struct {
		Nodes map[string]struct {
			Process struct {
				CPU struct {
					Millis float64 `json:"total_in_millis"`
				}
			}
		}
	}
	time.Sleep(time.Second) // for which the engine caches this figure
	must(b, jsonhttp.Call(b.Context(), http.MethodGet, stack.Servers(b).Elasticsearch+"/_nodes/stats/process", nil, &reply))
	for _, node := range reply.Nodes {
		seconds += node.Process.CPU.Millis / 1000
	}
	return seconds
}

type bucketLoads struct {
	engineLoads

	scoresPerDocument, kafka, indices report.Samples
	cpu                               map[string]report.Samples
	rescan                            costs
	textFields                        bareIndex
}

// loadBucket times four idle services from the start of a scan until the indices are settled and refreshed.
func loadBucket(b *testing.B, source string, documents int, loads *bucketLoads) {
	b.Helper()
	d := deploy(b, stack.Servers(b).Brokers, "standard")
	d.start("loader", "--source", source)
	for _, name := range allServices[1:] {
		d.start(name)
	}
	d.awaitReady()
	stack.Binary(b, "termflow")
	scan := func(cost *costs) {
		cmd := stack.Command(b, "termflow", "scan")
		cmd.Env = append(cmd.Env, d.environ()...)
		cost.run(b, cmd)
	}
	indices := stack.Servers(b).Elasticsearch + "/" + d.Prefix()

	loads.measure(b, indices+"-*", func() {
		scan(new(costs))
		d.settle(topology.ElasticIndexer)
	})

	checkCount(b, indices+"-documents", documents)
	checkCount(b, indices+"-keywords", documents)
	checkCount(b, indices+"-vectors", documents)
	if loads.cpu == nil {
		loads.cpu = map[string]report.Samples{}
	}
	for name, s := range d.services {
		loads.cpu[name] = append(loads.cpu[name], cpuSeconds(b, s.Process))
	}
	scores := d.records(d.EpochTopic(firstEpoch, topology.Scores))
	loads.scoresPerDocument = append(loads.scoresPerDocument, float64(scores)/float64(documents))
	loads.kafka = append(loads.kafka, d.storedMegabytes(d.Prefix()))
	loads.indices = append(loads.indices, indexMegabytes(b, indices+"-*"))
	loads.textFields = textFieldsOf(b, indices+"-documents")
	scan(&loads.rescan)
	d.stop()
}

func checkCount(b *testing.B, index string, want int) {
	b.Helper()
	var reply struct{ Count int }
	must(b, jsonhttp.Call(b.Context(), http.MethodGet, index+"/_count", nil, &reply))
	if reply.Count != want {
		b.Fatalf("%s has %d documents, want %d", index, reply.Count, want)
	}
}

func indexMegabytes(b *testing.B, indices string) float64 {
	b.Helper()
	var reply struct {
		All struct {
			Primaries struct {
				Store struct {
					Bytes float64 `json:"size_in_bytes"`
				}
			}
		} `json:"_all"`
	}
	must(b, jsonhttp.Call(b.Context(), http.MethodGet, indices+"/_stats/store", nil, &reply))
	return reply.All.Primaries.Store.Bytes / 1e6
}
