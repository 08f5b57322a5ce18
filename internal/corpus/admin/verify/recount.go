package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

// readersPerCore hides S3's latency, while the analyzers keep each core busy.
const readersPerCore = 4

// listedPart is a part of the sources whose listing can prove a deletion.
type listedPart struct {
	loader.Part

	listing source.Listing
}

// recounter reads and analyses what the pass covers.
type recounter struct {
	*pass

	analyzers chan *nlp.Analyzer
	readers   *errgroup.Group
}

func (p *pass) recount(ctx context.Context) error {
	r := &recounter{pass: p, analyzers: make(chan *nlp.Analyzer, runtime.GOMAXPROCS(0))}
	for range cap(r.analyzers) {
		analyzer, err := nlp.New(settings.AnalyzerOptions(p.epoch.Analysis))
		if err != nil {
			return err
		}
		r.analyzers <- analyzer
	}
	readers, readCtx := errgroup.WithContext(ctx)
	readers.SetLimit(readersPerCore * cap(r.analyzers))
	r.readers = readers
	scopes := p.Scopes
	if scopes == nil {
		scopes = p.Catalog.Sources()
	}
	for _, part := range p.Catalog.Parts(scopes) {
		r.list(readCtx, part)
	}
	for id, held := range p.foreign {
		if held.live && p.inScope(id) {
			readers.Go(func() error { return r.readForeign(readCtx, id, held) })
		}
	}
	return errors.Join(readers.Wait(), ctx.Err())
}

func (p *pass) inScope(id string) bool {
	return p.Scopes == nil || slices.ContainsFunc(p.Scopes, func(s source.Source) bool { return s.Contains(record.ObjectOf(id)) })
}

func (r *recounter) list(ctx context.Context, part loader.Part) {
	listing, err := part.List(ctx, func(object source.Object) error {
		// A foreign document stands in for the object with its id.
		if !record.IsRow(object.ID) && !r.foreign[object.ID].live {
			r.readers.Go(func() error { return r.readObject(ctx, part.Root, object.ID) })
		}
		return nil
	})
	if err == nil && listing.Objects == 0 && len(listing.Unreadable) == 0 && r.hasLoaded(part) {
		err = fmt.Errorf("%s has turned up empty; check that it is mounted, or delete its documents with `termflow scan --allow-empty`", part.Scope)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.report.Unlisted = append(r.report.Unlisted, err)
		return
	}
	r.listed = append(r.listed, listedPart{part, listing})
	for _, unreadable := range listing.Unreadable {
		r.report.Unread = append(r.report.Unread, manifest.Failure{ID: unreadable.ID, Stage: "verify", Reason: unreadable.Reason()})
	}
}

func (r *recounter) hasLoaded(part loader.Part) bool {
	for id, entry := range r.view.All() {
		if !entry.GetForeign() && part.Holds(record.ObjectOf(id)) {
			return true
		}
	}
	return false
}

func (r *recounter) readObject(ctx context.Context, root *loader.Root, object string) error {
	var emitted []string
	entry, err := root.Read(ctx, r.pipeline, object, 0, loader.Sink{
		Begin: func() {
			r.truth.remove(emitted...)
			emitted = nil
		},
		Emit: func(id string, document *pb.Document, text []byte) error {
			if err := record.CheckID(id); err != nil {
				return record.BadData(err)
			}
			emitted = append(emitted, id)
			return r.analyse(id, document.GetDescription(), text)
		},
	})
	known := r.view.Entry(object)
	same, failed := entry.GetFingerprint() == known.GetFingerprint(), entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED
	knownToFail := known.GetOutcome() == pb.Outcome_OUTCOME_FAILED
	switch {
	case errors.Is(err, source.ErrNoSource), errors.Is(err, source.ErrEmptySource):
		r.keepPublished(object, emitted, err.Error())
	case errors.Is(err, source.ErrNotFound), errors.Is(err, source.ErrNotAllowed):
		r.markRead(object, true)
	case err != nil:
		return err
	case entry.GetPostponed() != nil && knownToFail:
		r.keepPublished(object, emitted, "") // its last good version stays, and `status` names it
	case entry.GetPostponed() != nil:
		r.keepPublished(object, emitted, entry.GetReason())
	case failed && !knownToFail && (same || known == nil && emitted == nil):
		// The loader may have rights that we lack, or be yet to find this failure.
		r.keepPublished(object, emitted, entry.GetReason())
	case knownToFail && !failed && same:
		r.keepPublished(object, emitted, "") // it waits for a retry
	default:
		r.markRead(object, true)
	}
	return nil
}

// keepPublished makes an object's documents count as they were published.
func (r *recounter) keepPublished(object string, emitted []string, reason string) {
	r.truth.remove(emitted...)
	r.markRead(object, false)
	r.mu.Lock()
	defer r.mu.Unlock()
	if reason != "" {
		r.report.Unread = append(r.report.Unread, manifest.Failure{ID: object, Stage: "verify", Reason: reason})
	}
}

func (r *recounter) markRead(object string, trusted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read[object] = trusted
	r.Corpus.Options.Observer.Step("recounted " + display.Plural(len(r.read), "object"))
}

func (r *recounter) readForeign(ctx context.Context, id string, held newest) error {
	record, _, err := r.pipeline.Records.At(ctx, r.pipeline.Topic(topology.Inbox), held.partition, held.offset)
	if err != nil {
		return err
	}
	knownToFail := r.view.Entry(id).GetOutcome() == pb.Outcome_OUTCOME_FAILED
	damage, err := withDecoded(ctx, r.pass, record, decodeCopy, func(found *pb.Copy) error {
		if found.GetDocument() == nil {
			knownToFail = false // a failed version is no document, and that can be checked
			return nil
		}
		description, text := found.GetDocument().GetDescription(), []byte(found.GetDocument().GetText())
		if description == nil {
			description = &pb.Description{}
		}
		loader.Complete(description, text)
		return r.analyse(id, description, text)
	})
	if damage == nil && !knownToFail {
		r.markRead(id, true)
	} else {
		r.keepPublished(id, []string{id}, "")
	}
	return err
}

// analyse does the loader's join and the tokenizer's work on one document.
func (r *recounter) analyse(id string, description *pb.Description, text []byte) error {
	if r.excused[id] {
		return nil
	}
	if joined := r.metadata[id].metadata; joined != "" {
		description.MetadataJson = joined
	}
	description.Title = strings.ToValidUTF8(description.GetTitle(), "\uFFFD")
	analyzer := <-r.analyzers
	analysed := analyzer.Analyze(text, description.GetLanguage())
	counts := &pb.TermCounts{Description: description, Terms: vector.Pack(analysed.Terms), Phrases: vector.Pack(analysed.Phrases)}
	r.analyzers <- analyzer
	description.Language = settings.LanguageOf(r.epoch.Analysis, description.GetLanguage())
	return r.truth.put(id, counts, search.HashText(string(text)))
}

// proven reports whether the recount says for certain what an id should hold,
// be that a document or nothing.
func (p *pass) proven(id string) bool {
	if p.excused[id] {
		return false
	}
	object := record.ObjectOf(id)
	if trusted, read := p.read[id]; read {
		return trusted
	}
	if trusted, read := p.read[object]; read {
		return trusted
	}
	if p.Catalog.RootOf(object) == nil {
		// What the loader read from a source that it no longer has cannot be checked.
		known := p.view.Entry(object)
		return p.Scopes == nil && (known == nil || known.GetForeign())
	}
	return slices.ContainsFunc(p.listed, func(part listedPart) bool { return part.Holds(object) && part.listing.Covers(object) })
}
