package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

// StageProgress is how far one stage has come.
type StageProgress struct {
	Name string `json:"name"`
	// Done and Lag count the input offsets behind and ahead of the stage.
	Done int64 `json:"done"`
	Lag  int64 `json:"lag"`
	// Unaccounted counts output offsets that the stage has yet to vouch for.
	Unaccounted int64 `json:"unaccounted"`
}

// Progress is how far an epoch has come.
type Progress struct {
	Stages []StageProgress
	// Watermarks has one per tfidf partition.
	Watermarks []Watermark
	// Rescoring counts the partitions whose scores may trail the frequencies.
	Rescoring int
	// Commits has each stage's offsets, and Ends those at which their topics end.
	Commits []map[string][]kafka.Commit
	Ends    kafka.Offsets
}

// Passed reports whether every stage has dealt with all that its topics held at an earlier measure.
func (p *Progress) Passed(earlier *Progress) bool {
	for _, commits := range p.Commits {
		for topic, partitions := range commits {
			ends := earlier.Ends[topic]
			for partition, commit := range partitions {
				if partition < len(ends) && commit.Offset < ends[partition] {
					return false
				}
			}
		}
	}
	return true
}

// Lag adds up all the stages' work in hand.
func (p *Progress) Lag() int64 {
	var lag int64
	for _, stage := range p.Stages {
		lag += stage.Lag + stage.Unaccounted
	}
	return lag
}

// Swept reports whether every partition has been swept at least once.
func (p *Progress) Swept() bool {
	return !slices.ContainsFunc(p.Watermarks, func(mark Watermark) bool { return mark.Swept < 0 })
}

// Latest returns the watermark of the most recent sweep.
func (p *Progress) Latest() Watermark {
	return slices.MaxFunc(p.Watermarks, func(a, b Watermark) int { return cmp.Compare(a.Swept, b.Swept) })
}

// Settled reports whether everything asked of the pipeline is done.
func (p *Progress) Settled() bool { return p.Lag() == 0 && p.Rescoring == 0 }

// Progress measures an epoch. Commits are read before ends, and a stage commits
// only after its outputs are written, so no work can hide between two stages.
func (p *Pipeline) Progress(ctx context.Context, epoch int, indexer Indexer) (Progress, error) {
	stages := append(p.SharedStages(), p.EpochStages(epoch, indexer)...)
	commits, ends, err := p.offsets(ctx, stages)
	if err != nil {
		return Progress{}, err
	}
	progress := Progress{Commits: commits, Ends: ends}
	for i, stage := range stages {
		progress.Stages = append(progress.Stages, stageProgress(stage, commits[i], ends))
		if stage.Group != p.TFIDFStage(epoch).Group {
			continue
		}
		latest := sum(ends[p.EpochTopic(epoch, Frequencies)])
		for _, commit := range commits[i][p.EpochTopic(epoch, TermCounts)] {
			mark := ParseWatermark(commit.Metadata)
			if mark.Swept != latest || p.Damaged(epoch) {
				progress.Rescoring++
			}
			progress.Watermarks = append(progress.Watermarks, mark)
		}
	}
	return progress, nil
}

// Measure says how far each of some stages has come.
func (p *Pipeline) Measure(ctx context.Context, stages ...kafka.Stage) ([]StageProgress, error) {
	commits, ends, err := p.offsets(ctx, stages)
	if err != nil {
		return nil, err
	}
	progress := make([]StageProgress, len(stages))
	for i, stage := range stages {
		progress[i] = stageProgress(stage, commits[i], ends)
	}
	return progress, nil
}

// Backlog counts the input records that some stages have yet to process.
func (p *Pipeline) Backlog(ctx context.Context, stages ...kafka.Stage) (int64, error) {
	progress, err := p.Measure(ctx, stages...)
	var backlog int64
	for _, stage := range progress {
		backlog += stage.Lag
	}
	return backlog, err
}

func stageProgress(stage kafka.Stage, commits map[string][]kafka.Commit, ends kafka.Offsets) StageProgress {
	progress := StageProgress{Name: stage.Name}
	for topic, partitions := range commits {
		for partition, commit := range partitions {
			behind := max(ends[topic][partition]-commit.Offset, 0)
			if slices.Contains(stage.Outputs, topic) {
				progress.Unaccounted += behind
			} else {
				progress.Done += commit.Offset
				progress.Lag += behind
			}
		}
	}
	return progress
}

func (p *Pipeline) offsets(ctx context.Context, stages []kafka.Stage) ([]map[string][]kafka.Commit, kafka.Offsets, error) {
	var topics []string
	for _, stage := range stages {
		if !stage.Foreign {
			topics = slices.Concat(topics, stage.Inputs, stage.Outputs)
		}
	}
	all, err := p.layout(ctx, topics)
	if err != nil {
		return nil, nil, err
	}
	commits := make([]map[string][]kafka.Commit, len(stages))
	foreignEnds := kafka.Offsets{}
	for i, stage := range stages {
		if stage.Foreign {
			var ends kafka.Offsets
			if commits[i], ends, err = p.foreignOffsets(ctx, stage); err != nil {
				return nil, nil, err
			}
			maps.Copy(foreignEnds, ends)
			continue
		}
		own := kafka.Layout{}
		for _, topic := range slices.Concat(stage.Inputs, stage.Outputs) {
			own[topic] = all[topic]
		}
		if commits[i], err = p.Kafka.Committed(ctx, stage.Group, own); err != nil {
			return nil, nil, err
		}
		commits[i] = stamped(commits[i], stage.CommitTag, stage.Outputs...)
	}
	ends, err := p.Kafka.Ends(ctx, all)
	maps.Copy(foreignEnds, ends)
	return commits, foreignEnds, err
}

// layout gives each topic's partition count, asking Kafka only about those
// that need not share the pipeline's.
func (p *Pipeline) layout(ctx context.Context, topics []string) (kafka.Layout, error) {
	own := p.Topics()
	layout := kafka.Layout{}
	var others []string
	for _, name := range topics {
		if slices.ContainsFunc(own, func(t Topic) bool { return t.Name == name && t.partitioned() }) {
			layout[name] = p.Partitions()
		} else {
			others = append(others, name)
		}
	}
	if others == nil {
		return layout, nil
	}
	cluster, err := p.Kafka.Describe(ctx, others...)
	if err != nil {
		return nil, err
	}
	for _, name := range others {
		if layout[name] = cluster.Topics[name].Partitions; layout[name] == 0 {
			return nil, fmt.Errorf("topic %s does not exist", name)
		}
	}
	return layout, nil
}

// Await measures an epoch until done is satisfied, and returns that measure.
func (p *Pipeline) Await(ctx context.Context, epoch int, indexer Indexer, done func(Progress) bool) (Progress, error) {
	const shortestPause, longestPause = 10 * time.Millisecond, 250 * time.Millisecond
	for began := time.Now(); ; {
		progress, err := p.Progress(ctx, epoch, indexer)
		if err != nil || done(progress) {
			return progress, err
		}
		// Pausing for a fixed share of the wait so far keeps the overshoot small.
		if err := retry.Sleep(ctx, min(shortestPause+time.Since(began)/40, longestPause)); err != nil {
			return progress, err
		}
	}
}
