package loader

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// errUnproven means that a document cannot be rebuilt from what was published.
var errUnproven = errors.New("the published document does not match the manifest")

// described is a published document whose metadata may have changed.
type described struct {
	id    string
	entry *pb.ManifestEntry
}

// applyMetadata does the jobs that are only about metadata, from the documents topic.
// Going back to the source would parse a whole collection for every batch of
// its rows' metadata, and would need the source to be in reach. A job that
// cannot be done this way stays in todo.
func (o *owner) applyMetadata(ctx context.Context, out *publisher, todo jobs) error {
	documents, err := o.describedOnly(todo)
	if err != nil {
		return err
	}
	// In offset order, one fetch serves many documents.
	slices.SortFunc(documents, func(a, b described) int {
		return cmp.Compare(a.entry.GetDocument().GetOffset(), b.entry.GetDocument().GetOffset())
	})
	topic, unproven := o.Pipeline.Topic(topology.Documents), map[string]bool{}
	var fetched kafka.Batch
	for _, document := range documents {
		offset := document.entry.GetDocument().GetOffset()
		if offset >= fetched.Next {
			if fetched, err = o.Pipeline.Kafka.Fetch(ctx, topic, o.partition.Index, offset); err != nil {
				return err
			}
		}
		rec, found := fetched.At(offset)
		err = errUnproven
		if found && rec.Value != nil {
			err = o.Pipeline.Payloads.With(ctx, rec, func(payload []byte) error { return o.republish(ctx, out, document, payload) })
		}
		if errors.Is(err, errUnproven) || payload.Unreadable(err) {
			unproven[document.id] = true
		} else if err != nil {
			return err
		}
	}
	for object, j := range todo {
		if !j.onlyMetadata() {
			continue
		}
		if !slices.ContainsFunc(j.described, func(id string) bool { return unproven[id] }) {
			delete(todo, object)
		} else if len(j.described) > 1 {
			// Some rows may have been written by now, which the manifest does not show yet.
			for _, id := range j.described {
				todo.add(id, &pb.Request{Force: true}, j.record)
			}
		}
	}
	return nil
}

func (j *job) onlyMetadata() bool { return len(j.described) > 0 && !j.foreign }

func (o *owner) describedOnly(todo jobs) ([]described, error) {
	var documents []described
	for _, j := range todo {
		if !j.onlyMetadata() {
			continue
		}
		slices.Sort(j.described)
		j.described = slices.Compact(j.described)
		for _, id := range j.described {
			entry, err := o.entry(id)
			if err != nil {
				return nil, err
			}
			documents = append(documents, described{id, entry})
		}
	}
	return documents, nil
}

// republish writes a published document again with its current metadata.
func (o *owner) republish(ctx context.Context, out *publisher, old described, payload []byte) error {
	metadata, err := o.held(pb.Kind_KIND_METADATA, old.id)
	if err != nil {
		return err
	}
	document, text, err := record.DecodeDocument(payload)
	published := document.GetDescription().GetMetadataJson()
	// Of a foreign document's metadata, the release did not keep apart what was its own.
	mayHideOwn := old.entry.GetForeign() && document.GetOwnMetadataJson() == "" && document.GetDescription().GetType() == ""
	if err != nil || mayHideOwn || document.GetDescription() == nil || xxhash.Sum64(payload) != old.entry.GetDocument().GetDigest() {
		return errUnproven
	}
	JoinMetadata(document, metadata.copy.GetMetadataJson())
	if document.GetDescription().GetMetadataJson() == published {
		return nil
	}
	if payload, err = record.EncodeDocument(document, text); err != nil {
		return record.BadData(err)
	}
	rec := kafka.Record{Topic: o.Pipeline.Topic(topology.Documents), Key: []byte(old.id)}
	if err := o.Pipeline.Payloads.Set(ctx, &rec, payload); err != nil {
		return err
	}
	old.entry.Document = &pb.Publication{Digest: xxhash.Sum64(payload), Offloaded: !record.IsInline(rec.Value), Size: int64(len(payload))}
	out.addEntries(map[string]*pb.ManifestEntry{old.id: old.entry})
	return out.document(ctx, rec, old.entry.GetDocument())
}
