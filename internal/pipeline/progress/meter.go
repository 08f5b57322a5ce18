package progress

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Meter measures a pipeline.
type Meter struct{ Settings *settings.Store }

// Measure measures an epoch. Commits are read before ends, and a stage commits
// only after its outputs are written, so no work can hide between two stages.
func (m *Meter) Measure(ctx context.Context, epoch int, indexer topology.Indexer) (Report, error) {
	stages := m.Settings.Existing(append(m.Settings.SharedStages(), m.Settings.EpochStages(epoch, indexer)...))
	report, err := m.MeasureStages(ctx, stages...)
	tfidf := slices.IndexFunc(stages, func(stage kafka.Stage) bool { return stage.Name == topology.TFIDF.Name })
	if err != nil || tfidf < 0 {
		return report, err
	}
	names := m.Settings.Topology
	latest := report.Ends.Sum(names.EpochTopic(epoch, topology.Frequencies))
	for _, commit := range report.Commits[tfidf][names.EpochTopic(epoch, topology.TermCounts)] {
		mark := ParseWatermark(commit.Metadata)
		if mark.Swept != latest || m.Settings.Damaged(epoch) {
			report.Rescoring++
		}
		report.Watermarks = append(report.Watermarks, mark)
	}
	return report, nil
}

// MeasureStages says how far each of some stages has come. Its report has no watermarks.
func (m *Meter) MeasureStages(ctx context.Context, stages ...kafka.Stage) (report Report, err error) {
	if report.Commits, report.Ends, err = m.offsets(ctx, stages); err != nil {
		return Report{}, err
	}
	for i, stage := range stages {
		report.Stages = append(report.Stages, stageProgress(stage, report.Commits[i], report.Ends))
		report.Groups = append(report.Groups, stage.Group)
		if stage.Name == topology.Loader.Name {
			report.Objects = m.objects(report.Commits[i], report.Ends)
		}
	}
	return report, nil
}

// MeasureOptional is MeasureStages for those of some optional stages that are enabled. Their topics may be deleted meanwhile.
func (m *Meter) MeasureOptional(ctx context.Context, stages ...topology.Stage) (Report, error) {
	enabled, err := m.Settings.Enabled(ctx, stages...)
	for err == nil && len(enabled) > 0 {
		attempt, cancel := context.WithTimeout(ctx, deletedTopicPatience)
		report, failure := m.MeasureStages(attempt, enabled...)
		late := attempt.Err() != nil
		cancel()
		if failure == nil {
			return report, nil
		}
		tried := len(enabled)
		if enabled, err = m.Settings.Enabled(ctx, stages...); !late && len(enabled) == tried {
			return Report{}, failure
		}
	}
	return Report{}, err
}

// deletedTopicPatience ends a look at a topic that others may delete, which would be waited for without end.
const deletedTopicPatience = 5 * time.Second

func (m *Meter) objects(commits map[string][]kafka.Commit, ends kafka.Offsets) Objects {
	topic := m.Settings.Topology.Topic(topology.Sources)
	waiting := stageProgress(kafka.Stage{}, map[string][]kafka.Commit{topic: commits[topic]}, ends).Lag
	var listed int64
	for _, location := range m.Settings.Locations() {
		listed += m.Settings.Scan(location).GetListed()
	}
	total := max(listed, waiting)
	return Objects{Done: total - waiting, Total: total}
}

// Backlog counts the input records that some stages have yet to process.
func (m *Meter) Backlog(ctx context.Context, stages ...kafka.Stage) (int64, error) {
	report, err := m.MeasureStages(ctx, stages...)
	var backlog int64
	for _, stage := range report.Stages {
		backlog += stage.Lag
	}
	return backlog, err
}

func stageProgress(stage kafka.Stage, commits map[string][]kafka.Commit, ends kafka.Offsets) Stage {
	report := Stage{Name: stage.Name}
	for topic, partitions := range commits {
		for partition, commit := range partitions {
			behind := max(ends[topic][partition]-commit.Offset, 0)
			if slices.Contains(stage.Outputs, topic) {
				report.Unaccounted += behind
			} else {
				report.Done += commit.Offset
				report.Lag += behind
			}
		}
	}
	return report
}

func (m *Meter) offsets(ctx context.Context, stages []kafka.Stage) ([]map[string][]kafka.Commit, kafka.Offsets, error) {
	var topics []string
	for _, stage := range stages {
		if !stage.Foreign {
			topics = slices.Concat(topics, stage.Inputs, stage.Outputs)
		}
	}
	all, err := m.Settings.Layout(ctx, topics...)
	if err != nil {
		return nil, nil, err
	}
	commits := make([]map[string][]kafka.Commit, len(stages))
	foreignEnds := kafka.Offsets{}
	for i, stage := range stages {
		if stage.Foreign {
			var ends kafka.Offsets
			if commits[i], ends, err = m.foreignOffsets(ctx, stage); err != nil {
				return nil, nil, err
			}
			maps.Copy(foreignEnds, ends)
			continue
		}
		own := kafka.Layout{}
		for _, topic := range slices.Concat(stage.Inputs, stage.Outputs) {
			own[topic] = all[topic]
		}
		if commits[i], err = m.Settings.Kafka.Committed(ctx, stage.Group, own); err != nil {
			return nil, nil, err
		}
		commits[i] = underTag(commits[i], stage.CommitTag, stage.Outputs...)
	}
	ends, err := m.Settings.Kafka.Ends(ctx, all)
	maps.Copy(foreignEnds, ends)
	return commits, foreignEnds, err
}

// Await measures an epoch until done is satisfied, and returns that measure.
func (m *Meter) Await(ctx context.Context, epoch int, indexer topology.Indexer, done func(Report) bool) (report Report, err error) {
	err = Poll(ctx, func() (bool, error) {
		report, err = m.Measure(ctx, epoch, indexer)
		return err == nil && done(report), err
	})
	return report, err
}

// foreignOffsets returns a foreign stage's commits and its input's ends. A topic
// that does not exist has neither, and so no lag.
func (m *Meter) foreignOffsets(ctx context.Context, stage kafka.Stage) (map[string][]kafka.Commit, kafka.Offsets, error) {
	name := stage.Inputs[0]
	for {
		cluster, err := m.Settings.Kafka.Describe(ctx, name)
		topic, exists := cluster.Topics[name]
		if err != nil || !exists {
			return nil, nil, err
		}
		attempt, cancel := context.WithTimeout(ctx, deletedTopicPatience)
		layout := kafka.Layout{name: topic.Partitions}
		commits, commitsErr := m.Settings.Kafka.Committed(attempt, stage.Group, layout)
		ends, endsErr := m.Settings.Kafka.Ends(attempt, layout)
		late := attempt.Err() != nil
		cancel()
		if !late {
			return underTag(commits, topic.ID), ends, errors.Join(commitsErr, endsErr)
		}
	}
}

// underTag voids the input offsets that were committed under another tag.
func underTag(commits map[string][]kafka.Commit, tag string, outputs ...string) map[string][]kafka.Commit {
	for topic, partitions := range commits {
		for i, commit := range partitions {
			if !strings.HasPrefix(commit.Metadata, tag) && !slices.Contains(outputs, topic) {
				partitions[i] = kafka.Commit{}
			}
		}
	}
	return commits
}

// ShowsLoss reports whether a broker has lost acknowledged writes: an epoch's topic
// is missing, or a group is ahead of its topic. No stage may run meanwhile.
func (m *Meter) ShowsLoss(ctx context.Context) (bool, error) {
	if exist, err := m.Settings.TopicsExist(ctx); !exist || err != nil {
		return err == nil, err
	}
	stages := m.Settings.SharedStages()
	for _, epoch := range m.Settings.Epochs() {
		if !m.Settings.Damaged(epoch.Number) { // or that loss is known
			stages = append(stages, m.Settings.EpochStages(epoch.Number, topology.Indexers...)...)
		}
	}
	// A tagged stage's topics are others' to delete or recreate, which is no loss.
	stages = slices.DeleteFunc(stages, func(stage kafka.Stage) bool { return stage.CommitTag != "" })
	commits, ends, err := m.offsets(ctx, m.Settings.Existing(stages))
	for _, group := range commits {
		for topic, partitions := range group {
			for partition, commit := range partitions {
				if commit.Offset > ends[topic][partition] {
					return true, nil
				}
			}
		}
	}
	return false, err
}
