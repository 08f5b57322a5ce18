package pipeline

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct{ offloads, offloadedBytes, deadLetters *prometheus.CounterVec }

func newMetrics(registry prometheus.Registerer) *metrics {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	return &metrics{
		offloads:       counter("termflow_offloads_total", "Values stored outside Kafka.", "topic"),
		offloadedBytes: counter("termflow_offloaded_bytes_total", "Bytes of the values stored outside Kafka.", "topic"),
		deadLetters:    counter("termflow_dead_letters_total", "Records set aside as bad data.", "stage"),
	}
}

// declareMetrics exports the counters as zero. Prometheus would otherwise miss
// the step with which each appears, and so a stage's first dead letter.
func (p *Pipeline) declareMetrics() {
	for _, stage := range append(p.SharedStages(), p.EpochStages(1, ElasticIndexer)...) {
		p.metrics.deadLetters.WithLabelValues(stage.Name)
	}
	for _, topic := range p.Topics() {
		p.metrics.offloads.WithLabelValues(topic.Name)
		p.metrics.offloadedBytes.WithLabelValues(topic.Name)
	}
}
