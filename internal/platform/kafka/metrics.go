package kafka

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	produced  traffic
	consumed  traffic
	suspects  *prometheus.CounterVec
	restored  *prometheus.CounterVec
	lags      *prometheus.GaugeVec
	restoring *prometheus.GaugeVec
}

type traffic struct{ records, bytes *prometheus.CounterVec }

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"stage", "topic", "partition"})
	}
	return &metrics{
		produced: traffic{
			records: counter("termflow_produced_records_total", "Records acknowledged by Kafka.", "topic"),
			bytes:   counter("termflow_produced_bytes_total", "Uncompressed key and value bytes acknowledged by Kafka.", "topic"),
		},
		consumed: traffic{
			records: counter("termflow_consumed_records_total", "Records processed.", "stage", "topic"),
			bytes:   counter("termflow_consumed_bytes_total", "Uncompressed key and value bytes processed.", "stage", "topic"),
		},
		suspects:  counter("termflow_redone_records_total", "Output records that their partition's owner had not written.", "topic"),
		restored:  counter("termflow_restored_records_total", "Records replayed into the local cache.", "stage", "topic"),
		lags:      gauge("termflow_lag_records", "Offsets between an owned input partition's position and its end."),
		restoring: gauge("termflow_restore_remaining_records", "Offsets left to replay into the local cache."),
	}
}

// declare exports a stage's counters as zero. Prometheus would otherwise miss
// the step with which each of them appears.
func (m *metrics) declare(stage Stage) {
	for _, topic := range stage.Inputs {
		m.consumed.add(0, 0, stage.Name, topic)
	}
	for _, topic := range stage.Outputs {
		m.produced.add(0, 0, topic)
		m.suspects.WithLabelValues(topic)
	}
}

func (t traffic) add(records, bytes int, labels ...string) {
	t.records.WithLabelValues(labels...).Add(float64(records))
	t.bytes.WithLabelValues(labels...).Add(float64(bytes))
}

type volume struct{ records, bytes int }

// volumesOf weighs keys and values, by topic.
func volumesOf(records []Record) map[string]volume {
	volumes := map[string]volume{}
	for i := range records {
		record := &records[i]
		before := volumes[record.Topic]
		volumes[record.Topic] = volume{before.records + 1, before.bytes + len(record.Key) + len(record.Value)}
	}
	return volumes
}

// gauge returns the partition's series of a gauge, for one of its topics.
func (p *Partition) gauge(family *prometheus.GaugeVec, topic string) prometheus.Gauge {
	return family.WithLabelValues(p.stage.Name, topic, strconv.Itoa(p.Index))
}

// forget drops a partition's gauges, which its next owner now reports.
func (m *metrics) forget(p *Partition) {
	labels := prometheus.Labels{"stage": p.stage.Name, "partition": strconv.Itoa(p.Index)}
	m.lags.DeletePartialMatch(labels)
	m.restoring.DeletePartialMatch(labels)
}

func (p *Partition) reportLag(ends map[place]int64) {
	for topic, position := range p.positions {
		p.gauge(p.client.metrics.lags, topic).Set(float64(max(ends[place{topic, p.Index}]-position, 0)))
	}
}
