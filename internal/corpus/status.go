package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/search"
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
	// Outdated means that an earlier release made the epoch, and an upgrade is due or under way.
	Outdated bool `json:"outdated"`

	manifest.Summary

	// Vocabulary is as of the latest sweep.
	Vocabulary int64            `json:"vocabulary"`
	Objects    progress.Objects `json:"objects"`
	Stages     []Stage          `json:"stages"`
	Rescoring  int              `json:"rescoring"`
	Settled    bool             `json:"settled"`

	// Scans has the last one of each source that has had one.
	Scans []LastScan `json:"scans"`
	// Healthy means that there are no Problems.
	Healthy  bool             `json:"healthy"`
	Problems []health.Problem `json:"problems"`

	// Report has the active epoch's offsets.
	Report progress.Report `json:"-"`
}

// Stage is how far a stage has come, and how many instances run it now.
type Stage struct {
	progress.Stage

	Instances int `json:"instances"`
}

// LastScan is what the last recorded scan of a source found.
type LastScan struct {
	Source  string    `json:"source"`
	Time    time.Time `json:"time"`
	Seconds float64   `json:"seconds"`
	Host    string    `json:"host"`
	// IntervalSeconds is the pause before the next scan, or 0 if none is due.
	IntervalSeconds float64 `json:"interval_seconds"`
	// Complete is false if the source was gone, empty or could not be listed.
	Complete bool  `json:"complete"`
	Listed   int64 `json:"listed"`
	Changed  int64 `json:"changed"`
	Deleted  int64 `json:"deleted"`
}

// Status measures the corpus. A caller that keeps the view pays only for what is new.
func (c *Corpus) Status(ctx context.Context, view *manifest.View) (status *Status, err error) {
	store := c.Pipeline.Settings
	if err := store.Refresh(ctx); err != nil {
		return nil, err
	}
	status = &Status{Pipeline: c.Pipeline.Prefix(), Partitions: store.Partitions(), Sources: store.Locations(), Analysis: []string{}, Scans: c.lastScans()}
	if err := c.measure(ctx, status); err != nil {
		return nil, err
	}
	optional, err := c.optionalStages(ctx)
	if err != nil {
		return nil, err
	}
	status.Stages = append(status.Stages, optional...)
	if status.Summary, err = view.Summarize(ctx); err != nil {
		return nil, err
	}
	status.countObjects(view.Counts().Objects)
	status.Problems, err = c.Problems(ctx, view, c.isAtHand)
	status.Healthy = len(status.Problems) == 0
	return status, err
}

func (c *Corpus) lastScans() []LastScan {
	scans := []LastScan{}
	for _, location := range c.Pipeline.Settings.Locations() {
		if scan := c.Pipeline.Settings.Scan(location); scan.GetTime() != nil {
			scans = append(scans, LastScan{
				Source: location, Time: scan.GetTime().AsTime(), Seconds: scan.GetTook().AsDuration().Seconds(), Host: scan.GetHost(),
				IntervalSeconds: scan.GetInterval().AsDuration().Seconds(), Complete: scan.GetFault() == nil,
				Listed: scan.GetListed(), Changed: scan.GetChanged(), Deleted: scan.GetDeleted(),
			})
		}
	}
	return scans
}

// countObjects corrects the count by the objects in the manifest, since no scan
// tells of a listing that is under way, or of bucket events.
func (s *Status) countObjects(known int64) {
	waiting := s.Objects.Total - s.Objects.Done
	done := max(s.Objects.Done, known-waiting)
	if waiting == 0 || len(s.Scans) < len(s.Sources) {
		done = known
	}
	s.Objects = progress.Objects{Done: done, Total: done + waiting}
}

func (c *Corpus) measure(ctx context.Context, status *Status) error {
	epochs := c.Pipeline.Settings.Epochs()
	if len(epochs) == 0 {
		report, err := c.Pipeline.Progress.MeasureStages(ctx, c.Pipeline.Settings.SharedStages()...)
		if err != nil {
			return err
		}
		status.Objects, status.Report = report.Objects, report
		status.Stages, err = c.stages(ctx, &report, c.viewpoint())
		return err
	}
	if len(epochs) > 1 {
		status.Rebuilding = epochs[1].Number
	}
	indexer, err := c.Indexer(ctx)
	if err != nil {
		return err
	}
	report, err := c.Pipeline.Progress.Measure(ctx, epochs[0].Number, indexer)
	if err != nil {
		return err
	}
	status.Epoch, status.Analysis = epochs[0].Number, settings.Format(epochs[0].Analysis)
	status.Outdated, status.Vocabulary = epochs[0].Outdated(), report.Latest().Vocabulary
	status.Objects, status.Report = report.Objects, report
	upgrading := status.Outdated && c.Pipeline.Settings.Upgrading()
	if upgrading && status.Rebuilding > 0 {
		report, err = c.Pipeline.Progress.Measure(ctx, status.Rebuilding, indexer) // no stage works on the outdated one
	}
	if err != nil {
		return err
	}
	status.Rescoring, status.Settled = report.Rescoring, report.Settled() && !upgrading
	status.Stages, err = c.stages(ctx, &report, c.viewpoint())
	return err
}

// optionalStages counts instances by their groups even in a data folder, where a reader may run them.
func (c *Corpus) optionalStages(ctx context.Context) ([]Stage, error) {
	report, err := c.Pipeline.Progress.MeasureOptional(ctx, c.Pipeline.Optional()...)
	if err != nil {
		return nil, err
	}
	return c.stages(ctx, &report, health.Viewpoint{})
}

func (c *Corpus) stages(ctx context.Context, report *progress.Report, from health.Viewpoint) ([]Stage, error) {
	stages := make([]Stage, len(report.Stages))
	for i, stage := range report.Stages {
		instances, err := c.Pipeline.Health.Instances(ctx, &from, stage.Name, report.Groups[i])
		if err != nil {
			return nil, err
		}
		stages[i] = Stage{stage, instances}
	}
	return stages, nil
}

// Scoring returns the --top and --tolerance that an epoch was last scored with,
// or the defaults if it never was.
func (c *Corpus) Scoring(ctx context.Context, epoch settings.Epoch) (scoring.Options, error) {
	if stored := c.Pipeline.Settings.Scoring(epoch.Number); stored != nil {
		return scoring.Options{Top: int(stored.GetTop()), Tolerance: stored.GetTolerance()}, nil
	}
	// The first release kept them only in the watermarks.
	mark, err := c.Pipeline.Progress.LatestWatermark(ctx, epoch.Number)
	if !mark.Exists() || err != nil {
		return config.Defaults[scoring.Options](), err
	}
	return scoring.Options{Top: mark.Top, Tolerance: mark.Tolerance}, nil
}

// ErrNotSettled means that Wait has given up.
var ErrNotSettled = errors.New("the pipeline has not settled")

// Wait waits until running services have settled the corpus, through outages and
// rebuilds. A timeout of 0 means none.
func (c *Corpus) Wait(ctx context.Context, timeout time.Duration) error {
	waiting := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	const pause = 100 * time.Millisecond
	for {
		settled, problem := c.settledNow(waiting)
		if settled {
			return nil
		}
		if errors.Is(problem, silence.ErrSilent) {
			return problem
		}
		if problem == nil && c.Options.Embedded() && !c.Folder.HasWriter() {
			// The writer may have finished, and settled it, since we looked.
			if settled, _ := c.settledNow(waiting); !settled {
				return fmt.Errorf("%w, and nothing is working on it; `termflow scan` finishes the work", ErrNotSettled)
			}
		}
		if problem != nil && waiting.Err() == nil {
			c.Options.Observer.Step(problem.Error())
		}
		if retry.Sleep(waiting, pause) != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%w within %s; check that every service with lag is running", ErrNotSettled, timeout))
		}
	}
}

func (c *Corpus) settledNow(ctx context.Context) (bool, error) {
	if err := c.Pipeline.Settings.Refresh(ctx); err != nil {
		return false, err
	}
	upgrading := c.Pipeline.Settings.Upgrading()
	epoch, err := c.Pipeline.Settings.Active()
	if upgrading {
		epoch, err = c.Pipeline.Settings.Newest()
	}
	if err != nil {
		return false, err
	}
	indexer, err := c.Indexer(ctx)
	if err != nil {
		return false, err
	}
	report, err := c.Pipeline.Progress.Measure(ctx, epoch.Number, indexer)
	if err != nil {
		return false, err
	}
	c.Options.Observer.Progress(report)
	settled := report.Settled() && !upgrading
	if settled && indexer == topology.ElasticIndexer && c.Options.Elastic.Enabled() {
		return c.Searchable(ctx, epoch)
	}
	return settled, nil
}

// Searchable sees to it that a search, which is often a script's next step, finds every
// write. It reports false while the indexer has yet to switch over from an earlier epoch.
func (c *Corpus) Searchable(ctx context.Context, epoch settings.Epoch) (bool, error) {
	index, err := c.Index(ctx)
	if err != nil {
		return false, err
	}
	existing, err := index.Epochs(ctx)
	if err != nil || search.ShowsEarlier(existing, epoch.Number) {
		return false, err
	}
	err = index.Refresh(ctx, epoch.Number)
	return err == nil, err
}
