package manifest

import (
	"context"
	"iter"
	"maps"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// entries is a sorted copy of the manifest. Rows are apart, so that a scan never passes them.
type entries struct {
	objects, rows disk.SortedMap
	next          map[int]int64 // by partition
	// version moves with every record.
	version int64
}

func (e *entries) holding(id string) *disk.SortedMap {
	if record.IsRow(id) {
		return &e.rows
	}
	return &e.objects
}

// Decode returns the entry in a record's value. One that cannot be read counts as none, so its object is loaded again.
func Decode(value []byte) *pb.ManifestEntry {
	if value == nil {
		return nil
	}
	entry := &pb.ManifestEntry{}
	if record.UnmarshalInline(value, entry) != nil {
		return nil
	}
	return entry
}

// IsStray reports whether a record is outside its id's partition, and so says nothing about that id.
func IsStray(rec kafka.Record, partitions int) bool {
	return record.PartitionOf(string(rec.Key), partitions) != rec.Partition
}

// Update copies what is new in the manifest, for Entry and All. If it is cut short, the next goes on from there.
func (v *View) Update(ctx context.Context) error {
	return v.update(ctx, func(int) bool { return true })
}

// UpdateFor is Update for the partition of one id.
func (v *View) UpdateFor(ctx context.Context, id string) error {
	return v.update(ctx, func(partition int) bool { return partition == record.PartitionOf(id, v.settings.Partitions()) })
}

func (v *View) update(ctx context.Context, wanted func(partition int) bool) error {
	if v.Err() != nil { // the disk may have room by now
		v.entries.objects.Clear()
		v.entries.rows.Clear()
		clear(v.entries.next)
	}
	ends, err := v.ends(ctx)
	for partition, end := range ends {
		if err == nil && wanted(partition) {
			err = v.copyUpTo(ctx, partition, end)
		}
	}
	return err
}

func (v *View) ends(ctx context.Context) ([]int64, error) {
	topic := v.topology.Topic(topology.Manifest)
	ends, err := v.records.Kafka.Ends(ctx, kafka.Layout{topic: v.settings.Partitions()})
	return ends[topic], err
}

func (v *View) copyUpTo(ctx context.Context, partition int, end int64) error {
	e, partitions := &v.entries, v.settings.Partitions()
	return v.records.Kafka.Read(ctx, v.topology.Topic(topology.Manifest), partition, e.next[partition], end, func(batch kafka.Batch) error {
		for _, rec := range batch.Records {
			if id := string(rec.Key); !IsStray(rec, partitions) {
				e.holding(id).Put(id, rec.Value)
			}
		}
		e.next[partition] = batch.Next
		e.version++
		return v.Err()
	})
}

// Err returns the failure of the disk, if any, that has left Entry or a pass over the entries without all their answers.
func (v *View) Err() error {
	if err := v.entries.objects.Err(); err != nil {
		return err
	}
	return v.entries.rows.Err()
}

// Entry returns the entry of an object or a row as of the last Update, or nil.
func (v *View) Entry(id string) *pb.ManifestEntry { return Decode(v.entries.holding(id).Get(id)) }

// All yields every id with its entry as of the last Update, the objects before the rows.
func (v *View) All() iter.Seq2[string, *pb.ManifestEntry] {
	return decoded(v.entries.objects.Range(""), v.entries.rows.Range(""))
}

// Within is All for the object at a location, those below it, and their rows. It costs only what it yields.
func (v *View) Within(location string) iter.Seq2[string, *pb.ManifestEntry] {
	rows := &v.entries.rows
	return decoded(within(&v.entries.objects, location), rows.Range(location+record.RowSeparator), within(rows, location))
}

// ObjectsWithin yields the ids of Within's objects.
func (v *View) ObjectsWithin(location string) iter.Seq[string] {
	return IDsWithin(&v.entries.objects, location)
}

// IDsWithin yields those of a map's keys that are a location or lie below it.
func IDsWithin(ids *disk.SortedMap, location string) iter.Seq[string] {
	return func(yield func(string) bool) {
		within(ids, location)(func(id string, _ []byte) bool { return yield(id) })
	}
}

func within(ids *disk.SortedMap, location string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if value := ids.Get(location); value == nil || yield(location, value) {
			ids.Range(strings.TrimSuffix(location, "/") + "/")(yield)
		}
	}
}

func decoded(parts ...iter.Seq2[string, []byte]) iter.Seq2[string, *pb.ManifestEntry] {
	return func(yield func(string, *pb.ManifestEntry) bool) {
		for _, part := range parts {
			for id, value := range part {
				if entry := Decode(value); entry != nil && !yield(id, entry) {
					return
				}
			}
		}
	}
}

// DocumentsWithin updates the view, and counts the documents that were read at or below a location.
func (v *View) DocumentsWithin(ctx context.Context, location string) (int64, error) {
	if err := v.Update(ctx); err != nil {
		return 0, err
	}
	// A server asks twice a second about a source that is gone.
	if held := v.documents[location]; held.version == v.entries.version {
		return held.count, nil
	}
	maps.DeleteFunc(v.documents, func(_ string, held counted) bool { return held.version != v.entries.version })
	var count int64
	for _, entry := range v.Within(location) {
		if entry.GetDocument() != nil && !entry.GetForeign() {
			count++
		}
	}
	if err := v.Err(); err != nil {
		return 0, err
	}
	v.documents[location] = counted{count, v.entries.version}
	return count, nil
}

type counted struct{ count, version int64 }
