package health

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

// rejoinTime is how long a running instance may be out of its group, as after an
// error or when an epoch begins. One that is in a rebalance is a member all along.
const rejoinTime = time.Second

// duty is a stage that should be running whenever it has work.
type duty struct {
	kafka.Stage

	// epoch is 0 for a stage that all epochs share.
	epoch int
	// building means that the epoch is that of a rebuild which a person began, and may abandon.
	building bool
	// work says what is waiting, or is "".
	work string
}

func isIndexer(stage string) bool { return stage == topology.NoIndexer.Stage().Name }

// stoppedStages finds those of the chosen stages that have work and no instance.
func (c *Checker) stoppedStages(ctx context.Context, from *Viewpoint, chosen func(*duty) bool) ([]Problem, error) {
	duties, err := c.duties(ctx, from)
	if err == nil {
		duties, err = c.neglected(ctx, from, slices.DeleteFunc(duties, func(d duty) bool { return !chosen(&d) }))
	}
	isNew := func(d duty) bool {
		_, known := c.stopped.Load(d.Group)
		return !known
	}
	if err == nil && from.Folder == nil && slices.ContainsFunc(duties, isNew) {
		err = retry.Sleep(ctx, rejoinTime)
	}
	if err == nil {
		duties, err = c.unattended(ctx, from, duties)
	}
	if err != nil {
		return nil, err
	}
	var problems []Problem
	for _, d := range duties {
		c.stopped.Store(d.Group, true)
		problems = append(problems, from.stageProblem(&d))
	}
	return problems, nil
}

func (c *Checker) duties(ctx context.Context, from *Viewpoint) ([]duty, error) {
	shared, err := c.sharedStages(ctx, from)
	if err != nil {
		return nil, err
	}
	indexer, err := c.indexer(ctx, from)
	var duties []duty
	for _, stage := range shared {
		duties = append(duties, duty{Stage: stage})
	}
	epochs := c.Settings.Epochs()
	if len(epochs) == 0 {
		first := c.Settings.Topology.Stage(topology.Tokenizer)
		first.Outputs = nil // they come with the epoch
		duties = append(duties, duty{Stage: first})
	}
	for i, epoch := range epochs {
		if c.Settings.Damaged(epoch.Number) || epoch.Outdated() && c.Settings.Upgrading() {
			continue // it only waits to be replaced
		}
		for _, stage := range c.Settings.Existing(c.Settings.EpochStages(epoch.Number, indexer)) {
			duties = append(duties, duty{Stage: stage, epoch: epoch.Number, building: i > 0 && !c.Settings.Upgrading()})
		}
	}
	return duties, err
}

// sharedStages leaves out a data folder's optional stages, which whoever reads their output runs.
func (c *Checker) sharedStages(ctx context.Context, from *Viewpoint) (stages []kafka.Stage, err error) {
	if from.Folder == nil {
		stages, err = c.Settings.Enabled(ctx, c.Settings.Topology.Optional()...)
	}
	return append(c.Settings.Existing(c.Settings.SharedStages()), stages...), err
}

// indexer returns NoIndexer for a pipeline that does without an index. A cluster is
// taken to want one until it is loaded without, so an indexer that never started is missed too.
func (c *Checker) indexer(ctx context.Context, from *Viewpoint) (topology.Indexer, error) {
	uses, undecided := c.Settings.UsesElasticsearch()
	if from.Indexer == topology.NoIndexer || from.Indexer == topology.ElasticIndexer && (uses || undecided && from.Folder == nil) {
		return from.Indexer, nil
	}
	for _, epoch := range c.Settings.Epochs() {
		indexed, err := c.Settings.Indexed(ctx, epoch.Number, from.Indexer)
		if indexed || err != nil {
			return from.Indexer, err
		}
	}
	return topology.NoIndexer, nil
}

// neglected picks the duties that have no instance and some work, and fills that in.
func (c *Checker) neglected(ctx context.Context, from *Viewpoint, duties []duty) ([]duty, error) {
	duties, err := c.unattended(ctx, from, duties)
	if err != nil {
		return nil, err
	}
	for i := range duties {
		if duties[i].work, err = c.workOf(ctx, &duties[i]); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(duties, func(d duty) bool { return d.work == "" }), nil
}

func (c *Checker) unattended(ctx context.Context, from *Viewpoint, duties []duty) (without []duty, err error) {
	for _, d := range duties {
		instances, err := c.Instances(ctx, from, d.Name, d.Group)
		if err != nil {
			return nil, err
		}
		if instances > 0 {
			c.stopped.Delete(d.Group)
		} else {
			without = append(without, d)
		}
	}
	return without, nil
}

// Instances counts the members of a stage's group. In a data folder that is the writer, if it runs the stage.
func (c *Checker) Instances(ctx context.Context, from *Viewpoint, stage, group string) (int, error) {
	if from.Folder == nil {
		described, err := c.Settings.Kafka.DescribeGroup(ctx, group)
		return described.Members, err
	}
	indexer, known := from.Folder.LastIndexer()
	if leftOut := isIndexer(stage) && known && indexer != string(from.Indexer); leftOut || !from.Folder.HasWriter() {
		return 0, nil
	}
	return 1, nil
}

func (c *Checker) workOf(ctx context.Context, d *duty) (string, error) {
	report, err := c.Progress.MeasureStages(ctx, d.Stage)
	if lag := report.Lag(); lag > 0 {
		return display.Plural(lag, "record") + " waiting", err
	}
	if err == nil && d.Name == topology.TFIDF.Name {
		report, err = c.Progress.Measure(ctx, d.epoch, topology.NoIndexer)
	}
	if report.Rescoring > 0 {
		return display.Plural(report.Rescoring, "partition") + " to rescore", err
	}
	return "", err
}

func (v *Viewpoint) stageProblem(d *duty) Problem {
	p := Problem{Kind: StageStopped, Stage: d.Name, Problem: fmt.Sprintf("the %s stage has %s", d.Name, d.work)}
	if v.Folder == nil {
		p.Cause = "no instance is in its group " + d.Group
		p.Fix = fmt.Sprintf("start %s, or read in its log why it has stopped; without services, repeat `termflow run`", daemonOf(d.Name))
	} else {
		p.Cause = "no command is working on the data folder"
		p.Fix = "run " + v.command("scan")
	}
	switch {
	case d.building:
		p.Problem = fmt.Sprintf("the %s stage of the rebuild into epoch %d has %s", d.Name, d.epoch, d.work)
		p.Fix = fmt.Sprintf("run %s again with its flags, or give it up with %s", v.command("rebuild"), v.command("rebuild --abandon"))
	case d.Name == searchlog.Joiner.Name:
		p.Fix = "start termflow-indexer, or read in its log why it has stopped; without services, leave `termflow run --watch` running"
	case isIndexer(d.Name):
		p.Kind, p.Problem = IndexBehind, "the search index is out of date, with "+d.work
		p.Cause, p.Fix = "no indexer is running, as after a run with --no-index", v.indexFix(p.Fix)
	}
	return p
}

func (v *Viewpoint) indexFix(fix string) string {
	if v.Folder == nil {
		return fix + " with --elasticsearch and without --no-index. If no index is wanted, give status and doctor --no-index"
	}
	if v.Indexer == topology.ElasticIndexer && !strings.Contains(v.Flags, " --elasticsearch ") {
		fix += " with --elasticsearch"
	}
	if v.Folder.HasWriter() {
		fix = "once the present run has ended, " + fix
	}
	return fix
}

// daemonOf names the program that runs a stage.
func daemonOf(stage string) string {
	if input, isInput := strings.CutPrefix(stage, topology.InputRouter("").Name); isInput {
		return "termflow-loader with --input-topic " + input
	}
	switch stage {
	case topology.MetadataRouter.Name:
		return "termflow-loader"
	case topology.Exporter(nil).Name:
		return "termflow-tfidf with its --export"
	}
	return "termflow-" + stage
}
