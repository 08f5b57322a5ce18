package loader

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// mirror is the cache's copy of one partition of the manifest, with the tally of what it
// holds. Each value is its record's offset, followed by that record's value.
type mirror struct {
	cache.Table

	partitions int
	tally      manifest.Tally
}

func openMirror(table cache.Table, partitions int) (*mirror, error) {
	summary, err := table.Summary()
	tally, found := manifest.ParseTally(string(summary))
	if err == nil && summary != nil && !found {
		err = fmt.Errorf("%w: the manifest's tally cannot be read", cache.ErrDamaged)
	}
	return &mirror{table, partitions, tally}, err
}

func splitMirrored(value []byte) (offset int64, recorded []byte) {
	offset, size := binary.Varint(value)
	return offset, value[max(size, 0):]
}

// decodeEntry reads a mirror's value. It takes an entry that it cannot read for one that matches nothing.
func decodeEntry(value []byte) *pb.ManifestEntry {
	_, recorded := splitMirrored(value)
	entry := manifest.Decode(recorded)
	if entry == nil && value != nil {
		return &pb.ManifestEntry{Document: &pb.Publication{}}
	}
	return entry
}

// revision is what a batch does to an object that has rows or a failure, whose counts depend on each other.
type revision struct {
	entry    *pb.ManifestEntry
	replaced bool  // by entry
	rows     int64 // more documents
}

// apply takes in records that lead up to a position.
func (m *mirror) apply(position int64, records []kafka.Record) error {
	records = slices.DeleteFunc(slices.Clone(kafka.Latest(records)), func(rec kafka.Record) bool { return manifest.IsStray(rec, m.partitions) })
	slices.SortFunc(records, func(a, b kafka.Record) int { return bytes.Compare(a.Key, b.Key) })
	changes, revisions := make([]cache.Change, len(records)), map[string]revision{}
	err := m.WithCursor(func(held cache.Cursor) error {
		for i, rec := range records {
			changes[i].ID = string(rec.Key)
			if rec.Value != nil {
				changes[i].Value = append(binary.AppendVarint(make([]byte, 0, binary.MaxVarintLen64+len(rec.Value)), rec.Offset), rec.Value...)
			}
			old, err := held.Get(changes[i].ID)
			if err != nil {
				return err
			}
			m.count(changes[i].ID, old, rec, revisions)
		}
		return nil
	})
	for object, revised := range revisions {
		if err == nil {
			err = m.countFailure(object, revised)
		}
	}
	if err != nil {
		return err
	}
	return m.ApplyWithSummary(position, m.tally.Encode(), changes...)
}

// count replaces an id's old value in the tally.
func (m *mirror) count(id string, old []byte, rec kafka.Record, revisions map[string]revision) {
	offset, recorded := splitMirrored(old)
	before, after := manifest.Decode(recorded), manifest.Decode(rec.Value)
	m.tally.Remove(id, before, offset)
	m.tally.Add(id, after, rec.Offset)
	if object := record.ObjectOf(id); object != id {
		revised := revisions[object]
		revised.rows += documentsIn(after) - documentsIn(before)
		revisions[object] = revised
	} else if manifest.HasFailed(before) || manifest.HasFailed(after) {
		revisions[id] = revision{entry: after, replaced: true} // it sorts before its rows
	}
}

// countFailure recounts the documents of an object that had failed or has now, before the batch is applied.
func (m *mirror) countFailure(object string, revised revision) error {
	value, err := m.Get(object)
	before := decodeEntry(value)
	if !revised.replaced {
		revised.entry = before
	}
	if err != nil || !manifest.HasFailed(before) && !manifest.HasFailed(revised.entry) {
		return err
	}
	// Unless it is postponed, all that matters is whether it has any, so an append to a file with a bad row walks none.
	countsAll := before.GetPostponed() != nil || revised.entry.GetPostponed() != nil
	var rows int64
	err = m.Scan(object+record.RowSeparator, "", func(_ string, value []byte) error {
		_, recorded := splitMirrored(value)
		rows += documentsIn(manifest.Decode(recorded))
		if !countsAll && rows > max(-revised.rows, 0) {
			return cache.ErrStop
		}
		return nil
	})
	m.tally.CountFailed(before, rows, -1)
	m.tally.CountFailed(revised.entry, rows+revised.rows, 1)
	return err
}

func documentsIn(entry *pb.ManifestEntry) int64 {
	if entry.GetDocument() == nil {
		return 0
	}
	return 1
}
