package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// An object whose reading fails while its source answers is tried this often,
// or for this long, before it is left to the next scan.
const (
	mostAttempts    = 5
	longestAttempts = 10 * time.Second
)

// Sink receives an object's documents.
type Sink struct {
	// Begin is called before each attempt, which emits all documents anew.
	Begin func()
	// Emit receives a document, without imported metadata, and with its text apart.
	Emit func(id string, document *pb.Document, text []byte) error
}

// reading is one call of Read.
type reading struct {
	*Root

	id       string
	lastSize int64
	sink     Sink
	claim    *payload.Claim

	object    source.Object
	notes     extract.Notes
	guessed   string // the encoding, if it was not known
	describer Describer
	sinkErr   error
	// The attempts that have failed since the source was last away.
	attempts int
	cost     time.Duration
}

// Read emits an object's documents and returns its manifest entry. It waits out
// an outage of the source's server. lastSize is as in source.Reader.Open.
//
// If the entry is postponed, what was emitted may be only a part. Of the errors,
// source.ErrNotFound, ErrNotAllowed and ErrNoSource are about the object; any
// other is the sink's or the context's.
func (r *Root) Read(ctx context.Context, p *pipeline.Pipeline, id string, lastSize int64, sink Sink) (*pb.ManifestEntry, error) {
	read := r.newReading(p, id, lastSize, sink)
	defer read.claim.Release()
	return retry.Value(ctx, p.Retrier, "read from the source", func() (*pb.ManifestEntry, error) {
		began := time.Now()
		err := read.attempt(ctx)
		read.cost += time.Since(began)
		return read.judge(ctx, err)
	})
}

func (r *Root) newReading(p *pipeline.Pipeline, id string, lastSize int64, sink Sink) *reading {
	return &reading{Root: r, id: id, lastSize: lastSize, sink: sink, claim: p.Payloads.NewClaim()}
}

// judge turns an attempt's error into an entry, or into an error for the retrier.
func (r *reading) judge(ctx context.Context, err error) (*pb.ManifestEntry, error) {
	skipped, isSkipped := errors.AsType[*extract.Skipped](err)
	entry := r.entry(skipped)
	switch {
	case err == nil:
		entry.Outcome, entry.Reason = pb.Outcome_OUTCOME_LOADED, r.notes.LeftOut
		return entry, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case isSkipped:
		entry.Outcome, entry.Reason = pb.Outcome_OUTCOME_SKIPPED, kafka.Reason(errors.New(skipped.Reason))
		return entry, nil
	case failure(err) != nil:
		entry.Outcome, entry.Reason = pb.Outcome_OUTCOME_FAILED, kafka.Reason(failure(err))
		if r.notes.LeftOut != "" {
			entry.Reason += ". Left out as not data: " + r.notes.LeftOut
		}
		return entry, nil
	case isObstacle(err):
		return r.postpone(err), nil
	case r.sinkErr != nil, isAbsent(err), errors.Is(err, source.ErrNoSource):
		return nil, retry.Permanent(err)
	case !errors.Is(err, extract.ErrUnfinished) && r.reader.IsOutage(ctx, r.id, err):
		r.attempts, r.cost = 0, 0
		r.claim.Release()
		return nil, err
	}
	// The claim is kept: the server may have hung up while we waited for it.
	r.attempts++
	if r.attempts == mostAttempts || r.attempts > 1 && r.cost > longestAttempts {
		return r.postpone(err), nil
	}
	return nil, err
}

func isAbsent(err error) bool {
	return errors.Is(err, source.ErrNotFound) || errors.Is(err, source.ErrNotAllowed)
}

// failure returns the cause if an error is the content's fault.
func failure(err error) error {
	if failed, ok := errors.AsType[*extract.Failed](err); ok {
		return failed
	}
	if bad, ok := errors.AsType[*record.BadDataError](err); ok {
		return bad.Cause
	}
	return nil
}

// isObstacle reports whether an error may pass, though not within moments.
func isObstacle(err error) bool {
	return errors.As(err, new(*source.UnreadableError)) || errors.As(err, new(*payload.RefusedError)) ||
		errors.As(err, new(*convert.UnavailableError)) || errors.Is(err, extract.ErrTooSlow)
}

// explain words the error of the last attempt. The reason leaves out the object's name.
func (r *reading) explain(err error) error {
	if unreadable, ok := errors.AsType[*source.UnreadableError](err); ok {
		return errors.New(unreadable.Reason())
	}
	if refused, ok := errors.AsType[*payload.RefusedError](err); ok {
		return refused
	}
	if errors.Is(err, source.ErrChanged) {
		return errors.New("it changed every time it was read; have its writer append to it, or replace it in one step")
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("reading it fails (%w); check its disk", failed.Err)
	}
	return errors.New(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "read "+r.id+": "), "cannot read "+r.id+": "))
}

func (r *reading) postpone(err error) *pb.ManifestEntry {
	entry := postponed(r.explain(err))
	entry.Size = max(r.object.Size, 0)
	entry.Cost = durationpb.New(r.cost)
	if r.object.Fingerprint != "" {
		entry.Postponed.Fingerprint = r.fingerprint(r.object)
	}
	return entry
}

func (r *reading) attempt(ctx context.Context) error {
	r.sink.Begin()
	r.notes, r.guessed = extract.Notes{}, ""
	return r.withInput(ctx, func(in extract.Input) error { return r.extractor.Read(ctx, in, r.emit) })
}

// withInput opens the object for as long as use runs.
func (r *reading) withInput(ctx context.Context, use func(extract.Input) error) error {
	object, content, err := r.reader.Open(ctx, r.id, r.lastSize)
	r.object, r.describer = object, Describer{ID: r.id, Path: r.outermost.PathOf(r.id), Modified: object.ModTime}
	if err != nil {
		return err
	}
	defer content.Close()
	return use(extract.Input{
		Name: r.id, Content: content, Size: object.Size,
		Reserve:    func(total int64) error { return r.claim.GrowTo(ctx, total) },
		Growing:    func(looksCut bool) (bool, error) { return source.Growing(ctx, content, looksCut) },
		Converters: r.converters, Excludes: r.memberFilter(r.id).ExcludesMember, Notes: &r.notes,
	})
}

func (r *reading) emit(found extract.Document) error {
	r.guessed = cmp.Or(r.guessed, found.GuessedEncoding)
	r.sinkErr = r.sink.Emit(record.RowID(r.id, found.Row), r.describer.Document(&found), found.Text)
	return r.sinkErr
}

// entry returns the manifest's entry without its outcome.
func (r *reading) entry(skipped *extract.Skipped) *pb.ManifestEntry {
	entry := &pb.ManifestEntry{
		Fingerprint: r.fingerprint(r.object), Size: max(r.object.Size, 0), GuessedEncoding: r.guessed,
		Warning: r.notes.Warning(), UnusedFields: r.notes.UnusedFields,
	}
	if r.sinkErr == nil {
		entry.Bookmark = r.notes.Bookmark
	}
	if r.cost > slowReading {
		entry.Cost = durationpb.New(r.cost)
	}
	if skipped != nil {
		entry.Skipped = []*pb.Skip{{Reason: skipped.Reason, Type: skipped.Type, Count: 1}}
	}
	for member, count := range r.notes.SkippedMembers {
		entry.Skipped = append(entry.Skipped, &pb.Skip{Reason: member.Reason, Type: member.Type, Count: count, Names: r.notes.SkippedPaths[member]})
	}
	fitSkips(entry.GetSkipped())
	return entry
}
