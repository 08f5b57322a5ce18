package kafka_test

import (
	"context"
	"maps"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func TestABatchIsCountedAsItWasRead(t *testing.T) {
	t.Parallel()
	r, registry := newRig(t), prometheus.NewRegistry()
	client, err := kafka.Open(r.Stream, kafka.Environment{Log: r.Log, Retrier: retry.New(r.Log, nil), Registry: registry})
	r.must(err)
	t.Cleanup(client.Close)
	r.produce("in", "a", "b")
	stage := &copier{before: func(_ context.Context, records []kafka.Record) error {
		records[0].Value = nil // and the copier changes their topic
		return nil
	}}
	kafkatest.Go(t, stage.run(client))
	kafkatest.Eventually(t, "the input is committed", func() bool { return r.committed("in") == 2 })

	families, err := registry.Gather()
	r.must(err)
	got := map[string]float64{}
	for _, family := range families {
		if name, found := strings.CutPrefix(family.GetName(), "termflow_consumed_"); found {
			for _, series := range family.GetMetric() {
				got[name+" of "+series.GetLabel()[1].GetValue()] = series.GetCounter().GetValue()
			}
		}
	}
	if want := map[string]float64{"records_total of in": 2, "bytes_total of in": 4}; !maps.Equal(got, want) {
		t.Errorf("counted %v, want %v", got, want)
	}
}
