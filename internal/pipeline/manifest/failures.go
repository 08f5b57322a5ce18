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
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Failure is an object, document or record that did not make it, and still has not.
type Failure struct {
	ID     string `json:"id"`
	Stage  string `json:"stage"`
	Reason string `json:"reason"`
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
			failures[id] = Failure{id, letter.Header(kafka.HeaderDescription), letter.Header(kafka.HeaderMessage)}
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
			failures[id] = Failure{id, topology.Loader.Name, entry.GetReason()}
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
