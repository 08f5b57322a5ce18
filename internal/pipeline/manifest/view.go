// Package manifest reads what the loader has recorded of each object and row:
// its fingerprint, its documents, and why it failed or was skipped.
package manifest

import (
	"context"
	"iter"
	"maps"

	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// View is the manifest in memory. It is not safe for concurrent use.
type View struct {
	settings    *settings.Store
	topology    *topology.Topology
	records     *record.Reader
	deadLetters *deadletter.Queue

	entries map[string]*pb.ManifestEntry
	next    []int64
}

// NewView returns an empty view: call Update.
func NewView(s *settings.Store, records *record.Reader, deadLetters *deadletter.Queue) *View {
	return &View{settings: s, topology: s.Topology, records: records, deadLetters: deadLetters, entries: map[string]*pb.ManifestEntry{}}
}

// Entry returns the newest entry of an object or a row, or nil. Do not modify it.
func (v *View) Entry(id string) *pb.ManifestEntry { return v.entries[id] }

// All yields every id with its entry, in no order.
func (v *View) All() iter.Seq2[string, *pb.ManifestEntry] { return maps.All(v.entries) }

// Update reads what is new in the manifest.
func (v *View) Update(ctx context.Context) error {
	next, err := v.records.ReadFrom(ctx, v.topology.Topic(topology.Manifest), v.next, func(rec kafka.Record) error {
		// An entry that cannot be read counts as none, so its object is loaded again.
		if entry := (&pb.ManifestEntry{}); record.UnmarshalInline(rec.Value, entry) == nil {
			v.entries[string(rec.Key)] = entry
		} else {
			delete(v.entries, string(rec.Key))
		}
		return nil
	})
	if err == nil {
		v.next = next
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
func (v *View) Totals(selected func(id string) bool) Totals {
	var totals Totals
	partlyRead := map[string]bool{} // failed objects that still gave documents
	for id, entry := range v.entries {
		if !selected(id) {
			continue
		}
		if entry.GetDocument() != nil {
			totals.Documents++
			object := record.ObjectOf(id)
			if v.entries[object].GetOutcome() == pb.Outcome_OUTCOME_FAILED {
				partlyRead[object] = true
			}
			if v.entries[object].GetPostponed() != nil {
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
		totals.Bytes += v.entries[object].GetSize()
	}
	return totals
}
