package loader

import (
	"bytes"
	"cmp"
	"context"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// reconcile takes over a partition whose offsets have expired, or were dropped
// because the data folder lost writes.
//
// Without checkpoints, any record of documents or manifest may be a late write,
// and either topic may lack its tail. Reloading everything would settle that, but
// needs every source in reach. Instead the two topics vouch for each other: an
// entry names the offset of its document, so only ids on which they disagree are
// reloaded. Those keep what documents holds until their source says otherwise.
func (o *owner) reconcile(ctx context.Context) error {
	p := o.Pipeline
	p.Log.Info("the loader has no offsets; comparing the manifest with the documents", zap.Int("partition", o.partition.Index))
	for _, role := range []topology.Role{topology.Sources, topology.Documents, topology.Manifest} {
		o.partition.SkipToEnd(p.Topic(role))
	}
	if err := o.restore(ctx); err != nil {
		return err
	}
	// The inbox is still processed from its start, but a reload must not come
	// first and find a foreign document or its metadata missing.
	inbox := p.Topic(topology.Inbox)
	err := p.Kafka.Read(ctx, inbox, o.partition.Index, 0, o.partition.End(inbox), func(batch kafka.Batch) error {
		return o.receive(ctx, batch.Records, jobs{})
	})
	if err != nil {
		return err
	}
	if err := o.repeatRequests(ctx); err != nil {
		return err
	}
	var disputed disk.SortedMap
	defer disputed.Clear()
	if err := o.findDisputed(ctx, &disputed); err != nil {
		return err
	}
	return inBatches(&disputed, func(_ string, value []byte) *pb.Publication { return decodePublication(value) },
		func(batch map[string]*pb.Publication) error { return o.reloadDisputed(ctx, batch) })
}

// inBatches passes all that a map holds, decoded, a few ids at a time.
func inBatches[T any](all *disk.SortedMap, decode func(id string, value []byte) T, use func(map[string]T) error) error {
	batch := map[string]T{}
	for id, value := range all.Range("") {
		batch[id] = decode(id, value)
		if len(batch) < requestsPerWrite {
			continue
		}
		if err := use(batch); err != nil {
			return err
		}
		clear(batch)
	}
	if err := all.Err(); err != nil {
		return err
	}
	return use(batch)
}

// repeatRequests asks again for the latest request of each id, which may still be
// waiting. An earlier one must not be replayed: its --allow-empty would delete the
// documents of a source that has since been loaded again and unplugged.
func (o *owner) repeatRequests(ctx context.Context) error {
	p, topic := o.Pipeline, o.Pipeline.Topic(topology.Sources)
	var latest, forced disk.SortedMap
	defer latest.Clear()
	defer forced.Clear()
	err := p.Kafka.Read(ctx, topic, o.partition.Index, 0, o.partition.End(topic), kafka.EachRecord(func(rec kafka.Record) error {
		ids, request, readErr := o.readRequest(ctx, rec)
		value, err := record.MarshalInline(&pb.Request{Fingerprint: request.GetFingerprint(), AllowEmpty: request.GetAllowEmpty()})
		for _, id := range ids {
			latest.Put(id, value)
			if request.GetForce() {
				forced.Add(id)
			}
		}
		return cmp.Or(readErr, err)
	}))
	if err != nil {
		return err
	}
	return inBatches(&latest, func(id string, value []byte) *pb.Request {
		request := &pb.Request{}
		_ = record.UnmarshalInline(value, request) // it was encoded above
		request.Force = forced.Has(id)
		return request
	}, func(batch map[string]*pb.Request) error {
		if err := forced.Err(); err != nil {
			return err
		}
		return p.Requests.Send(ctx, batch)
	})
}

// findDisputed finds the ids on which the manifest and the documents topic
// disagree, each with what that topic holds, which is empty for no document.
func (o *owner) findDisputed(ctx context.Context, disputed *disk.SortedMap) error {
	var held disk.SortedMap
	defer held.Clear()
	if err := o.readPublications(ctx, &held); err != nil {
		return err
	}
	err := o.manifest.WithCursor(func(objects cache.Cursor) error {
		return o.manifest.Scan("", "", func(id string, value []byte) error {
			object, err := objects.Get(record.ObjectOf(id))
			publication := held.Get(id)
			claimed, found := decodeEntry(value).GetDocument(), decodePublication(publication)
			if (claimed == nil) != (found == nil) || claimed.GetOffset() != found.GetOffset() || object == nil {
				disputed.Put(id, append([]byte{}, publication...))
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return o.manifest.WithCursor(func(entries cache.Cursor) error {
		for id, publication := range held.Range("") {
			if entry, err := entries.Get(id); err != nil {
				return err
			} else if entry == nil {
				disputed.Put(id, bytes.Clone(publication))
			}
		}
		return held.Err()
	})
}

// readPublications notes where the documents topic holds each live document.
func (o *owner) readPublications(ctx context.Context, held *disk.SortedMap) error {
	topic := o.Pipeline.Topic(topology.Documents)
	return o.Pipeline.Kafka.Read(ctx, topic, o.partition.Index, 0, o.partition.End(topic), kafka.EachRecord(func(rec kafka.Record) (err error) {
		var publication []byte
		if rec.Value != nil {
			publication, err = record.MarshalInline(&pb.Publication{Offset: rec.Offset, Offloaded: !record.IsInline(rec.Value)})
		}
		held.Put(string(rec.Key), publication)
		return err
	}))
}

func decodePublication(value []byte) *pb.Publication {
	publication := &pb.Publication{}
	if record.UnmarshalInline(value, publication) != nil {
		return nil
	}
	return publication
}

// reloadDisputed asks for a reload of each id, and meanwhile has the manifest
// say what is really published. Its objects lose their fingerprints, so that if
// a source is out of reach now, its next scan reads them.
func (o *owner) reloadDisputed(ctx context.Context, disputed map[string]*pb.Publication) error {
	var suspects []kafka.Record
	entries := map[string]*pb.ManifestEntry{}
	for id, publication := range disputed {
		suspects = append(suspects, kafka.Record{Topic: o.Pipeline.Topic(topology.Documents), Key: []byte(id), Value: []byte{}})
		object := record.ObjectOf(id)
		known, err := o.entry(object)
		if err != nil {
			return err
		}
		ours := record.CheckID(id) == nil && record.PartitionOf(id, o.Pipeline.Settings.Partitions()) == o.partition.Index
		if !ours || known == nil && o.Catalog.RootOf(object) == nil {
			continue // a stray or a foreign document, which no source can bring back
		}
		if entries[object] == nil {
			entries[object] = cmp.Or(known, &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED})
			entries[object].Fingerprint = ""
		}
		switch {
		case id == object:
			entries[id].Document = publication
		case publication == nil:
			entries[id] = nil
		default:
			entries[id] = &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED, Document: publication}
		}
	}
	if err := o.Pipeline.Requests.RedoByReload(ctx, o.partition, suspects); err != nil {
		return err
	}
	out := &publisher{owner: o, entries: entries}
	return out.finish(ctx)
}
