package manifest

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/pipeline/record"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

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

// Counts is all that is summed over entries. An entry is counted with a sign of 1, and taken out again with -1.
type Counts struct {
	Totals

	// Objects counts the sources' objects that the loader has dealt with.
	Objects   int64 `json:"objects"`
	Postponed int64 `json:"postponed"`
	// SkipsDigest changes when the list of what was skipped does.
	SkipsDigest int64 `json:"skips_digest"`
}

// Count counts what an entry, which may be nil, says by itself.
func (c *Counts) Count(id string, entry *pb.ManifestEntry, sign int64) {
	if entry == nil {
		return
	}
	if !entry.GetForeign() && !record.IsRow(id) {
		c.Objects += sign
	}
	if entry.GetPostponed() != nil {
		c.Postponed += sign
	}
	if entry.GetDocument() != nil {
		c.Documents += sign
	}
	if entry.GetDocument().GetOffloaded() {
		c.Offloaded += sign
		c.OffloadedBytes += sign * entry.GetDocument().GetSize()
	}
	if entry.GetOutcome() == pb.Outcome_OUTCOME_LOADED {
		c.Bytes += sign * entry.GetSize()
	}
	for _, row := range SkippedOf(id, entry) {
		c.Skipped += sign * row.Count
		c.SkipsDigest += sign * row.digest()
	}
}

func (s Skipped) digest() int64 {
	return int64(xxhash.Sum64(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%d", s.ID, s.Reason, s.Type, s.Count)))
}

// CountFailed counts what follows if an object has failed and still has documents. Of those, rows are not its own entry's.
func (c *Counts) CountFailed(object *pb.ManifestEntry, rows, sign int64) {
	documents := rows
	if object.GetDocument() != nil {
		documents++
	}
	if !HasFailed(object) || documents == 0 {
		return
	}
	c.Bytes += sign * object.GetSize()
	if object.GetPostponed() != nil {
		c.Kept += sign * documents
	}
}

func (c *Counts) add(other Counts) {
	c.Documents += other.Documents
	c.Bytes += other.Bytes
	c.Offloaded += other.Offloaded
	c.Skipped += other.Skipped
	c.Kept += other.Kept
	c.OffloadedBytes += other.OffloadedBytes
	c.Objects += other.Objects
	c.Postponed += other.Postponed
	c.SkipsDigest += other.SkipsDigest
}

// HasFailed reports whether an entry, which may be nil, records a failure. A postponement is one.
func HasFailed(entry *pb.ManifestEntry) bool { return entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED }

// Skips returns what was skipped of an object: itself, or members of it.
func Skips(entry *pb.ManifestEntry) []*pb.Skip {
	if entry.GetOutcome() == pb.Outcome_OUTCOME_SKIPPED && len(entry.GetSkipped()) == 0 { // as the release wrote it
		return []*pb.Skip{{Reason: entry.GetReason(), Count: 1}}
	}
	return entry.GetSkipped()
}

// sum is the counts of some entries, and those of them that have failed.
type sum struct {
	Counts

	failed map[string]*pb.ManifestEntry
}

// recount sums up the selected ids in one pass over the copy, and shows each to visit.
func (v *View) recount(selected func(id string) bool, visit func(string, *pb.ManifestEntry)) (sum, error) {
	s, rows := sum{failed: map[string]*pb.ManifestEntry{}}, map[string]int64{}
	for id, entry := range v.All() {
		if !selected(id) {
			continue
		}
		visit(id, entry)
		s.Count(id, entry, 1)
		if HasFailed(entry) {
			s.failed[id] = entry
		}
		if object := record.ObjectOf(id); object != id && entry.GetDocument() != nil && s.failed[object] != nil {
			rows[object]++
		}
	}
	for id, entry := range s.failed {
		if !record.IsRow(id) {
			s.CountFailed(entry, rows[id], 1)
		}
	}
	return s, v.Err()
}
