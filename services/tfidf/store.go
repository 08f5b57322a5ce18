package tfidf

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/platform/cache"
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
}

func newStore(c *cache.Cache, partition int) *store {
	return &store{vectors: c.Table(partition, 'v'), published: c.Table(partition, 's')}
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
func (s *store) put(id string, offset int64, counts *pb.TermCounts, payload []byte) (added bool, err error) {
	old, err := s.vector(id)
	if err != nil {
		return false, err
	}
	change := cache.Change{ID: id}
	if counts != nil {
		change.Value = append(binary.AppendVarint(make([]byte, 0, binary.MaxVarintLen64+len(payload)), offset), payload...)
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
	counts, err := vector.DecodeTermCounts(value[max(size, 0):])
	if err != nil {
		return storedVector{}, fmt.Errorf("%w: %w", cache.ErrDamaged, err)
	}
	return storedVector{offset, counts}, nil
}

// lastScores returns what was last published for a document, or nil.
func lastScores(published cache.Cursor, id string) (*pb.Scores, error) {
	value, err := published.Get(id)
	if value == nil || err != nil {
		return nil, err
	}
	scores := &pb.Scores{}
	if proto.Unmarshal(value, scores) != nil {
		scores = unreadableScores()
	}
	return scores, nil
}

// unreadableScores stands for a published record of unknown content. It matches
// no vector, so it gets replaced.
func unreadableScores() *pb.Scores { return &pb.Scores{VectorOffset: -1} }
