package loader

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/extract"
	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/source"
	"github.com/termflow/termflow/internal/stream"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Emit receives a document, without its metadata, and with its text apart.
type Emit func(id string, document *pb.Document, text []byte) error

// Read reads an object once and emits its documents. It returns the object's
// manifest entry, or nil if there is no such object. After an error, which is
// an outage, what was emitted may be only a part.
func (r *Root) Read(ctx context.Context, p *pipeline.Pipeline, id string, emit Emit) (*pb.ManifestEntry, error) {
	object, err := r.extract(ctx, p, id, emit)
	entry := &pb.ManifestEntry{Fingerprint: r.fingerprint(object), Outcome: pb.Outcome_OUTCOME_LOADED, Size: max(object.Size, 0)}
	if skipped, ok := errors.AsType[*extract.Skipped](err); ok {
		entry.Outcome, entry.Reason = pb.Outcome_OUTCOME_SKIPPED, stream.Reason(errors.New(skipped.Reason))
		return entry, nil
	}
	if cause := failure(err); cause != nil {
		entry.Outcome, entry.Reason = pb.Outcome_OUTCOME_FAILED, stream.Reason(cause)
		return entry, nil
	}
	switch {
	case errors.Is(err, source.ErrNotFound), errors.Is(err, source.ErrNotAllowed):
		return nil, nil //nolint:nilnil // no entry is the answer
	case err != nil:
		return nil, err
	}
	return entry, nil
}

// failure returns the cause if an error is the object's own fault.
func failure(err error) error {
	if failed, ok := errors.AsType[*extract.Failed](err); ok {
		return failed
	}
	if unreadable, ok := errors.AsType[*source.UnreadableError](err); ok {
		return errors.New(unreadable.Reason())
	}
	if bad, ok := errors.AsType[*pipeline.BadDataError](err); ok {
		return bad.Cause
	}
	return nil
}

func (r *Root) extract(ctx context.Context, p *pipeline.Pipeline, id string, emit Emit) (source.Object, error) {
	object, content, err := r.reader.Open(ctx, id)
	if err != nil {
		return object, err
	}
	defer content.Close()
	if object.Size <= r.maxSize { // a larger one is refused unread
		release, err := p.Reserve(ctx, object.Size)
		if err != nil {
			return object, err
		}
		defer release()
	}
	return object, r.extractor.Extract(ctx, id, content, object.Size, func(found extract.Document) error {
		title, at := found.Title, found.Time
		if title == "" {
			title = message.RowID(path.Base(id), found.Row)
		}
		if at.IsZero() && found.Row == "" {
			at = object.ModTime
		}
		return emit(message.RowID(id, found.Row), &pb.Document{Description: describe(title, at, found.Text)}, found.Text)
	})
}

func describe(title string, at time.Time, text []byte) *pb.Description {
	description := &pb.Description{Title: title}
	if !at.IsZero() {
		description.Time = timestamppb.New(at)
	}
	Complete(description, text)
	return description
}

// Complete fills in what the loader works out from a document's text: its
// fingerprint, and its language unless that is given.
func Complete(description *pb.Description, text []byte) {
	if description.GetLanguage() == "" {
		description.Language = nlp.DetectLanguage(text)
	}
	hash := xxhash.NewWithSeed(xxhash.Sum64String(description.GetTitle()))
	_, _ = hash.Write(text) // it cannot fail
	description.Fingerprint = fmt.Sprintf("%016x", hash.Sum64())
}
