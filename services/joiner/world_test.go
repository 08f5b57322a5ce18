package joiner_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/joiner"
)

// world is a pipeline whose search log is not yet enabled.
type world struct {
	*pipeline.Pipeline

	t      *testing.T
	ctx    context.Context //nolint:containedctx // it lives as long as the test
	broker *kafkatest.Broker
}

func newWorld(t *testing.T, partitions, batchRecords int) *world {
	t.Helper()
	broker := kafkatest.NewBroker(t)
	broker.Pipeline.Topology.Partitions, broker.Stream.BatchRecords = partitions, batchRecords
	return &world{Pipeline: broker.CreatePipeline(nil), t: t, ctx: kafkatest.Context(t), broker: broker}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) enable() { w.must(w.Settings.Enable(w.ctx, searchlog.Joiner)) }

// start runs a joiner as a process would. One that is killed neither commits nor leaves its group.
func (w *world) start(registry prometheus.Registerer) (stop func(kill bool)) {
	plug, killed := &kafkatest.Plug{}, &atomic.Bool{}
	p := w.broker.CreatePipeline(plug)
	service := joiner.Service(p, registry)
	end := kafkatest.Go(w.t, func(ctx context.Context) error {
		if err := p.Run(ctx, service); ctx.Err() == nil && !killed.Load() {
			w.t.Errorf("the joiner stopped by itself: %v", err)
		}
		return nil
	})
	return func(kill bool) {
		if kill {
			killed.Store(true)
			plug.Pull()
		}
		_ = end()
	}
}

// send writes events one by one, so that the order between the two topics is known.
func (w *world) send(events ...event) {
	for _, e := range events {
		role, value := searchlog.Searches, proto.Message(&pb.Search{Time: e.time.UnixMilli(), Query: e.query})
		if e.rank > 0 {
			role, value = searchlog.Openings, &pb.Opening{Time: e.time.UnixMilli(), Rank: e.rank}
		}
		encoded, err := record.MarshalInline(value)
		w.must(err)
		w.produce(kafka.Record{Topic: w.Topic(role), Partition: e.id.Partition(w.Settings.Partitions()), Time: e.time, Key: []byte(e.id), Value: encoded})
	}
}

func (w *world) produce(records ...kafka.Record) { w.must(w.Kafka.Produce(w.ctx, records)) }

func (w *world) awaitJoined() {
	kafkatest.Eventually(w.t, "the joiner has caught up", func() bool {
		stages, err := w.Settings.Enabled(w.ctx, searchlog.Joiner)
		w.must(err)
		report, err := w.Progress.MeasureStages(w.ctx, stages...)
		w.must(err)
		return len(stages) == 1 && report.Lag() == 0
	})
}

func (w *world) records(topic string) (records []kafka.Record) {
	w.must(w.Records.ReadAll(w.ctx, topic, func(rec kafka.Record) error {
		records = append(records, rec)
		return nil
	}))
	return records
}

// expect holds the last record of each key to want, leaving out the openings that came before their search.
func (w *world) expect(want map[string]string) {
	w.t.Helper()
	w.awaitJoined()
	got := map[string]string{}
	for _, rec := range kafka.Latest(w.records(w.Topic(searchlog.Joined))) {
		row := &pb.JoinedSearch{}
		if rec.Value != nil {
			w.must(record.UnmarshalInline(rec.Value, row))
		}
		if row.GetLate() {
			got[string(rec.Key)] = "late"
		} else if row.GetSearch() != nil {
			got[string(rec.Key)] = describe(row.GetSearch().GetQuery(), row.GetRanks(), row.GetSession(), row.GetPreviousQuery())
		}
	}
	for key, value := range want {
		if got[key] != value {
			w.t.Fatalf("%s is\n%s, but should be\n%s", key, got[key], value)
		}
		delete(got, key)
	}
	if len(got) > 0 {
		w.t.Fatalf("rows that no event gives: %v", got)
	}
}
