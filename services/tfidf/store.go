package tfidf

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// store is one partition's state. The tally is derived from the vectors when
// they are first read, so the two cannot disagree after a crash.
type store struct {
	vectors   cache.Table // mirrors term-counts
	published cache.Table // mirrors scores
	tally     *frequency.Tally
	// applied is how far term-counts has been applied.
	applied    int64
	releasedAt time.Time
}

// storedVector is a document's terms, and the offset that tells its versions apart.
type storedVector struct {
	offset int64
	counts *pb.TermCounts
	// loadedAt is the record's HeaderLoadedAt, or 0. A sweep may be the first to score it.
	loadedAt int64
}

// count builds the tally from what is on disk, unless that is done.
func (s *store) count(ctx context.Context, table *frequency.Table, partition int) error {
	if s.tally != nil {
		return nil
	}
	applied, err := s.vectors.Position()
	if err != nil {
		return err
	}
	tally := table.NewTally(partition)
	err = s.vectors.Scan("", "", func(_ string, value []byte) error {
		stored, err := decodeVector(value)
		if err != nil {
			return err
		}
		tally.Add(stored.counts)
		return ctx.Err()
	})
	if err == nil {
		s.tally, s.applied = tally, applied
	}
	return err
}

// put replaces a document's vector, or removes it if counts is nil, and reports
// whether the document is new. The payload is counts as it was marshalled.
func (s *store) put(rec kafka.Record, counts *pb.TermCounts, payload []byte) (added bool, err error) {
	id, offset := string(rec.Key), rec.Offset
	old, err := s.vector(id)
	if err != nil {
		return false, err
	}
	change := cache.Change{ID: id}
	if counts != nil {
		change.Value = binary.AppendVarint(make([]byte, 0, 2*binary.MaxVarintLen64+len(payload)), offset)
		change.Value = append(binary.AppendVarint(change.Value, record.LoadedAt(rec)), payload...)
	}
	if err := s.vectors.Apply(offset+1, change); err != nil {
		return false, err
	}
	s.applied = offset + 1
	if old.counts != nil {
		s.tally.Remove(old.counts)
	}
	if counts != nil {
		s.tally.Add(counts)
	}
	return old.counts == nil && counts != nil, nil
}

// vector returns a document's vector, with nil counts if it has none.
func (s *store) vector(id string) (storedVector, error) {
	value, err := s.vectors.Get(id)
	if value == nil || err != nil {
		return storedVector{}, err
	}
	return decodeVector(value)
}

func decodeVector(value []byte) (storedVector, error) {
	offset, size := binary.Varint(value)
	value = value[max(size, 0):]
	loadedAt, size := binary.Varint(value)
	counts, err := vector.DecodeTermCounts(value[max(size, 0):])
	if err != nil {
		return storedVector{}, fmt.Errorf("%w: %w", cache.ErrDamaged, err)
	}
	return storedVector{offset, counts, loadedAt}, nil
}
