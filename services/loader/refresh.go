package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/cache"
	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/retry"
	"github.com/termflow/termflow/internal/source"
	"github.com/termflow/termflow/internal/stream"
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
	// lettered means that a router has already dead-lettered the failed record.
	lettered bool
}

// refresh publishes the difference between an object as it is and the manifest.
func (o *owner) refresh(ctx context.Context, out *publisher, j *job) error {
	r := &revision{owner: o, job: j, out: out, published: map[string]*pb.Publication{}, live: map[string]bool{}}
	if err := r.recall(); err != nil {
		return err
	}
	entry, err := r.load(ctx)
	if unreachable, ok := errors.AsType[outOfReachError](err); ok {
		return r.leaveAlone(ctx, unreachable.error)
	}
	if err != nil {
		return err
	}
	if entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED && !r.lettered {
		failed := j.record
		failed.SetHeader(pipeline.HeaderInManifest, []byte("true"))
		if err := o.Pipeline.DeadLetter(ctx, o.stage, failed, errors.New(entry.GetReason())); err != nil {
			return err
		}
	}
	return r.conclude(ctx, entry)
}

func (r *revision) recall() error {
	r.before = map[string]*pb.ManifestEntry{}
	if r.known != nil {
		r.before[r.object] = r.known
	} else if r.forced == nil {
		return nil // only a late write leaves rows without their object, and that forces a reload
	}
	err := r.manifest.Scan(r.object+message.RowSeparator, "", func(id string, value []byte) error {
		r.before[id] = decodeEntry(value)
		return nil
	})
	for id, entry := range r.before {
		if entry.GetDocument() != nil {
			r.published[id] = entry.GetDocument()
		}
	}
	return err
}

// outOfReachError means that nothing can be learnt about the object here.
type outOfReachError struct{ error }

// load publishes the object's documents, and returns its manifest entry or nil.
func (r *revision) load(ctx context.Context) (*pb.ManifestEntry, error) {
	if entry, err := r.loadForeign(ctx); entry != nil || err != nil {
		return entry, err
	}
	// With nothing of a source's to protect, a deletion is always right.
	mayDelete := r.allowEmpty || r.known.GetForeign() || r.known == nil && (r.forced != nil || r.foreign)
	root := r.Catalog.RootOf(r.object)
	if root == nil && mayDelete {
		return nil, nil //nolint:nilnil // no entry is the answer
	}
	if root == nil {
		return nil, outOfReachError{errors.New("it lies outside the loader's sources; add its bucket or folder to --source")}
	}
	entry, err := r.read(ctx, root)
	if errors.Is(err, source.ErrNoSource) {
		if clear(r.live); mayDelete || r.known == nil {
			return nil, nil //nolint:nilnil // no entry is the answer
		}
		return nil, outOfReachError{fmt.Errorf("its source %s has vanished; bring it back, or scan it with --allow-empty to delete its documents", root)}
	}
	return entry, err
}

// read waits out outages, but not a file that never holds still.
func (r *revision) read(ctx context.Context, root *Root) (*pb.ManifestEntry, error) {
	const mostChanges = 6
	changes := 0
	return retry.Value(ctx, r.Pipeline.Retrier, "read from the source", func() (*pb.ManifestEntry, error) {
		clear(r.live)
		entry, err := root.Read(ctx, r.Pipeline, r.object, func(id string, document *pb.Document, text []byte) error {
			return r.publish(ctx, id, document, text)
		})
		if errors.Is(err, source.ErrChanged) {
			if changes++; changes == mostChanges {
				clear(r.live)
				return &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_FAILED, Reason: "it changed every time it was read; the next scan tries again"}, nil
			}
		}
		if errors.Is(err, source.ErrNoSource) || errors.Is(err, cache.ErrDamaged) || r.out.failed() {
			return nil, retry.Permanent(err)
		}
		return entry, err
	})
}

// publish joins a document with its metadata and queues it, unless the topic
// already holds exactly that.
func (r *revision) publish(ctx context.Context, id string, document *pb.Document, text []byte) error {
	if err := message.CheckID(id); err != nil {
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
	payload, err := message.EncodeDocument(document, text)
	if err != nil {
		return pipeline.BadData(err)
	}
	digest := xxhash.Sum64(payload)
	if old := r.published[id]; old == nil || old.GetDigest() != digest || r.forced[id] {
		record := stream.Record{Topic: r.Pipeline.Topic(pipeline.Documents), Key: []byte(id)}
		if err := r.Pipeline.SetPayload(ctx, &record, payload); err != nil {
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

// conclude deletes the documents that are no more, and brings the manifest up
// to date. A forced id is written to both topics whatever they seem to hold.
func (r *revision) conclude(ctx context.Context, object *pb.ManifestEntry) error {
	ids := map[string]bool{r.object: true}
	for id := range r.published {
		ids[id] = true
	}
	for id := range r.before {
		ids[id] = true
	}
	for id := range r.forced {
		ids[id] = true
	}
	for id := range ids {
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
			tombstone := stream.Record{Topic: r.Pipeline.Topic(pipeline.Documents), Key: []byte(id)}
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

// sameEntry compares publications by identity: one that was not written again
// is the very same value.
func sameEntry(a, b *pb.ManifestEntry) bool {
	return (a == nil) == (b == nil) && a.GetDocument() == b.GetDocument() && a.GetFingerprint() == b.GetFingerprint() &&
		a.GetOutcome() == b.GetOutcome() && a.GetReason() == b.GetReason() && a.GetForeign() == b.GetForeign()
}

// leaveAlone keeps the object's documents, since their absence is not proven.
// Those that the request was about are marked, so that the next scan publishes
// them again: it may have been a repair.
func (r *revision) leaveAlone(ctx context.Context, cause error) error {
	for id, publication := range r.published {
		if r.before[id] == nil { // written by an attempt that was then cut short
			r.before[id] = &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED}
		}
		if r.forced[id] || r.before[id].GetDocument() != publication {
			publication.Digest, r.before[id].Document = 0, publication
			if id != r.object {
				r.out.entry(id, r.before[id])
			}
		}
	}
	object := cmp.Or(r.before[r.object], &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED})
	if object.Fingerprint = ""; len(r.before) > 0 {
		r.out.entry(r.object, object)
	}
	return r.Pipeline.DeadLetter(ctx, r.stage, r.record, cause)
}
