package corpus

import (
	"context"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/ranking/scoring"
)

// Status is the state of a corpus at one moment.
type Status struct {
	Pipeline   string   `json:"pipeline"`
	Partitions int      `json:"partitions"`
	Sources    []string `json:"sources"`
	// Epoch is 0 until something has been analysed. Rebuilding is the epoch
	// that is being built beside it, or 0.
	Epoch      int      `json:"epoch"`
	Rebuilding int      `json:"rebuilding"`
	Analysis   []string `json:"analysis"`

	pipeline.Totals

	// Vocabulary is as of the latest sweep.
	Vocabulary int64                    `json:"vocabulary"`
	Failed     int                      `json:"failed"`
	Failures   []pipeline.Failure       `json:"failures"`
	Stages     []pipeline.StageProgress `json:"stages"`
	Rescoring  int                      `json:"rescoring"`
	Settled    bool                     `json:"settled"`
}

// Status measures the corpus. The census is brought up to date on the way, so
// a caller that keeps it pays only for what is new.
func (c *Corpus) Status(ctx context.Context, census *pipeline.Census, indexer pipeline.Indexer) (*Status, error) {
	if err := c.Refresh(ctx); err != nil {
		return nil, err
	}
	status := &Status{Pipeline: c.Prefix(), Partitions: c.Partitions(), Sources: []string{}, Analysis: []string{}}
	for _, source := range c.Definition().GetSources() {
		status.Sources = append(status.Sources, source.GetLocation())
	}
	if err := c.measure(ctx, status, indexer); err != nil {
		return nil, err
	}
	if err := census.Update(ctx); err != nil {
		return nil, err
	}
	failures, err := census.Failures(ctx)
	status.Totals = census.Totals(func(string) bool { return true })
	status.Failed, status.Failures = len(failures), append([]pipeline.Failure{}, failures...)
	return status, err
}

func (c *Corpus) measure(ctx context.Context, status *Status, indexer pipeline.Indexer) (err error) {
	epochs := c.Epochs()
	if len(epochs) == 0 {
		status.Stages, err = c.Measure(ctx, c.SharedStages()...)
		return err
	}
	if len(epochs) > 1 {
		status.Rebuilding = epochs[1].Number
	}
	progress, err := c.Progress(ctx, epochs[0].Number, indexer)
	if err != nil {
		return err
	}
	status.Epoch, status.Analysis = epochs[0].Number, pipeline.Format(epochs[0].Analysis)
	status.Stages, status.Rescoring, status.Settled = progress.Stages, progress.Rescoring, progress.Settled()
	status.Vocabulary = progress.Latest().Vocabulary
	return nil
}

// Scoring returns the --top and --tolerance that an epoch was last scored with,
// or the defaults if it never was.
func (c *Corpus) Scoring(ctx context.Context, epoch pipeline.Epoch) (scoring.Options, error) {
	stored, err := c.ScoringOf(ctx, epoch.Number)
	if stored == nil {
		return config.Defaults[scoring.Options](), err
	}
	return scoring.Options{Top: int(stored.GetTop()), Tolerance: stored.GetTolerance()}, nil
}
