package loader

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// refresh is the work of bringing one object's documents up to date. It publishes
// the documents as it reads them, and leaves every decision to plan.
type refresh struct {
	*owner
	job // a copy, so that the entries of its rows are freed once it is done

	out  *publisher
	seen seen
	// headers go on each document that is published.
	headers []kafka.Header
	// setPayload waits for the offload store, unless a scan can come back to the object.
	setPayload func(context.Context, *kafka.Record, []byte) error
}

// refresh publishes the difference between an object as it is and the manifest.
func (o *owner) refresh(ctx context.Context, out *publisher, j *job) error {
	r := &refresh{owner: o, job: *j, out: out, setPayload: o.Pipeline.Payloads.Set}
	r.entries, r.seen = map[string]*pb.ManifestEntry{}, seen{published: map[string]*pb.Publication{}, live: map[string]bool{}}
	if j.entry != nil {
		r.entries[j.object] = j.entry
	}
	// An append leaves the earlier rows as they are, so the plan need not know of them.
	err := r.readAppended(ctx)
	if err == nil && r.seen.entry == nil {
		err = r.readWhole(ctx)
	}
	if err != nil {
		return err
	}
	return r.writeDiff(ctx, plan(&r.job, r.seen))
}

// loadRows adds the entries of the object's rows, and notes what is published.
func (r *refresh) loadRows() error {
	if r.job.entry == nil && len(r.forced) == 0 {
		// A new object needs no search for rows. A late write can leave rows without
		// their object, but the ledger finds it, and that forces a reload.
		return nil
	}
	err := r.manifest.Scan(r.object+record.RowSeparator, "", func(id string, value []byte) error {
		r.entries[id] = decodeEntry(value)
		return nil
	})
	published := r.publications()
	maps.Copy(published, r.seen.published) // by an append that broke off
	r.seen.published = published
	return err
}

// readWhole publishes the object's documents, and notes what it has seen. Another
// producer's document goes before a source's.
func (r *refresh) readWhole(ctx context.Context) (err error) {
	if err := r.loadRows(); err != nil {
		return err
	}
	r.seen.entry, err = r.loadForeign(ctx)
	if r.seen.entry != nil || err != nil {
		return err
	}
	root := r.Catalog.RootOf(r.object)
	if root == nil {
		r.seen.missing = errOutside
		return nil
	}
	var lastSize int64
	if len(r.seen.published) > 0 {
		lastSize = r.job.entry.GetSize()
	}
	r.seen.entry, err = root.Read(ctx, r.Pipeline, r.object, lastSize, r.sourceSink(ctx))
	if isAbsent(err) || errors.Is(err, source.ErrNoSource) {
		r.seen.missing, r.seen.source = err, root.String()
		return nil
	}
	return err
}

// sourceSink publishes what is read from a source.
func (r *refresh) sourceSink(ctx context.Context) Sink {
	r.setPayload = r.Pipeline.Payloads.Offer
	return Sink{
		Begin: func() { clear(r.seen.live) },
		Emit:  func(id string, document *pb.Document, text []byte) error { return r.publish(ctx, id, document, text) },
	}
}

// publish joins a document with its metadata and queues it, unless the topic
// already holds exactly that.
func (r *refresh) publish(ctx context.Context, id string, document *pb.Document, text []byte) error {
	if err := record.CheckID(id); err != nil {
		return record.BadData(err)
	}
	metadata, err := r.held(pb.Kind_KIND_METADATA, id)
	if err != nil {
		return err
	}
	JoinMetadata(document, metadata.copy.GetMetadataJson())
	payload, err := record.EncodeDocument(document, text)
	if err != nil {
		return record.BadData(err)
	}
	digest := xxhash.Sum64(payload)
	if old := r.seen.published[id]; old == nil || old.GetDigest() != digest || r.isForced(id) {
		rec := kafka.Record{Topic: r.Pipeline.Topic(topology.Documents), Key: []byte(id), Headers: slices.Clone(r.headers)}
		if err := r.setPayload(ctx, &rec, payload); err != nil {
			return err
		}
		r.seen.published[id] = &pb.Publication{Digest: digest, Offloaded: !record.IsInline(rec.Value), Size: int64(len(payload))}
		if err := r.out.document(ctx, rec, r.seen.published[id]); err != nil {
			return err
		}
	}
	r.seen.live[id] = true
	return nil
}

// writeDiff carries out a plan.
func (r *refresh) writeDiff(ctx context.Context, d diff) error {
	if d.failure != "" {
		failed := r.record
		if !d.unrecorded {
			failed.SetHeader(deadletter.HeaderInManifest, []byte("true"))
		}
		if err := r.Pipeline.DeadLetters.Send(ctx, r.stage, failed, errors.New(d.failure)); err != nil {
			return err
		}
	}
	for _, id := range d.deletions {
		tombstone := kafka.Record{Topic: r.Pipeline.Topic(topology.Documents), Key: []byte(id)}
		if err := r.out.document(ctx, tombstone, nil); err != nil {
			return err
		}
	}
	r.out.addEntries(d.entries)
	return nil
}
