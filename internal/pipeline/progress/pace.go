package progress

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/pipeline/topology"
)

// Pace waits until an epoch is as fresh as it will get. Under steady traffic nothing
// ever settles, and the lag says little, since it grows with the traffic and with every
// sweep. So the stages are timed in laps. In a lap, what the topics held at its start
// goes through each stage in turn, which takes no pause in the traffic.
type Pace struct {
	Meter   *Meter
	Epoch   int
	Indexer topology.Indexer
	// Loading counts in the stages before the tokenizer, and the exporter.
	Loading bool
	// Observe, if set, sees every measure. If it returns false, a settled one ends no wait.
	Observe func(Report) bool

	latest Report
}

// errSettled cuts the laps short.
var errSettled = errors.New("the epoch has settled")

// CatchUp returns once the epoch has settled, or its laps no longer get shorter.
func (p *Pace) CatchUp(ctx context.Context) error {
	return p.wait(ctx, func(ctx context.Context) error {
		// A lap must be a tenth shorter than the last to be worth another, so they end.
		const gain, shortestLap = 0.9, time.Second
		documents := p.Meter.Settings.Topology.Topic(topology.Documents)
		for last := time.Duration(0); ; {
			began, loaded := time.Now(), p.latest.Ends.Sum(documents)
			if err := p.lap(ctx); err != nil {
				return err
			}
			if err := p.until(ctx, func() bool { return time.Since(began) >= shortestLap }); err != nil {
				return err
			}
			took, busy := time.Since(began), p.latest.Ends.Sum(documents) > loaded
			// One that is not busy is about to settle, which is better.
			if busy && last > 0 && took.Seconds() > gain*last.Seconds() {
				return nil
			}
			last = took
		}
	})
}

// Lap returns once all that the epoch's topics hold by now has gone through every stage.
func (p *Pace) Lap(ctx context.Context) error { return p.wait(ctx, p.lap) }

func (p *Pace) wait(ctx context.Context, laps func(context.Context) error) error {
	err := p.Meter.Settings.WhileLive(ctx, p.Epoch, func(ctx context.Context) error {
		if err := p.until(ctx, func() bool { return true }); err != nil {
			return err
		}
		return laps(ctx)
	})
	if errors.Is(err, errSettled) {
		return nil
	}
	return err
}

func (p *Pace) lap(ctx context.Context) error {
	for _, stage := range p.latest.Stages {
		start := p.latest
		if err := p.until(ctx, func() bool { return p.latest.only(named(stage.Name)).Passed(&start) }); err != nil {
			return err
		}
		if stage.Name == topology.TFIDF.Name && p.Meter.Settings.IsBuilding(p.Epoch) {
			if err := p.sweep(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweep has every document checked against the frequencies of now. Its first scores
// came from a part of the corpus, and a busy tfidf would not get round to them for long.
func (p *Pace) sweep(ctx context.Context) error {
	store := p.Meter.Settings
	position := p.latest.Ends.Sum(store.Topology.EpochTopic(p.Epoch, topology.Frequencies))
	if err := store.RequestSweep(ctx, p.Epoch, position); err != nil {
		return err
	}
	// Another process may switch to the epoch first, which ends the request.
	return p.until(ctx, func() bool { return p.latest.SweptFrom(position) || !store.IsBuilding(p.Epoch) })
}

// until measures the epoch until a condition holds, or returns errSettled.
func (p *Pace) until(ctx context.Context, holds func() bool) error {
	var settled bool
	_, err := p.Meter.Await(ctx, p.Epoch, p.Indexer, func(report Report) bool {
		accepted := p.Observe == nil || p.Observe(report)
		p.latest = *report.only(p.counts)
		settled = accepted && p.latest.Settled()
		return settled || holds()
	})
	if err == nil && settled {
		return errSettled
	}
	return err
}

// counts leaves out the stages that do not fill the epoch, so that one which is stopped holds nothing up.
func (p *Pace) counts(name string) bool {
	return p.Loading || slices.Contains([]string{topology.Tokenizer.Name, topology.TFIDF.Name, p.Indexer.Stage().Name}, name)
}

func named(name string) func(string) bool { return func(other string) bool { return other == name } }

// only returns the report with just some of its stages.
func (r *Report) only(wanted func(name string) bool) *Report {
	part := *r
	part.Stages, part.Commits = nil, nil
	for i, stage := range r.Stages {
		if wanted(stage.Name) {
			part.Stages, part.Commits = append(part.Stages, stage), append(part.Commits, r.Commits[i])
		}
	}
	return &part
}
