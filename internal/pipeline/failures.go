package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Failure is an object, document or record that did not make it, and still has not.
type Failure struct {
	ID     string `json:"id"`
	Stage  string `json:"stage"`
	Reason string `json:"reason"`
}

// RetriedGroup is where the first release kept its Dismissals.
func (n Names) RetriedGroup() string { return n.Group("dead-letters") }

// Failures lists what is failing now, by id: the manifest's failed objects, and
// the dead letters that neither a newer version nor a retry has overtaken.
func (c *Census) Failures(ctx context.Context) ([]Failure, error) {
	p := c.pipeline
	failures, metadata := map[string]Failure{}, map[string]kafka.Record{}
	_, err := p.ReadLetters(ctx, func(letter kafka.Record, dismissed bool) error {
		if !dismissed && c.IsOpen(letter) {
			id := string(letter.Key)
			if record.CheckID(id) != nil {
				id = fmt.Sprintf("%s/%s@%s",
					letter.Header(kafka.HeaderTopic), letter.Header(kafka.HeaderPartition), letter.Header(kafka.HeaderOffset))
			}
			failures[id] = Failure{id, letter.Header(kafka.HeaderDescription), letter.Header(kafka.HeaderMessage)}
			if delete(metadata, id); letter.Header(HeaderGroup) == p.MetadataStage().Group {
				metadata[id] = letter
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	overtaken, err := p.overtakenMetadata(ctx, metadata)
	for _, id := range overtaken {
		delete(failures, id)
	}
	for id, entry := range c.Entries {
		if entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
			failures[id] = Failure{id, p.LoaderStage().Name, entry.GetReason()}
		}
	}
	return slices.SortedFunc(maps.Values(failures), func(a, b Failure) int { return cmp.Compare(a.ID, b.ID) }), err
}

// HeaderInManifest marks a dead letter whose failure the manifest records too,
// and so tells the end of.
const HeaderInManifest = "termflow.in.manifest"

// IsOpen reports whether a dead letter's failure still stands.
func (c *Census) IsOpen(letter kafka.Record) bool {
	p := c.pipeline
	entry := c.Entries[string(letter.Key)]
	group := letter.Header(HeaderGroup)
	inGroup := func(stage kafka.Stage) bool { return stage.Group == group }
	if letter.Header(HeaderInManifest) != "" {
		return entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED
	}
	if inGroup(p.MetadataStage()) {
		return true // only the metadata topic can tell, and Failures asks it
	}
	if slices.ContainsFunc(p.SharedStages(), inGroup) {
		// The record never became a version of anything; a later one makes up for it.
		return entry == nil || entry.GetUpdatedAt().AsTime().Before(letter.Time)
	}
	active, err := p.Active()
	if err != nil || !slices.ContainsFunc(p.EpochStages(active.Number, ElasticIndexer, EmbeddedIndexer), inGroup) {
		return false // a rebuild has done the work again
	}
	version, err := strconv.ParseInt(letter.Header(record.HeaderDocumentOffset), 10, 64)
	return entry.GetDocument() != nil && (err != nil || version >= entry.GetDocument().GetOffset())
}

// overtakenMetadata lists the ids whose bad metadata records, given as dead
// letters, have been followed by another record.
func (p *Pipeline) overtakenMetadata(ctx context.Context, letters map[string]kafka.Record) ([]string, error) {
	if len(letters) == 0 {
		return nil, nil
	}
	newest := map[string]kafka.Record{}
	err := p.ReadAll(ctx, p.Topic(Metadata), func(record kafka.Record) error {
		id := string(record.Key)
		held, seen := newest[id]
		if _, failed := letters[id]; failed && (!seen || held.Partition == record.Partition || held.Time.Before(record.Time)) {
			newest[id] = kafka.Record{Partition: record.Partition, Offset: record.Offset, Time: record.Time}
		}
		return nil
	})
	var ids []string
	for id, letter := range letters {
		place := letter.Header(kafka.HeaderPartition) + "@" + letter.Header(kafka.HeaderOffset)
		if record, found := newest[id]; found && place != fmt.Sprintf("%d@%d", record.Partition, record.Offset) {
			ids = append(ids, id)
		}
	}
	return ids, err
}
