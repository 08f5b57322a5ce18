package health

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
)

const (
	// scrapePatience keeps an outage from costing a scrape the other metrics.
	scrapePatience = 3 * time.Second
	// readingLimit lets a first reading of a long manifest go on, for a later scrape.
	readingLimit = 5 * time.Minute
)

var (
	problemsDesc = prometheus.NewDesc("termflow_problems", "Problems that termflow status reports.", []string{"kind"}, nil)
	stoppedDesc  = prometheus.NewDesc("termflow_stage_stopped", "1 if the stage has work and no running instance.", []string{"stage"}, nil)
	lastScanDesc = prometheus.NewDesc("termflow_last_scan_timestamp_seconds", "When the source's last recorded scan ended.", []string{"source"}, nil)
	outcomesDesc = prometheus.NewDesc("termflow_outcomes", "The documents, skipped and failed of termflow status.", []string{"outcome"}, nil)
)

// Reading is what a scrape shows.
type Reading struct {
	Problems []Problem
	// Summary is nil in a process that does not keep the manifest in memory.
	Summary *manifest.Summary
}

type collector struct {
	*Checker

	read    func() (any, error)
	reading singleflight.Group
	log     *zap.Logger
}

// Collector exports a new reading at each scrape until ctx ends, or nothing if there is none to
// be had. It covers the whole pipeline, so that any process that is alive reports those that are not.
func (c *Checker) Collector(ctx context.Context, log *zap.Logger, read func(context.Context) (Reading, error)) prometheus.Collector {
	return &collector{Checker: c, log: log, read: func() (any, error) {
		// The next scrape is the retry, so a failure here does not count as an outage.
		ctx, cancel := context.WithTimeout(retry.WithPatience(ctx, time.Nanosecond), readingLimit)
		defer cancel()
		return read(ctx)
	}}
}

// ReadAsService is the reading of a process that knows only Kafka.
func (c *Checker) ReadAsService(ctx context.Context) (Reading, error) {
	if err := c.Settings.Refresh(ctx); err != nil {
		return Reading{}, err
	}
	problems, err := c.Problems(ctx, Viewpoint{Indexer: topology.ElasticIndexer})
	return Reading{Problems: problems}, err
}

func (c *collector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{problemsDesc, stoppedDesc, lastScanDesc, outcomesDesc} {
		descs <- desc
	}
}

func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	select {
	case result := <-c.reading.DoChan("", c.read):
		reading, _ := result.Val.(Reading)
		if result.Err != nil {
			c.log.Debug("cannot check the pipeline for the metrics", zap.Error(result.Err))
			return
		}
		c.export(metrics, reading)
	case <-time.After(scrapePatience):
	}
}

func (c *collector) export(metrics chan<- prometheus.Metric, reading Reading) {
	gauge := func(desc *prometheus.Desc, label string, value int64) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), label)
	}
	found, stopped := map[Kind]int64{}, map[string]int64{}
	active, _ := c.Settings.Active() // the stages have the same names without one
	for _, stage := range slices.Concat(c.Settings.SharedStages(), c.Settings.EpochStages(active.Number, topology.ElasticIndexer), c.Settings.Topology.OptionalStages()) {
		stopped[stage.Name] = 0
	}
	for _, problem := range reading.Problems {
		found[problem.Kind]++
		if problem.Stage != "" {
			stopped[problem.Stage] = 1
		}
	}
	for _, kind := range kinds {
		gauge(problemsDesc, string(kind), found[kind])
	}
	for stage, value := range stopped {
		gauge(stoppedDesc, stage, value)
	}
	for _, location := range c.Settings.Locations() {
		if ended := c.Settings.Scan(location).GetTime(); ended != nil {
			gauge(lastScanDesc, location, ended.GetSeconds())
		}
	}
	if summary := reading.Summary; summary != nil {
		gauge(outcomesDesc, "documents", summary.Documents)
		gauge(outcomesDesc, "skipped", summary.Skipped)
		gauge(outcomesDesc, "failed", int64(summary.Failed))
	}
}
