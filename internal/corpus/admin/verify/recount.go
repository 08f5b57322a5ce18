package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/tokenizer"
)

// readersPerCore hides S3's latency, while the analyzers keep each core busy.
const readersPerCore = 4

func (p *pass) recount(ctx context.Context) (err error) {
	if p.counter, err = tokenizer.NewCounter(p.epoch.Analysis); err != nil {
		return err
	}
	defer func() { p.counter = nil }() // frees its stem caches
	readers, readCtx := errgroup.WithContext(ctx)
	readers.SetLimit(readersPerCore * runtime.GOMAXPROCS(0))
	scopes := p.Scopes
	if scopes == nil {
		scopes = p.Catalog.Sources()
	}
	for _, part := range p.Catalog.Parts(scopes) {
		p.list(readCtx, readers, part)
	}
	for id, held := range p.foreign {
		if held.live && p.inScope(id) {
			readers.Go(func() error { return p.readForeign(readCtx, id, held) })
		}
	}
	return errors.Join(readers.Wait(), ctx.Err())
}

func (p *pass) inScope(id string) bool {
	return p.Scopes == nil || slices.ContainsFunc(p.Scopes, func(s source.Source) bool { return s.Contains(record.ObjectOf(id)) })
}

func (p *pass) list(ctx context.Context, readers *errgroup.Group, part loader.Part) {
	listing, err := part.List(ctx, func(object source.Object) error {
		// A foreign document stands in for the object with its id.
		if !record.IsRow(object.ID) && !p.foreign[object.ID].live {
			readers.Go(func() error { return p.readObject(ctx, part.Root, object.ID) })
		}
		return nil
	})
	if err == nil && listing.Objects == 0 && len(listing.Unreadable) == 0 && p.hasLoaded(part) {
		err = fmt.Errorf("%s has turned up empty; check that it is mounted, or delete its documents with `termflow scan --allow-empty`", part.Scope)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.report.Unlisted = append(p.report.Unlisted, err)
		return
	}
	p.listed = append(p.listed, func(object string) bool { return part.Holds(object) && listing.Covers(object) })
	for _, unreadable := range listing.Unreadable {
		p.report.Unread = append(p.report.Unread, manifest.Failure{ID: unreadable.ID, Stage: "verify", Reason: unreadable.Reason()})
	}
}

func (p *pass) hasLoaded(part loader.Part) bool {
	for id, entry := range p.view.Within(part.Scope.String()) {
		if !entry.GetForeign() && part.Holds(record.ObjectOf(id)) {
			return true
		}
	}
	return false
}

func (p *pass) readObject(ctx context.Context, root *loader.Root, object string) error {
	var emitted []string
	entry, err := root.Read(ctx, p.pipeline, object, 0, loader.Sink{
		Begin: func() {
			p.truth.remove(emitted...)
			emitted = nil
		},
		Emit: func(id string, document *pb.Document, text []byte) error {
			if err := record.CheckID(id); err != nil {
				return record.BadData(err)
			}
			emitted = append(emitted, id)
			return p.analyse(id, document, text)
		},
	})
	known := p.view.Entry(object)
	same, failed := entry.GetFingerprint() == known.GetFingerprint(), entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED
	knownToFail := known.GetOutcome() == pb.Outcome_OUTCOME_FAILED
	switch {
	case errors.Is(err, source.ErrNoSource), errors.Is(err, source.ErrEmptySource):
		p.keepPublished(object, emitted, err.Error())
	case errors.Is(err, source.ErrNotFound), errors.Is(err, source.ErrNotAllowed):
		p.markRead(object, true)
	case err != nil:
		return err
	case entry.GetPostponed() != nil && knownToFail:
		p.keepPublished(object, emitted, "") // its last good version stays, and `status` names it
	case entry.GetPostponed() != nil:
		p.keepPublished(object, emitted, entry.GetReason())
	case failed && !knownToFail && (same || known == nil && emitted == nil):
		// The loader may have rights that we lack, or be yet to find this failure.
		p.keepPublished(object, emitted, entry.GetReason())
	case knownToFail && !failed && same:
		p.keepPublished(object, emitted, "") // it waits for a retry
	default:
		p.markRead(object, true)
	}
	return nil
}

// keepPublished makes an object's documents count as they were published.
func (p *pass) keepPublished(object string, emitted []string, reason string) {
	p.truth.remove(emitted...)
	p.markRead(object, false)
	p.mu.Lock()
	defer p.mu.Unlock()
	if reason != "" {
		p.report.Unread = append(p.report.Unread, manifest.Failure{ID: object, Stage: "verify", Reason: reason})
	}
}

func (p *pass) markRead(object string, trusted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.read[object] = trusted
	p.Corpus.Options.Observer.Step("recounted " + display.Plural(len(p.read), "object"))
}

func (p *pass) readForeign(ctx context.Context, id string, held newest) error {
	rec, _, err := p.pipeline.Records.At(ctx, p.pipeline.Topic(topology.Inbox), held.partition, held.offset)
	if err != nil {
		return err
	}
	knownToFail := p.view.Entry(id).GetOutcome() == pb.Outcome_OUTCOME_FAILED
	damage, err := p.withPayload(ctx, rec, record.Decoding(func(found *pb.Copy) error {
		knownToFail = knownToFail && record.HasDocuments(found) // a failed version is no document, and that can be checked
		for id, document := range record.DocumentsOf(found) {
			text := []byte(document.GetText())
			loader.Complete(document, text)
			if err := p.analyse(id, document, text); err != nil {
				return err
			}
		}
		return nil
	}))
	if damage == nil && !knownToFail {
		p.markRead(id, true)
	} else {
		p.keepPublished(id, []string{id}, "")
	}
	return err
}

// analyse does the loader's join and the tokenizer's work on one document.
func (p *pass) analyse(id string, document *pb.Document, text []byte) error {
	if p.excused[id] {
		return nil
	}
	loader.JoinMetadata(document, p.metadata[id].metadata)
	counts, err := p.counter.Count(document, text)
	if err != nil {
		return err
	}
	return p.truth.put(id, counts, search.HashText(string(text)))
}

// proven reports whether the recount says for certain what an id should hold,
// be that a document or nothing.
func (p *pass) proven(id string) bool {
	if p.excused[id] {
		return false
	}
	object := record.ObjectOf(id)
	for _, name := range []string{id, object} {
		if trusted, read := p.read[name]; read {
			return trusted
		}
	}
	if p.Catalog.RootOf(object) == nil {
		// What the loader read from a source that it no longer has cannot be checked.
		known := p.view.Entry(object)
		return p.Scopes == nil && (known == nil || known.GetForeign())
	}
	return slices.ContainsFunc(p.listed, func(covers func(string) bool) bool { return covers(object) })
}

// newest describes a copy. A foreign document's text stays in the topic.
type newest struct {
	origin    *pb.Origin
	metadata  string
	live      bool // a version, even one that failed, and no deletion
	partition int
	offset    int64
}

// readInbox passes over the records that the loader cannot read either.
func (p *pass) readInbox(ctx context.Context) error {
	p.metadata, p.foreign = map[string]newest{}, map[string]newest{}
	return p.pipeline.Records.ReadAll(ctx, p.pipeline.Topic(topology.Inbox), func(rec kafka.Record) error {
		_, err := p.withPayload(ctx, rec, record.Decoding(func(found *pb.Copy) error {
			copies := p.foreign
			if found.GetKind() == pb.Kind_KIND_METADATA {
				copies = p.metadata
			}
			live := record.HasDocuments(found) || found.GetFailure() != ""
			held, known := copies[found.GetId()]
			if record.CheckID(found.GetId()) == nil && (!known || record.CompareOrigins(found.GetOrigin(), held.origin) >= 0) {
				copies[found.GetId()] = newest{found.GetOrigin(), found.GetMetadataJson(), live, rec.Partition, rec.Offset}
			}
			return nil
		}))
		return err
	})
}
