package manifest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Failure is an object, document or record that did not make it, and still has not.
type Failure struct {
	ID     string `json:"id"`
	Stage  string `json:"stage"`
	Reason string `json:"reason"`
	// Count is set if it stands for several files of a source that there was no room to name.
	Count int64 `json:"count,omitempty"`
}

// CurrentFailures lists what is failing, by id: the manifest's failed objects, and the
// dead letters that neither a newer version nor a retry has overtaken.
func (v *View) CurrentFailures(ctx context.Context) ([]Failure, error) {
	if err := v.sumUp(ctx); err != nil {
		return nil, err
	}
	failures, err := v.openLetters(ctx)
	for id, entry := range v.whole.failed {
		failures[id] = Failure{ID: id, Stage: topology.Loader.Name, Reason: entry.GetReason()}
	}
	return slices.SortedFunc(maps.Values(failures), func(a, b Failure) int { return cmp.Compare(a.ID, b.ID) }), err
}

// openLetters returns by id the failures that only dead letters tell of.
func (v *View) openLetters(ctx context.Context) (map[string]Failure, error) {
	failures, metadata, updated := map[string]Failure{}, map[string]kafka.Record{}, map[int]bool{}
	_, err := v.deadLetters.Read(ctx, func(letter kafka.Record, dismissed bool) error {
		id := deadletter.ID(letter)
		if dismissed || letter.Header(deadletter.HeaderInManifest) != "" || v.whole.failed[id] != nil {
			return nil
		}
		isMetadata := letter.Header(deadletter.HeaderGroup) == v.topology.Stage(topology.MetadataRouter).Group
		// Only its id's entry tells whether a letter still stands.
		if partition := record.PartitionOf(id, v.settings.Partitions()); id == string(letter.Key) && !isMetadata && !updated[partition] {
			updated[partition] = true
			if err := v.UpdateFor(ctx, id); err != nil {
				return err
			}
		}
		if v.IsOpen(letter) {
			failures[id] = Failure{ID: id, Stage: letter.Header(kafka.HeaderDescription), Reason: letter.Header(kafka.HeaderMessage)}
			delete(metadata, id)
			if isMetadata {
				metadata[id] = letter
			}
		}
		return v.Err()
	})
	if err != nil {
		return failures, err
	}
	overtaken, err := v.overtakenMetadata(ctx, metadata)
	for _, id := range overtaken {
		delete(failures, id)
	}
	return failures, err
}

// IsOpen reports whether a dead letter's failure still stands, as of the last Update.
func (v *View) IsOpen(letter kafka.Record) bool {
	entry := v.Entry(string(letter.Key))
	group := letter.Header(deadletter.HeaderGroup)
	inGroup := func(stage kafka.Stage) bool { return stage.Group == group }
	if letter.Header(deadletter.HeaderInManifest) != "" {
		return HasFailed(entry)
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
		origin := letter.Header(kafka.HeaderPartition) + "@" + letter.Header(kafka.HeaderOffset)
		if rec, found := newest[id]; found && origin != fmt.Sprintf("%d@%d", rec.Partition, rec.Offset) {
			ids = append(ids, id)
		}
	}
	return ids, err
}
