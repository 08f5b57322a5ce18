package tfidf

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/termflow/termflow/internal/ranking/frequency"
)

type metrics struct {
	scored       *prometheus.CounterVec
	sweepSeconds prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer, state func() frequency.State) *metrics {
	factory := promauto.With(registry)
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "termflow_corpus_documents", Help: "Live documents in the whole corpus."},
		func() float64 { return float64(state().Documents) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "termflow_corpus_terms", Help: "Distinct terms in the whole corpus."},
		func() float64 { return float64(state().Vocabulary) })
	m := &metrics{
		scored: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "termflow_scored_documents_total", Help: "Scores records written, by reason: changed, drifted or redone.",
		}, []string{"reason"}),
		sweepSeconds: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "termflow_sweep_seconds", Help: "Time spent on one sweep of one partition.",
			Buckets: prometheus.ExponentialBuckets(0.01, 4, 9),
		}),
	}
	for _, reason := range []string{reasonChanged, reasonDrifted, reasonRedone} {
		m.scored.WithLabelValues(reason) // exported as zero from the start
	}
	return m
}
