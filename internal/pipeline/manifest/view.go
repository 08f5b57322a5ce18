// Package manifest reads what the loader has recorded of each object and row:
// its fingerprint, its documents, and why it failed or was skipped.
package manifest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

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
	// skipped is what the entries say was skipped, by id, or nil if they have changed since.
	skipped []Skipped
}

// NewView returns an empty view: call Update.
func NewView(s *settings.Store, records *record.Reader, deadLetters *deadletter.Queue) *View {
	return &View{settings: s, topology: s.Topology, records: records, deadLetters: deadLetters, entries: map[string]*pb.ManifestEntry{}}
}

// Entry returns the newest entry of an object or a row, or nil. Do not modify it.
func (v *View) Entry(id string) *pb.ManifestEntry { return v.entries[id] }

// All yields every id with its entry, in no order.
func (v *View) All() iter.Seq2[string, *pb.ManifestEntry] { return maps.All(v.entries) }

// Update reads what is new in the manifest. If it is cut short, the next goes on from there.
func (v *View) Update(ctx context.Context) error {
	if v.next == nil {
		v.next = make([]int64, v.settings.Partitions())
	}
	next, err := v.records.ReadFrom(ctx, v.topology.Topic(topology.Manifest), v.next, func(rec kafka.Record) error {
		if rec.Partition < len(v.next) { // a partition that was added is refused elsewhere
			v.next[rec.Partition] = rec.Offset + 1
		}
		v.skipped = nil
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

// Objects counts the sources' objects that the loader has dealt with.
func (v *View) Objects() (count int64) {
	for id, entry := range v.entries {
		if !entry.GetForeign() && !record.IsRow(id) {
			count++
		}
	}
	return count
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
		for _, skip := range Skips(entry) {
			totals.Skipped += skip.GetCount()
		}
	}
	for object := range partlyRead {
		totals.Bytes += v.entries[object].GetSize()
	}
	return totals
}

// Skips returns what was skipped of an object: itself, or members of it.
func Skips(entry *pb.ManifestEntry) []*pb.Skip {
	if entry.GetOutcome() == pb.Outcome_OUTCOME_SKIPPED && len(entry.GetSkipped()) == 0 { // as the release wrote it
		return []*pb.Skip{{Reason: entry.GetReason(), Count: 1}}
	}
	return entry.GetSkipped()
}

// Failure is an object, document or record that did not make it, and still has not.
type Failure struct {
	ID     string `json:"id"`
	Stage  string `json:"stage"`
	Reason string `json:"reason"`
	// Count is set if it stands for several files of a source that there was no room to name.
	Count int64 `json:"count,omitempty"`
}

// CurrentFailures updates the view, and lists what is failing, by id: the manifest's failed
// objects, and the dead letters that neither a newer version nor a retry has overtaken.
func (v *View) CurrentFailures(ctx context.Context) ([]Failure, error) {
	if err := v.Update(ctx); err != nil {
		return nil, err
	}
	failures, metadata := map[string]Failure{}, map[string]kafka.Record{}
	_, err := v.deadLetters.Read(ctx, func(letter kafka.Record, dismissed bool) error {
		if !dismissed && v.IsOpen(letter) {
			id := deadletter.ID(letter)
			failures[id] = Failure{ID: id, Stage: letter.Header(kafka.HeaderDescription), Reason: letter.Header(kafka.HeaderMessage)}
			delete(metadata, id)
			if letter.Header(deadletter.HeaderGroup) == v.topology.Stage(topology.MetadataRouter).Group {
				metadata[id] = letter
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	overtaken, err := v.overtakenMetadata(ctx, metadata)
	for _, id := range overtaken {
		delete(failures, id)
	}
	for id, entry := range v.entries {
		if entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
			failures[id] = Failure{ID: id, Stage: topology.Loader.Name, Reason: entry.GetReason()}
		}
	}
	return slices.SortedFunc(maps.Values(failures), func(a, b Failure) int { return cmp.Compare(a.ID, b.ID) }), err
}

// IsOpen reports whether a dead letter's failure still stands.
func (v *View) IsOpen(letter kafka.Record) bool {
	entry := v.entries[string(letter.Key)]
	group := letter.Header(deadletter.HeaderGroup)
	inGroup := func(stage kafka.Stage) bool { return stage.Group == group }
	if letter.Header(deadletter.HeaderInManifest) != "" {
		return entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED
	}
	if inGroup(v.topology.Stage(topology.MetadataRouter)) {
		return true // only the metadata topic can tell, and CurrentFailures asks it
	}
	if slices.ContainsFunc(v.settings.SharedStages(), inGroup) {
		// The record never became a version of anything; a later one makes up for it.
		return entry == nil || entry.GetUpdatedAt().AsTime().Before(letter.Time)
	}
	active, err := v.settings.Active()
	if err != nil || !slices.ContainsFunc(v.settings.EpochStages(active.Number, topology.Indexers...), inGroup) {
		return false // a rebuild has done the work again
	}
	version, err := strconv.ParseInt(letter.Header(record.HeaderDocumentOffset), 10, 64)
	return entry.GetDocument() != nil && (err != nil || version >= entry.GetDocument().GetOffset())
}

// overtakenMetadata lists the ids whose bad metadata records, given as dead
// letters, have been followed by another record.
func (v *View) overtakenMetadata(ctx context.Context, letters map[string]kafka.Record) ([]string, error) {
	if len(letters) == 0 {
		return nil, nil
	}
	newest := map[string]kafka.Record{}
	err := v.records.ReadAll(ctx, v.topology.Topic(topology.Metadata), func(rec kafka.Record) error {
		id := string(rec.Key)
		held, seen := newest[id]
		if _, failed := letters[id]; failed && (!seen || held.Partition == rec.Partition || held.Time.Before(rec.Time)) {
			newest[id] = kafka.Record{Partition: rec.Partition, Offset: rec.Offset, Time: rec.Time}
		}
		return nil
	})
	var ids []string
	for id, letter := range letters {
		place := letter.Header(kafka.HeaderPartition) + "@" + letter.Header(kafka.HeaderOffset)
		if rec, found := newest[id]; found && place != fmt.Sprintf("%d@%d", rec.Partition, rec.Offset) {
			ids = append(ids, id)
		}
	}
	return ids, err
}
