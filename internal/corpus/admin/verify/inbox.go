package verify

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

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
		_, err := withDecoded(ctx, p, rec, decodeCopy, func(found *pb.Copy) error {
			copies := p.foreign
			if found.GetKind() == pb.Kind_KIND_METADATA {
				copies = p.metadata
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

func decodeCopy(payload []byte) (*pb.Copy, error) {
	found := &pb.Copy{}
	if err := proto.Unmarshal(payload, found); err != nil {
		return nil, err
	}
	return found, record.CheckID(found.GetId())
}
