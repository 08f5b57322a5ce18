// Package progress measures how far the stages have come, from offsets alone.
package progress

import (
	"cmp"
	"slices"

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

// Report is how far an epoch has come.
type Report struct {
	Stages []Stage
	// Watermarks has one per tfidf partition.
	Watermarks []Watermark
	// Rescoring counts the partitions whose scores may trail the frequencies.
	Rescoring int
	// Commits has each stage's offsets, and Ends those at which their topics end.
	Commits []map[string][]kafka.Commit
	Ends    kafka.Offsets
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

// Swept reports whether every partition has been swept at least once.
func (r *Report) Swept() bool {
	return !slices.ContainsFunc(r.Watermarks, func(mark Watermark) bool { return !mark.Exists() })
}

// Latest returns the watermark of the most recent sweep.
func (r *Report) Latest() Watermark {
	return slices.MaxFunc(r.Watermarks, func(a, b Watermark) int { return cmp.Compare(a.Swept, b.Swept) })
}

// Settled reports whether everything asked of the pipeline is done.
func (r *Report) Settled() bool { return r.Lag() == 0 && r.Rescoring == 0 }
