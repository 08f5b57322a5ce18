// Package request asks the loader to look at an object or to publish a document again.
package request

import (
	"context"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Queue is the sources topic.
type Queue struct{ Settings *settings.Store }

// New returns the record that asks the owner of an id to look at it.
func (q *Queue) New(id string, request *pb.Request) (kafka.Record, error) {
	value, err := record.MarshalInline(request)
	return kafka.Record{
		Topic: q.Settings.Topology.Topic(topology.Sources), Partition: record.PartitionOf(id, q.Settings.Partitions()), Key: []byte(id), Value: value,
	}, err
}

// Send asks the owner of each id to look at it.
func (q *Queue) Send(ctx context.Context, requests map[string]*pb.Request) error {
	records := make([]kafka.Record, 0, len(requests))
	for _, id := range slices.Sorted(maps.Keys(requests)) {
		rec, err := q.New(id, requests[id])
		if err != nil {
			return err
		}
		records = append(records, rec)
	}
	return q.Settings.Kafka.Produce(ctx, records)
}

// Reload has the loader publish these documents again from the truth, or their
// deletion if they do not exist. Each then travels the whole chain.
func (q *Queue) Reload(ctx context.Context, ids []string) error {
	requests := map[string]*pb.Request{}
	for _, id := range ids {
		requests[id] = &pb.Request{Force: true}
	}
	return q.Send(ctx, requests)
}

// RedoByReload is the Redo of a stage that does not hold the truth itself.
// A record that no reload would replace, because its key is no id or belongs
// in another partition, is deleted on the spot.
func (q *Queue) RedoByReload(ctx context.Context, partition *kafka.Partition, suspects []kafka.Record) error {
	var ids []string
	var strays []kafka.Record
	for _, suspect := range kafka.Latest(suspects) {
		id := string(suspect.Key)
		if record.CheckID(id) == nil && record.PartitionOf(id, q.Settings.Partitions()) == partition.Index {
			ids = append(ids, id)
		} else if suspect.Value != nil && suspect.Key != nil {
			strays = append(strays, kafka.Record{Topic: suspect.Topic, Key: suspect.Key})
		}
	}
	if err := partition.Write(ctx, strays); err != nil {
		return err
	}
	return q.Reload(ctx, ids)
}
