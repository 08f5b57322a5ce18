package query

import (
	"context"
	"errors"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The states of an id.
const (
	StateLoaded  = "loaded"
	StateLoading = "loading"
	StateFailed  = "failed"
	StateSkipped = "skipped"
	StateDeleted = "deleted"
	StateUnknown = "unknown"
)

// State is what has become of an id.
type State struct {
	ID    string `json:"id"`
	State string `json:"state"`
	// Stage is where it failed, or where it waits.
	Stage  string `json:"stage,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// State tells what has become of an id, whether or not the index has it.
func (e *Explorer) State(ctx context.Context, id string) (State, error) {
	state, err := lookUp(id, func(id string) (State, error) {
		state, err := whileKafkaAnswers(ctx, e.corpus, func(ctx context.Context) (State, error) { return e.stateOf(ctx, id) })
		state.ID = id
		return state, err
	})
	if errors.Is(err, search.ErrNotFound) {
		return State{ID: id, State: StateUnknown}, nil
	}
	return state, err
}

// stateOf returns search.ErrNotFound for an id of which there is no trace.
func (e *Explorer) stateOf(ctx context.Context, id string) (State, error) {
	m, err := e.measured(ctx)
	if err != nil {
		return State{}, err
	}
	if failure, failed := m.failureOf(id); failed {
		return State{State: StateFailed, Stage: failure.Stage, Reason: failure.Reason}, nil
	}
	entry, object, err := e.entries(ctx, id)
	if err != nil {
		return State{}, err
	}
	if manifest.HasFailed(object) { // since the measure
		return State{State: StateFailed, Stage: topology.Loader.Name, Reason: object.GetReason()}, nil
	}
	if entry.GetDocument() != nil {
		return e.publishedState(ctx, &m, id, entry.GetDocument().GetOffset()), nil
	}
	if entry.GetOutcome() == pb.Outcome_OUTCOME_LOADED {
		return State{State: StateLoaded, Reason: "it is a collection, whose documents have ids that start with " + id + record.RowSeparator}, nil
	}
	if reason, skipped := e.skipOf(id, object); skipped {
		return State{State: StateSkipped, Reason: reason}, nil
	}
	return e.absentState(ctx, &m, id, object != nil)
}

// entries returns what the manifest now says of an id and of its object.
func (e *Explorer) entries(ctx context.Context, id string) (entry, object *pb.ManifestEntry, err error) {
	if err := e.viewing.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer e.viewing.Release(1)
	if err := e.manifest.UpdateFor(ctx, id); err != nil {
		return nil, nil, err
	}
	entry, object = e.manifest.Entry(id), e.manifest.Entry(record.ObjectOf(id))
	return entry, object, e.manifest.Err()
}

// failureOf finds an id's own failure, or else its object's. A bad metadata record leaves its document as it is.
func (m *measure) failureOf(id string) (manifest.Failure, bool) {
	for _, failed := range []string{id, record.ObjectOf(id)} {
		at := slices.IndexFunc(m.Failures, func(f manifest.Failure) bool { return f.ID == failed && f.Stage != topology.MetadataRouter.Name })
		if at >= 0 {
			return m.Failures[at], true
		}
	}
	return manifest.Failure{}, false
}

// skipOf says why an id's object was skipped, or the member or link that has the id.
func (e *Explorer) skipOf(id string, object *pb.ManifestEntry) (reason string, skipped bool) {
	for _, row := range slices.Concat(manifest.SkippedOf(record.ObjectOf(id), object), e.manifest.Unlisted()) {
		if row.ID == id && row.Count == 1 {
			return row.Reason, true
		}
	}
	return object.GetReason(), object.GetOutcome() == pb.Outcome_OUTCOME_SKIPPED
}

// publishedState follows the version at an offset of the documents topic. If the index does not answer, offsets decide.
func (e *Explorer) publishedState(ctx context.Context, m *measure, id string, offset int64) State {
	documents, partition := e.corpus.Pipeline.Topic(topology.Documents), record.PartitionOf(id, m.Partitions)
	if m.Report.Committed(topology.Tokenizer.Name, documents, partition) <= offset {
		return m.waitingFor(topology.Tokenizer.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, pollPatience)
	defer cancel()
	_, err := e.Document(ctx, id)
	indexer := topology.NoIndexer.Stage().Name
	if errors.Is(err, search.ErrNotFound) || !isWithoutIndex(err) && m.Report.Committed(indexer, documents, partition) <= offset {
		return m.waitingFor(indexer)
	}
	return State{State: StateLoaded}
}

// waitingFor gives a reason only if the wait will not end by itself.
func (m *measure) waitingFor(stage string) State {
	state := State{State: StateLoading, Stage: stage}
	if at := slices.IndexFunc(m.Problems, func(p health.Problem) bool { return p.Stage == stage }); at >= 0 {
		state.Reason = m.Problems[at].String()
	}
	return state
}

// absentState asks the topics about an id that the manifest does not hold. They are read each
// time, since to remember every deleted id would take memory without end.
func (e *Explorer) absentState(ctx context.Context, m *measure, id string, objectKnown bool) (State, error) {
	p, partition := e.corpus.Pipeline, record.PartitionOf(id, m.Partitions)
	if !objectKnown {
		queued, err := e.isQueued(ctx, m, record.ObjectOf(id), partition)
		if queued || err != nil {
			return m.waitingFor(topology.Loader.Name), err
		}
	}
	var state State
	err := p.Kafka.ReadToEnd(ctx, p.Topic(topology.Manifest), partition, 0, kafka.EachRecord(func(rec kafka.Record) error {
		switch {
		case string(rec.Key) != id:
		case rec.Value == nil:
			state = State{State: StateDeleted}
		default: // written since the measure
			state = m.waitingFor(topology.Loader.Name)
		}
		return nil
	}))
	if err == nil && state.State == "" {
		err = search.ErrNotFound
	}
	return state, err
}

// isQueued reports whether an object has been listed or pushed, and the loader has yet to get to it.
func (e *Explorer) isQueued(ctx context.Context, m *measure, object string, partition int) (queued bool, err error) {
	p := e.corpus.Pipeline
	for _, topic := range []string{p.Topic(topology.Sources), p.Topic(topology.Inbox)} {
		from := m.Report.Committed(topology.Loader.Name, topic, partition)
		err := p.Kafka.ReadToEnd(ctx, topic, partition, from, kafka.EachRecord(func(rec kafka.Record) error {
			request, copied := &pb.Request{}, &pb.Copy{}
			switch {
			case rec.Value == nil:
			case string(rec.Key) == object: // a request without a fingerprint is for an object that a scan has missed
				queued = record.UnmarshalInline(rec.Value, request) == nil && request.GetFingerprint() != ""
			case record.IsDocumentCopyKey(rec.Key, object): // a deletion is too small to be offloaded
				queued = record.UnmarshalInline(rec.Value, copied) != nil || record.HasDocuments(copied)
			}
			return nil
		}))
		if err != nil {
			return false, err
		}
	}
	return queued, nil
}
