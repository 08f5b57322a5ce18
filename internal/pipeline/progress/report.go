// Package progress measures how far the stages have come, from offsets alone.
package progress

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Stage is how far one stage has come.
type Stage struct {
	Name string `json:"name"`
	// Done and Lag count the input offsets behind and ahead of the stage.
	Done int64 `json:"done"`
	Lag  int64 `json:"lag"`
	// Unaccounted counts output offsets that the stage has yet to vouch for.
	Unaccounted int64 `json:"unaccounted"`
}

// Objects is how far the loader has come with the sources' objects. It is at rest when the two are equal.
type Objects struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// Report is how far an epoch has come.
type Report struct {
	Stages []Stage
	// Objects goes by the last scans, and by the requests that the loader has yet to serve.
	Objects Objects
	// Watermarks has one per tfidf partition.
	Watermarks []Watermark
	// Rescoring counts the partitions whose scores may trail the frequencies.
	Rescoring int
	// Groups and Commits have each stage's group and offsets, and Ends those at which their topics end.
	Groups  []string
	Commits []map[string][]kafka.Commit
	Ends    kafka.Offsets
}

// Committed returns how far a stage has come in a partition. One that was not measured has not begun.
func (r *Report) Committed(stage, topic string, partition int) int64 {
	at := slices.IndexFunc(r.Stages, func(s Stage) bool { return s.Name == stage })
	if at < 0 {
		return 0
	}
	return r.Commits[at][topic][partition].Offset
}

// Passed reports whether every stage has dealt with all that its topics held at an earlier measure.
func (r *Report) Passed(earlier *Report) bool {
	for _, commits := range r.Commits {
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
func (r *Report) Lag() int64 {
	var lag int64
	for _, stage := range r.Stages {
		lag += stage.Lag + stage.Unaccounted
	}
	return lag
}

// SweptFrom reports whether every partition has been swept against the frequencies at a position, or later ones.
func (r *Report) SweptFrom(position int64) bool {
	return !slices.ContainsFunc(r.Watermarks, func(mark Watermark) bool { return mark.Swept < position })
}

// Latest returns the watermark of the most recent sweep.
func (r *Report) Latest() Watermark {
	return slices.MaxFunc(r.Watermarks, func(a, b Watermark) int { return cmp.Compare(a.Swept, b.Swept) })
}

// Settled reports whether everything asked of the pipeline is done.
func (r *Report) Settled() bool { return r.Lag() == 0 && r.Rescoring == 0 }

// Watermark is what the owner of a tfidf partition commits as metadata once it
// has checked all its documents against the frequencies.
type Watermark struct {
	// Swept is the sum of the offsets in the frequencies topic that the check
	// began at. Offsets only grow, so it equals the sum of the ends exactly when
	// nothing has changed since.
	Swept      int64   `json:"swept"`
	Documents  int64   `json:"documents"`
	Vocabulary int64   `json:"vocabulary"`
	Top        int     `json:"top"`
	Tolerance  float64 `json:"tolerance"`
}

// Exists reports whether there has been a sweep.
func (w Watermark) Exists() bool { return w.Swept >= 0 }

// CommitMetadata returns the watermark as a commit's metadata.
func (w Watermark) CommitMetadata() string {
	metadata, _ := json.Marshal(w) //nolint:errchkjson // its one float is a checked flag
	return string(metadata)
}

// ParseWatermark reads a commit's metadata. That of a partition which vouches for no sweep gives a
// watermark that does not exist, and is older than any.
func ParseWatermark(metadata string) Watermark {
	var mark Watermark
	if json.Unmarshal([]byte(metadata), &mark) != nil {
		return Watermark{Swept: -1}
	}
	return mark
}

// LatestWatermark reads only the group's commits, so it works even when the
// epoch's topics are damaged.
func (m *Meter) LatestWatermark(ctx context.Context, epoch int) (Watermark, error) {
	topic := m.Settings.Topology.EpochTopic(epoch, topology.TermCounts)
	commits, err := m.Settings.Kafka.Committed(ctx, m.Settings.Topology.EpochStage(epoch, topology.TFIDF).Group, kafka.Layout{topic: m.Settings.Partitions()})
	if err != nil {
		return Watermark{}, err
	}
	var report Report
	for _, commit := range commits[topic] {
		report.Watermarks = append(report.Watermarks, ParseWatermark(commit.Metadata))
	}
	return report.Latest(), nil
}
