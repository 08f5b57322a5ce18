package loader_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/services/loader"
)

func TestALoaderWithoutOffsetsReloadsMoreDisputedRowsThanOneBatchHolds(t *testing.T) {
	t.Parallel()
	const rows, spoiled = 2600, 2100
	docs, ctx := t.TempDir(), kafkatest.Context(t)
	must(t, os.WriteFile(docs+"/rows.jsonl", []byte(strings.Repeat(`{"text":"words"}`+"\n", rows)), 0o600))
	r := &rig{Pipeline: kafkatest.NewBroker(t).CreatePipeline(nil), t: t}
	r.catalog = openCatalog(t, r.Pipeline, docs)
	run := func() (stop func() error) {
		return kafkatest.Run(t, r.Pipeline, (&loader.Instance{Pipeline: r.Pipeline, Catalog: r.catalog, Options: loader.Options{Readers: 1}, CacheDir: t.TempDir()}).Service())
	}
	stop := run()
	r.scan()
	r.outcome()
	must(t, stop())
	must(t, r.Kafka.DeleteGroup(ctx, r.Stage(topology.Loader).Group))
	var late []kafka.Record
	must(t, r.Records.ReadAll(ctx, r.Topic(topology.Documents), func(rec kafka.Record) error {
		late = append(late, kafka.Record{Topic: rec.Topic, Partition: rec.Partition, Key: rec.Key})
		return nil
	}))
	must(t, r.Kafka.Produce(ctx, late[:spoiled]))

	run()
	documents, failures := r.outcome()
	live := map[string]bool{}
	must(t, r.Records.ReadAll(ctx, r.Topic(topology.Documents), func(rec kafka.Record) error {
		live[string(rec.Key)] = rec.Value != nil
		return nil
	}))
	if documents != rows || failures != "[]" || strings.Contains(fmt.Sprint(live), ":false") {
		t.Errorf("%d documents in the manifest, %d still deleted, and %s", documents, strings.Count(fmt.Sprint(live), ":false"), failures)
	}
}
