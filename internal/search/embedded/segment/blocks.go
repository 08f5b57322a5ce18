package segment

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/klauspost/compress/s2"
)

// A block is some entries' stored values, each after its size, compressed with S2. Short entries
// have much in common, but reading one takes decoding its block, which ends once it has blockBytes.
const blockBytes = 8 << 10

// blockWriter writes the table of blocks.
type blockWriter struct {
	*tableWriter

	starts  []uint64
	entries uint64
	open    []byte // the block in the making
}

func newBlockWriter(out *output) *blockWriter { return &blockWriter{tableWriter: out.table()} }

func (w *blockWriter) add(value []byte) {
	if len(value) > blockBytes { // so that its short neighbours are read without it
		w.flush()
	}
	if len(w.open) == 0 {
		w.starts = append(w.starts, w.entries)
	}
	w.open = append(binary.AppendUvarint(w.open, uint64(len(value))), value...)
	w.entries++
	if len(w.open) >= blockBytes {
		w.flush()
	}
}

func (w *blockWriter) flush() {
	if len(w.open) == 0 {
		return
	}
	buffer := slices.Grow(w.out.buffer, s2.MaxEncodedLen(len(w.open)))
	compressed := s2.Encode(buffer[len(buffer):cap(buffer)], w.open) //nolint:staticcheck // its successor is one more module, and this one is linked anyway
	w.out.buffer, w.open = buffer[:len(buffer)+len(compressed)], w.open[:0]
	w.end()
}

// copy takes over another segment's block as it is.
func (w *blockWriter) copy(block Block) {
	w.flush()
	w.starts, w.entries = append(w.starts, w.entries), w.entries+block.end-block.first
	w.out.bytes(block.compressed)
	w.end()
}

// close returns the segment's starts.
func (w *blockWriter) close() []uint64 {
	w.flush()
	w.tableWriter.close()
	return append(w.starts, w.entries)
}

// Block is the compressed stored values of some entries.
type Block struct {
	compressed []byte
	first, end uint64 // of the entries' numbers
}

func (s *Segment) block(i int) Block {
	return Block{compressed: s.blocks.at(i), first: s.starts.at(i), end: s.starts.at(i + 1)}
}

// Block returns the block that holds an entry.
func (s *Segment) Block(number uint64) Block {
	return s.block(sort.Search(s.blocks.len(), func(i int) bool { return s.starts.at(i+1) > number }))
}

// First returns the number of the block's first entry.
func (b Block) First() uint64 { return b.first }

// Size returns the bytes that Decode takes, or 0 if the block is damaged.
func (b Block) Size() int {
	size, _ := s2.DecodedLen(b.compressed)
	return size
}

// Decode returns the entries' values, in the buffer if they fit.
func (b Block) Decode(buffer []byte) (values [][]byte, err error) {
	decoded, err := s2.Decode(buffer, b.compressed)
	if err != nil {
		return nil, errDamaged
	}
	for rest := varints(decoded); len(rest) > 0; {
		size := rest.next()
		if size > uint64(len(rest)) {
			return nil, errDamaged
		}
		values, rest = append(values, rest[:size:size]), rest[size:]
	}
	if uint64(len(values)) != b.end-b.first {
		return nil, errDamaged
	}
	return values, nil
}
