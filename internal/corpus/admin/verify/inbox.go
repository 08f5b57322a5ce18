package verify

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// inbox holds the newest copy of each id's metadata and foreign document.
type inbox struct{ metadata, documents map[string]newest }

// newest describes a copy. A foreign document's text stays in the topic.
type newest struct {
	origin    *pb.Origin
	metadata  string
	live      bool // a version, even one that failed, and no deletion
	partition int
	offset    int64
}

func (p *pass) readInbox(ctx context.Context) error {
	p.inbox = &inbox{metadata: map[string]newest{}, documents: map[string]newest{}}
	return p.Corpus.Pipeline.Records.ReadAll(ctx, p.Corpus.Pipeline.Topic(topology.Inbox), func(rec kafka.Record) error {
		_, err := p.withCopy(ctx, rec, func(found *pb.Copy) error {
			copies := p.inbox.documents
			if found.GetKind() == pb.Kind_KIND_METADATA {
				copies = p.inbox.metadata
			}
			live := found.GetDocument() != nil || found.GetFailure() != ""
			if held, known := copies[found.GetId()]; !known || record.CompareOrigins(found.GetOrigin(), held.origin) >= 0 {
				copies[found.GetId()] = newest{found.GetOrigin(), found.GetMetadataJson(), live, rec.Partition, rec.Offset}
			}
			return nil
		})
		return err
	})
}

// withCopy passes over a record that the loader cannot read either, and reports
// whether it was used.
func (p *pass) withCopy(ctx context.Context, rec kafka.Record, use func(*pb.Copy) error) (bool, error) {
	if rec.Value == nil {
		return false, nil
	}
	err := p.Corpus.Pipeline.Payloads.With(ctx, rec, func(payload []byte) error {
		found := &pb.Copy{}
		if err := proto.Unmarshal(payload, found); err != nil {
			return record.BadData(err)
		}
		if err := record.CheckID(found.GetId()); err != nil {
			return record.BadData(err)
		}
		return use(found)
	})
	if payload.Unreadable(err) {
		return false, nil
	}
	return err == nil, err
}
