package metadata

import (
	"context"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Publish writes entries to the metadata topic, placed as the Java client would place them.
func Publish(ctx context.Context, p *pipeline.Pipeline, entries []Entry) error {
	name := p.Topic(topology.Metadata)
	topic, err := p.Kafka.Require(ctx, name, "does not exist; create it again, compacted")
	if err != nil {
		return err
	}
	records := make([]kafka.Record, len(entries))
	for i, entry := range entries {
		key := []byte(entry.ID)
		records[i] = kafka.Record{Topic: name, Partition: kafka.PartitionFor(key, topic.Partitions), Key: key, Value: entry.Metadata}
	}
	if err := p.Kafka.Produce(ctx, records); err != nil {
		return err
	}
	return p.Settings.Sync()
}

// Rescue writes back what the metadata topic has lost and the inbox still has
// copies of. It also moves each partition past those copies' offsets, since they
// would otherwise outrank the next import.
func Rescue(ctx context.Context, p *pipeline.Pipeline) error {
	name := p.Topic(topology.Metadata)
	cluster, err := p.Kafka.Describe(ctx, name)
	if err != nil {
		return err
	}
	topic := cluster.Topics[name]
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{name: topic.Partitions})
	if err != nil {
		return err
	}
	byLog := map[string]map[int64]*pb.Copy{}
	for partition := range topic.Partitions {
		byLog[record.OriginLog(name, topic.ID, partition)] = map[int64]*pb.Copy{}
	}
	err = p.Records.ReadAll(ctx, p.Topic(topology.Inbox), func(rec kafka.Record) error {
		copied := &pb.Copy{}
		if record.UnmarshalInline(rec.Value, copied) == nil && byLog[copied.GetOrigin().GetLog()] != nil {
			byLog[copied.GetOrigin().GetLog()][copied.GetOrigin().GetOffset()] = copied
		}
		return nil
	})
	if err != nil {
		return err
	}
	var records []kafka.Record
	for partition, end := range ends[name] {
		copies := byLog[record.OriginLog(name, topic.ID, partition)]
		for _, offset := range slices.Sorted(maps.Keys(copies)) {
			record := kafka.Record{Topic: name, Partition: partition, Key: []byte(copies[offset].GetId())}
			if fields := copies[offset].GetMetadataJson(); fields != "" {
				record.Value = []byte(fields)
			}
			for ; end <= offset; end++ { // repeats fill the places of superseded records
				records = append(records, record)
			}
		}
	}
	if err := p.Kafka.Produce(ctx, records); err != nil {
		return err
	}
	return p.Settings.Sync()
}
