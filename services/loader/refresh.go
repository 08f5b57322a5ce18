package loader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// revision is the work of bringing one object's documents up to date.
type revision struct {
	*owner
	*job

	out *publisher
	// before holds the manifest's entries for the object and its rows.
	before map[string]*pb.ManifestEntry
	// published is what the documents topic holds by now, and live the ids
	// that the latest attempt at reading has found.
	published map[string]*pb.Publication
	live      map[string]bool
	// forced holds the job's forced ids, and those that are pending from earlier jobs.
	forced map[string]bool
	// deadLettered means that a router has already dead-lettered the failed record.
	deadLettered bool
	// setPayload waits for the offload store, unless a scan can come back to the object.
	setPayload func(context.Context, *kafka.Record, []byte) error
}

// refresh publishes the difference between an object as it is and the manifest.
//
// A document leaves the corpus only because its source says so: the object is
// gone, or its content no longer gives that document. Whatever else keeps the
// object from being read says nothing about its documents, so they stay (see keep).
func (o *owner) refresh(ctx context.Context, out *publisher, j *job) error {
	r := &revision{
		owner: o, job: j, out: out, published: map[string]*pb.Publication{}, live: map[string]bool{},
		forced: map[string]bool{}, setPayload: o.Pipeline.SetPayload,
	}
	if err := r.loadManifest(); err != nil {
		return err
	}
	entry, err := r.load(ctx)
	switch {
	case errors.Is(err, errOutside):
		return r.keepUnreachable(ctx, err)
	case err != nil:
		return err
	case entry.GetPostponed() != nil && !r.known.GetForeign(): // a foreign version was deleted by its producer
		return r.postpone(ctx, entry)
	case entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED && !r.deadLettered:
		if err := r.letter(ctx, entry); err != nil {
			return err
		}
	}
	return r.writeDiff(ctx, entry)
}

// letter writes the dead letter for a failure that the manifest records.
func (r *revision) letter(ctx context.Context, entry *pb.ManifestEntry) error {
	failed := r.record
	failed.SetHeader(pipeline.HeaderInManifest, []byte("true"))
	return r.Pipeline.DeadLetter(ctx, r.stage, failed, errors.New(entry.GetReason()))
}

func (r *revision) loadManifest() error {
	r.before = map[string]*pb.ManifestEntry{}
	maps.Copy(r.forced, r.job.forced)
	if r.known != nil {
		r.before[r.object] = r.known
	} else if len(r.forced) == 0 {
		return nil // only a late write leaves rows without their object, and that forces a reload
	}
	err := r.manifest.Scan(r.object+record.RowSeparator, "", func(id string, value []byte) error {
		r.before[id] = decodeEntry(value)
		return nil
	})
	for id, entry := range r.before {
		if entry.GetDocument() != nil {
			r.published[id] = entry.GetDocument()
		}
		if entry.GetForcePending() {
			r.forced[id] = true
		}
	}
	return err
}

// errOutside means that no scan of this loader will ever reach the object.
var errOutside = errors.New("it lies outside the loader's sources; add its bucket or folder to --source")

// load publishes the object's documents, and returns its manifest entry or nil.
func (r *revision) load(ctx context.Context) (*pb.ManifestEntry, error) {
	if entry, err := r.loadForeign(ctx); entry != nil || err != nil {
		return entry, err
	}
	// With nothing of a source's to protect, a deletion is always right.
	mayDelete := r.allowEmpty || r.known.GetForeign() || r.known == nil && r.foreign
	root := r.Catalog.RootOf(r.object)
	if root == nil && (mayDelete || r.known == nil && len(r.forced) > 0) {
		return nil, nil //nolint:nilnil // no entry is the answer
	}
	if root == nil {
		return nil, errOutside
	}
	var lastSize int64
	protects := len(r.published) > 0
	if protects {
		lastSize = r.known.GetSize()
	}
	r.setPayload = r.Pipeline.OfferPayload
	entry, err := root.Read(ctx, r.Pipeline, r.object, lastSize, Sink{
		Begin: func() { clear(r.live) },
		Emit:  func(id string, document *pb.Document, text []byte) error { return r.publish(ctx, id, document, text) },
	})
	const fix = "bring it back, or scan it with --allow-empty to delete its documents"
	switch vanished := errors.Is(err, source.ErrNoSource); {
	case vanished && !mayDelete && (r.known != nil || len(r.forced) > 0): // the manifest may be what was lost
		return postponed(fmt.Errorf("its source %s has vanished; %s", root, fix)), nil
	case errors.Is(err, source.ErrEmptySource) && !mayDelete && protects && r.expected():
		return postponed(fmt.Errorf("its source %s has turned up empty; %s", root, fix)), nil
	case vanished, isAbsent(err):
		return nil, nil //nolint:nilnil // no entry is the answer
	}
	return entry, err
}

// expected reports whether the job takes the object's existence for granted. A
// notification does not, nor does a scan that has missed the object.
func (j *job) expected() bool {
	_, request, _ := parseRequest(j.record)
	return j.forced != nil || j.described != nil || request.GetFingerprint() != ""
}

// publish joins a document with its metadata and queues it, unless the topic
// already holds exactly that.
func (r *revision) publish(ctx context.Context, id string, document *pb.Document, text []byte) error {
	if err := record.CheckID(id); err != nil {
		return pipeline.BadData(err)
	}
	metadata, err := r.held(pb.Kind_KIND_METADATA, id)
	if err != nil {
		return err
	}
	if joined := metadata.copy.GetMetadataJson(); joined != "" {
		document.Description.MetadataJson = joined
	}
	document.Description.Title = strings.ToValidUTF8(document.GetDescription().GetTitle(), "\uFFFD")
	payload, err := record.EncodeDocument(document, text)
	if err != nil {
		return pipeline.BadData(err)
	}
	digest := xxhash.Sum64(payload)
	if old := r.published[id]; old == nil || old.GetDigest() != digest || r.forced[id] {
		record := kafka.Record{Topic: r.Pipeline.Topic(pipeline.Documents), Key: []byte(id)}
		if err := r.setPayload(ctx, &record, payload); err != nil {
			return err
		}
		r.published[id] = &pb.Publication{Digest: digest, Offloaded: !pipeline.IsInline(record.Value), Size: int64(len(payload))}
		if err := r.out.document(ctx, record, r.published[id]); err != nil {
			return err
		}
	}
	r.live[id] = true
	return nil
}

// writeDiff deletes the documents that are no more, and brings the manifest up
// to date. A forced id is written to both topics whatever they seem to hold.
func (r *revision) writeDiff(ctx context.Context, object *pb.ManifestEntry) error {
	for id := range r.ids() {
		var entry *pb.ManifestEntry
		switch {
		case id == r.object:
			entry = object
		case r.live[id]:
			entry = &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED}
		}
		if r.live[id] {
			entry.Document = r.published[id]
		} else if r.published[id] != nil || r.forced[id] {
			tombstone := kafka.Record{Topic: r.Pipeline.Topic(pipeline.Documents), Key: []byte(id)}
			if err := r.out.document(ctx, tombstone, nil); err != nil {
				return err
			}
		}
		if r.forced[id] || !sameEntry(entry, r.before[id]) {
			r.out.entry(id, entry)
		}
	}
	return nil
}

// ids returns all that the topics may hold of the object.
func (r *revision) ids() map[string]bool {
	ids := map[string]bool{r.object: true}
	for id := range r.published {
		ids[id] = true
	}
	for id := range r.before {
		ids[id] = true
	}
	maps.Copy(ids, r.forced)
	return ids
}

// sameEntry compares publications by identity: one that was not written again
// is the very same value.
func sameEntry(a, b *pb.ManifestEntry) bool {
	return (a == nil) == (b == nil) && a.GetDocument() == b.GetDocument() && a.GetFingerprint() == b.GetFingerprint() &&
		a.GetOutcome() == b.GetOutcome() && a.GetReason() == b.GetReason() && a.GetForeign() == b.GetForeign() &&
		a.GetForcePending() == b.GetForcePending() && a.GetPostponed().GetFingerprint() == b.GetPostponed().GetFingerprint()
}
