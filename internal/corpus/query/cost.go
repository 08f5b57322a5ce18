package query

import (
	"bytes"
	"context"
	"hash/maphash"
	"math"
	"unsafe"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
)

// An analyzer keeps its cache and the room that its longest text took, so only
// a few are kept, and none that has read a long text.
const (
	idleAnalyzers = 2
	longText      = 1 << 20
)

// scoringCost is the memory that scoring takes for each byte of a text or a term
// vector, if every word in it is another.
const scoringCost = 48

// Reserve waits until work that may take so many bytes can begin.
type Reserve func(ctx context.Context, cost int64) error

// Unlimited is the Reserve of a caller that has the memory to itself.
func Unlimited(context.Context, int64) error { return nil }

// textCost returns the most memory that scoring a text takes. A repeated word
// takes none, and leaving those out lets long ordinary texts be scored side by
// side. Phrases can be new however few the words are.
func (e *epoch) textCost(text []byte) int64 {
	if e.Analysis.GetPhrases() {
		return scoringCost * int64(len(text))
	}
	// At four bits a byte, a new word is rarely taken for an old one.
	seed, seen, fresh := maphash.MakeSeed(), make([]byte, len(text)/2+1), 0
	for word := range bytes.FieldsSeq(text) {
		hash := maphash.Bytes(seed, word)
		if place, bit := &seen[hash/8%uint64(len(seen))], byte(1)<<(hash%8); *place&bit == 0 {
			*place |= bit
			fresh += len(word) + 1
		}
	}
	return int64(len(text) + scoringCost*fresh)
}

// vectorCost is textCost for a record of term-counts. Of one that cannot be
// measured it assumes the worst, and leaves the error to whoever reads it.
func (e *epoch) vectorCost(ctx context.Context, record kafka.Record) int64 {
	envelope, err := largemsg.InspectValue(record.Value)
	size := int64(len(record.Value))
	if err == nil && envelope.Backed() {
		if size, err = e.pipeline.Payloads.Codec.Size(ctx, envelope); err != nil {
			return math.MaxInt64
		}
	}
	return scoringCost * size
}

// Size estimates the memory that the answer holds.
func (e *Explanation) Size() (size int64) {
	for _, list := range [][]ExplainedKeyword{e.Keywords, e.Phrases} {
		for _, keyword := range list {
			size += int64(int(unsafe.Sizeof(keyword)) + len(keyword.Term) + len(keyword.Word))
		}
	}
	return size
}
