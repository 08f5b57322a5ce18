package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/stream"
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
	next, err := c.pipeline.ReadFrom(ctx, c.pipeline.Topic(Manifest), c.next, func(record stream.Record) error {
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
			if object := message.ObjectOf(id); c.Entries[object].GetOutcome() == pb.Outcome_OUTCOME_FAILED {
				partlyRead[object] = true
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

// Failure is an object, document or record that did not make it, and still has not.
type Failure struct {
	ID     string `json:"id"`
	Stage  string `json:"stage"`
	Reason string `json:"reason"`
}

// RetriedGroup is the bookmark of the dead letters that have been retried.
func (n Names) RetriedGroup() string { return n.Group("dead-letters") }

// Failures lists what is failing now, by id: the manifest's failed objects, and
// the dead letters that neither a newer version nor a retry has overtaken.
func (c *Census) Failures(ctx context.Context) ([]Failure, error) {
	p := c.pipeline
	failures, metadata := map[string]Failure{}, map[string]stream.Record{}
	err := p.ReadUnprocessed(ctx, p.RetriedGroup(), p.Topic(DeadLetters), func(letter stream.Record) error {
		if c.IsOpen(letter) {
			id := string(letter.Key)
			if message.CheckID(id) != nil {
				id = fmt.Sprintf("%s/%s@%s",
					letter.Header(stream.HeaderTopic), letter.Header(stream.HeaderPartition), letter.Header(stream.HeaderOffset))
			}
			failures[id] = Failure{id, letter.Header(stream.HeaderDescription), letter.Header(stream.HeaderMessage)}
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
func (c *Census) IsOpen(letter stream.Record) bool {
	p := c.pipeline
	entry := c.Entries[string(letter.Key)]
	group := letter.Header(HeaderGroup)
	inGroup := func(stage stream.Stage) bool { return stage.Group == group }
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
	version, err := strconv.ParseInt(letter.Header(message.HeaderDocumentOffset), 10, 64)
	return entry.GetDocument() != nil && (err != nil || version >= entry.GetDocument().GetOffset())
}
