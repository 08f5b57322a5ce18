package kafka

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	produced        traffic
	consumedRecords *prometheus.CounterVec
	consumedBytes   *prometheus.CounterVec
	suspects        *prometheus.CounterVec
	restored        *prometheus.CounterVec
	lags            *prometheus.GaugeVec
	restoring       *prometheus.GaugeVec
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
		consumedRecords: counter("termflow_consumed_records_total", "Records processed.", "stage", "topic"),
		consumedBytes:   counter("termflow_consumed_bytes_total", "Uncompressed key and value bytes processed.", "stage", "topic"),
		suspects:        counter("termflow_redone_records_total", "Output records that their partition's owner had not written.", "topic"),
		restored:        counter("termflow_restored_records_total", "Records replayed into the local cache.", "stage", "topic"),
		lags:            gauge("termflow_lag_records", "Offsets between an owned input partition's position and its end."),
		restoring:       gauge("termflow_restore_remaining_records", "Offsets left to replay into the local cache."),
	}
}

// declare exports a stage's counters as zero. Prometheus would otherwise miss
// the step with which each of them appears.
func (m *metrics) declare(stage Stage) {
	for _, topic := range stage.Inputs {
		m.consumedRecords.WithLabelValues(stage.Name, topic)
		m.consumedBytes.WithLabelValues(stage.Name, topic)
	}
	for _, topic := range stage.Outputs {
		m.produced.add(topic, 0, 0)
		m.suspects.WithLabelValues(topic)
	}
}

func (t traffic) add(topic string, records, bytes int) {
	t.records.WithLabelValues(topic).Add(float64(records))
	t.bytes.WithLabelValues(topic).Add(float64(bytes))
}

func (m *metrics) consume(stage, topic string, records, bytes int) {
	m.consumedRecords.WithLabelValues(stage, topic).Add(float64(records))
	m.consumedBytes.WithLabelValues(stage, topic).Add(float64(bytes))
}

func keyAndValueBytes(records []Record) int {
	size := 0
	for i := range records {
		size += len(records[i].Key) + len(records[i].Value)
	}
	return size
}

func (m *metrics) lag(stage, topic string, partition int) prometheus.Gauge {
	return m.lags.WithLabelValues(stage, topic, strconv.Itoa(partition))
}

func (m *metrics) restoreRemaining(stage, topic string, partition int) prometheus.Gauge {
	return m.restoring.WithLabelValues(stage, topic, strconv.Itoa(partition))
}

// forget drops a partition's gauges, which its next owner now reports.
func (m *metrics) forget(p *Partition) {
	labels := prometheus.Labels{"stage": p.stage.Name, "partition": strconv.Itoa(p.Index)}
	m.lags.DeletePartialMatch(labels)
	m.restoring.DeletePartialMatch(labels)
}
