package pipeline

import (
	"context"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Census is the manifest in memory, for commands that report on all objects.
// It is not safe for concurrent use.
type Census struct {
	// Entries holds the newest manifest entry of each object and row.
	Entries map[string]*pb.ManifestEntry

	pipeline *Pipeline
	next     []int64
}

// NewCensus returns an empty census: call Update.
func (p *Pipeline) NewCensus() *Census {
	return &Census{Entries: map[string]*pb.ManifestEntry{}, pipeline: p}
}

// Update reads what is new in the manifest.
func (c *Census) Update(ctx context.Context) error {
	next, err := c.pipeline.ReadFrom(ctx, c.pipeline.Topic(Manifest), c.next, func(record kafka.Record) error {
		// An entry that cannot be read counts as none, so its object is loaded again.
		if entry := (&pb.ManifestEntry{}); UnmarshalInline(record.Value, entry) == nil {
			c.Entries[string(record.Key)] = entry
		} else {
			delete(c.Entries, string(record.Key))
		}
		return nil
	})
	if err == nil {
		c.next = next
	}
	return err
}

// Totals sums up part of a corpus.
type Totals struct {
	Documents int64 `json:"documents"`
	Bytes     int64 `json:"bytes"` // of the objects that were loaded
	Offloaded int64 `json:"offloaded"`
	Skipped   int64 `json:"skipped"`
	// Kept counts the documents that stay as they were last read, because their
	// objects cannot be read for now.
	Kept int64 `json:"kept"`
	// OffloadedBytes is the size of the offloaded documents.
	OffloadedBytes int64 `json:"offloaded_bytes"`
}

// Totals sums up the entries whose ids are selected.
func (c *Census) Totals(selected func(id string) bool) Totals {
	var totals Totals
	partlyRead := map[string]bool{} // failed objects that still gave documents
	for id, entry := range c.Entries {
		if !selected(id) {
			continue
		}
		if entry.GetDocument() != nil {
			totals.Documents++
			object := record.ObjectOf(id)
			if c.Entries[object].GetOutcome() == pb.Outcome_OUTCOME_FAILED {
				partlyRead[object] = true
			}
			if c.Entries[object].GetPostponed() != nil {
				totals.Kept++
			}
		}
		if entry.GetDocument().GetOffloaded() {
			totals.Offloaded++
			totals.OffloadedBytes += entry.GetDocument().GetSize()
		}
		if entry.GetOutcome() == pb.Outcome_OUTCOME_LOADED {
			totals.Bytes += entry.GetSize()
		}
		if entry.GetOutcome() == pb.Outcome_OUTCOME_SKIPPED {
			totals.Skipped++
		}
	}
	for object := range partlyRead {
		totals.Bytes += c.Entries[object].GetSize()
	}
	return totals
}
