package deadletters

import (
	"context"
	"errors"
	"slices"

	"github.com/termflow/termflow/internal/corpus/admin/records"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader/router"
)

// cannotError says why trying again would be pointless.
type cannotError string

func (e cannotError) Error() string { return string(e) }

// Retry has the letters' work done again, and says which it has retried and which it cannot.
// A document is loaded as it is by now. Only a record of someone else's topic is
// taken from its letter, and routed under its original origin.
func (q *Queue) Retry(ctx context.Context, registry avro.Options, chosen []*Letter) (retried []*Letter, refused []manifest.Failure, err error) {
	routes, err := router.New(q.pipeline, registry, router.InputPaths(q.pipeline))
	if err != nil {
		return nil, nil, err
	}
	requests := map[string]*pb.Request{}
	for _, letter := range chosen {
		request, err := q.retry(ctx, routes, letter)
		if reason, cannot := errors.AsType[cannotError](err); cannot {
			refused = append(refused, manifest.Failure{ID: letter.ID, Stage: letter.Stage, Reason: "cannot be retried: " + reason.Error()})
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		if request != nil && !requests[letter.ID].GetForce() {
			requests[letter.ID] = request
		}
		letter.retried = true
		retried = append(retried, letter)
	}
	if err := q.view.Err(); err != nil {
		return nil, nil, err
	}
	if err := q.pipeline.Requests.Send(ctx, requests); err != nil {
		return nil, nil, err
	}
	return retried, refused, q.dismissHandled(ctx)
}

// retry returns the request to send the loader, if one is needed.
func (q *Queue) retry(ctx context.Context, routes *router.Router, letter *Letter) (*pb.Request, error) {
	role := records.OriginRole(q.pipeline, letter.record)
	routed := router.Routed(letter.record)
	switch {
	case letter.Name == "" && q.view.Entry(letter.ID).GetForeign():
		return nil, cannotError("its letter has expired, and the record with it; have its producer send it again")
	case letter.Name == "":
		return &pb.Request{Force: true}, nil
	case letter.Stage == searchlog.Joiner.Name:
		return nil, cannotError("it is no event that the search log can use; correct whatever wrote it")
	case role == topology.Inbox && !routed:
		return nil, cannotError("its copy in the inbox topic is damaged; have its producer send it again")
	case !routed && record.CheckID(string(letter.record.Key)) != nil:
		return nil, cannotError("the record has no document's id for a key; correct whatever wrote it, then use `termflow dead-letters dismiss`")
	case !routed && role != topology.Sources:
		return &pb.Request{Force: true}, nil
	}
	rec, found, err := q.fetch(ctx, letter)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, cannotError("its letter has just expired")
	case routed:
		err := routes.Retry(ctx, rec)
		if payload.Unreadable(err) {
			err = cannotError(err.Error())
		}
		return nil, err
	case record.UnmarshalInline(rec.Value, &pb.Request{}) != nil:
		return nil, cannotError("the record is no request to load something; correct whatever wrote it, then use `termflow dead-letters dismiss`")
	}
	// Forcing an id that the loader has never seen and cannot reach would pass for its deletion.
	return &pb.Request{Force: q.view.Entry(letter.ID) != nil}, nil
}

// Dismiss closes every letter so far. A failure that the manifest records stays
// until its object is mended or removed.
func (q *Queue) Dismiss(ctx context.Context) error {
	return q.pipeline.DeadLetters.Dismiss(ctx, q.ends)
}

// dismissHandled closes the letters of each partition up to the first that still needs someone.
func (q *Queue) dismissHandled(ctx context.Context) error {
	p := q.pipeline
	var building []string // the groups of a rebuild, whose letters open when it ends
	if epochs := p.Settings.Epochs(); len(epochs) > 1 {
		for _, stage := range p.Settings.EpochStages(epochs[1].Number, topology.Indexers...) {
			building = append(building, stage.Group)
		}
	}
	next := slices.Clone(q.ends)
	for _, letter := range q.Letters {
		record := &letter.record
		// The manifest keeps its own failures open, even once their letters are dismissed.
		needed := letter.Open && letter.Name != "" && record.Header(deadletter.HeaderInManifest) == "" ||
			slices.Contains(building, record.Header(deadletter.HeaderGroup))
		if needed && !letter.retried {
			next[record.Partition] = min(next[record.Partition], record.Offset)
		}
	}
	return p.DeadLetters.Dismiss(ctx, next)
}
