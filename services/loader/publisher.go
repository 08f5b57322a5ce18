package loader

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// publisher collects what one batch's readers produce. Documents go out as
// they fill a Kafka batch; the manifest follows at the end, so that it never
// claims a document that was not written.
type publisher struct {
	*owner

	mu           sync.Mutex
	documents    []kafka.Record
	publications []*pb.Publication // of documents, to be given their offsets
	bytes        int
	err          error
	entries      map[string]*pb.ManifestEntry // with nil for a deletion
}

// document queues a record for the documents topic.
func (p *publisher) document(ctx context.Context, record kafka.Record, publication *pb.Publication) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytes+record.Size() > kafka.MaxRecordBytes {
		p.flush(ctx)
	}
	p.documents, p.publications = append(p.documents, record), append(p.publications, publication)
	p.bytes += record.Size()
	return p.err
}

func (p *publisher) addEntries(entries map[string]*pb.ManifestEntry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.Copy(p.entries, entries)
}

func (p *publisher) flush(ctx context.Context) {
	if p.err == nil {
		p.err = p.partition.Write(ctx, p.documents)
	}
	for i, publication := range p.publications {
		if publication != nil {
			publication.Offset = p.documents[i].Offset
		}
	}
	p.documents, p.publications, p.bytes = nil, nil, 0
}

// finish writes the rest, once the readers are done.
func (p *publisher) finish(ctx context.Context) error {
	p.flush(ctx)
	if p.err != nil || len(p.entries) == 0 {
		return p.err
	}
	// An object's entry says that its rows are loaded, so a lost tail must take it
	// before theirs. Their ids are longer than its own, and in no later batch.
	ids := slices.SortedFunc(maps.Keys(p.entries), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	topic, now := p.Pipeline.Topic(topology.Manifest), timestamppb.Now()
	var batches [manifest.Batches][]kafka.Record
	for _, id := range ids {
		value, err := encodeEntry(p.entries[id], now)
		if err != nil {
			return err
		}
		batch := manifest.Batch(p.entries[id])
		batches[batch] = append(batches[batch], kafka.Record{Topic: topic, Key: []byte(id), Value: value})
	}
	for _, batch := range batches {
		if err := p.partition.Write(ctx, batch); err != nil {
			return err
		}
	}
	return p.manifest.apply(p.partition.Position(topic), slices.Concat(batches[:]...))
}

func encodeEntry(entry *pb.ManifestEntry, now *timestamppb.Timestamp) ([]byte, error) {
	if entry == nil {
		return nil, nil
	}
	if entry.GetUpdatedAt() == nil { // one that was only amended keeps its time
		entry.UpdatedAt = now
	}
	return record.MarshalInline(entry)
}
