package loader

import (
	"cmp"
	"context"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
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
	disputed, err := o.disputed(ctx)
	if err != nil {
		return err
	}
	return o.reloadDisputed(ctx, disputed)
}

// repeatRequests asks again for the latest request of each id, which may still be
// waiting. An earlier one must not be replayed: its --allow-empty would delete the
// documents of a source that has since been loaded again and unplugged.
func (o *owner) repeatRequests(ctx context.Context) error {
	p, topic := o.Pipeline, o.Pipeline.Topic(topology.Sources)
	latest := map[string]*pb.Request{}
	err := p.Kafka.Read(ctx, topic, o.partition.Index, 0, o.partition.End(topic), kafka.EachRecord(func(rec kafka.Record) error {
		ids, request, err := o.readRequest(ctx, rec)
		for _, id := range ids {
			latest[id] = &pb.Request{
				Fingerprint: request.GetFingerprint(), AllowEmpty: request.GetAllowEmpty(), Force: request.GetForce() || latest[id].GetForce(),
			}
		}
		return err
	}))
	if err != nil {
		return err
	}
	return p.Requests.Send(ctx, latest)
}

// disputed returns the ids on which the manifest and the documents topic
// disagree, each with what that topic holds, or nil for no document.
func (o *owner) disputed(ctx context.Context) (map[string]*pb.Publication, error) {
	topic, held := o.Pipeline.Topic(topology.Documents), map[string]*pb.Publication{}
	err := o.Pipeline.Kafka.Read(ctx, topic, o.partition.Index, 0, o.partition.End(topic), kafka.EachRecord(func(rec kafka.Record) error {
		if rec.Value == nil {
			delete(held, string(rec.Key))
		} else {
			held[string(rec.Key)] = &pb.Publication{Offset: rec.Offset, Offloaded: !record.IsInline(rec.Value)}
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	objects := map[string]bool{} // each sorts before its rows
	err = o.manifest.Scan("", "", func(id string, value []byte) error {
		if !record.IsRow(id) {
			objects[id] = true
		}
		claimed, found := decodeEntry(value).GetDocument(), held[id]
		if (claimed == nil) == (found == nil) && claimed.GetOffset() == found.GetOffset() && objects[record.ObjectOf(id)] {
			delete(held, id)
		} else {
			held[id] = found
		}
		return nil
	})
	return held, err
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
