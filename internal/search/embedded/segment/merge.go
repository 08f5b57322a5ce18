package segment

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// dropped is scorch's new number for an entry that a merge leaves out.
const dropped = math.MaxUint64

// source is a segment in a merge.
type source struct {
	*Segment

	numbers []uint64 // its entries' new ones
}

// renumber numbers the segments' entries in turn, less those to drop.
func renumber(segments []*Segment, drops []*roaring.Bitmap) []source {
	sources := make([]source, len(segments))
	var next uint64
	for i, s := range segments {
		sources[i] = source{Segment: s, numbers: make([]uint64, s.Count())}
		for old := range sources[i].numbers {
			if drops[i] != nil && drops[i].ContainsInt(old) {
				sources[i].numbers[old] = dropped
			} else {
				sources[i].numbers[old], next = next, next+1
			}
		}
	}
	return sources
}

func merge(out *output, sources []source) error {
	stored := newBlockWriter(out)
	var names []string
	for _, s := range sources {
		if err := s.copyStored(stored); err != nil {
			return err
		}
		names = append(names, s.Fields()...)
	}
	slices.Sort(names)
	write(stored, slices.Compact(names), func(name string) fieldSource { return newMergedField(sources, name) })
	out.flush()
	return out.err
}

// copyStored decodes only the blocks that lose an entry or are far from full.
func (s source) copyStored(stored *blockWriter) error {
	for i := 0; i < s.blocks.len() && stored.out.err == nil; i++ {
		block := s.block(i)
		if block.first != s.block(i-1).end || block.first > block.end || block.end > s.Count() {
			return errDamaged
		}
		numbers := s.numbers[block.first:block.end]
		if block.Size() >= blockBytes/2 && !slices.Contains(numbers, dropped) {
			stored.copy(block)
			continue
		}
		values, err := block.Decode(nil)
		if err != nil {
			return err
		}
		for j, value := range values {
			if numbers[j] != dropped {
				stored.add(value)
			}
		}
	}
	return nil
}

// mergedField joins a field of several segments.
type mergedField struct {
	parts  []*fieldPart
	origin []origin // by new ordinal
}

type origin struct{ part, ordinal uint32 }

// fieldPart is one segment's share of a mergedField, and how far its terms have been read.
type fieldPart struct {
	*field

	index    uint32
	numbers  []uint64
	ordinals []uint32 // the new ones of the terms that have been read
	next     []byte   // the term after those
}

func newMergedField(sources []source, name string) *mergedField {
	m := &mergedField{}
	for i, s := range sources {
		f := s.field(name)
		m.parts = append(m.parts, &fieldPart{field: f, index: uint32(i), numbers: s.numbers, ordinals: make([]uint32, 0, f.terms.len()), next: f.term(0, nil)})
	}
	return m
}

// writePostings leaves out the terms that only dropped entries had.
func (m *mergedField) writePostings(items *tableWriter) {
	var queue []*fieldPart
	for _, part := range m.parts {
		queue = part.enqueue(queue)
	}
	var list postingsWriter
	var term []byte
	for len(queue) > 0 && items.out.err == nil {
		part := queue[len(queue)-1]
		ordinal := len(part.ordinals)
		for holders := part.cursor(ordinal); holders.next(); {
			if number := part.numbers[holders.number]; number != dropped {
				list.add(number, holders.frequency)
			}
		}
		part.ordinals = append(part.ordinals, uint32(len(m.origin)))
		term, part.next = part.next, part.term(ordinal+1, term) // they swap their buffers
		queue = part.enqueue(queue[:len(queue)-1])
		if list.count > 0 && (len(queue) == 0 || !bytes.Equal(queue[len(queue)-1].next, term)) {
			list.end(items)
			m.origin = append(m.origin, origin{part.index, uint32(ordinal)})
		}
	}
}

// enqueue puts a part that has terms left in a queue, whose last is the first part with the least term.
func (p *fieldPart) enqueue(queue []*fieldPart) []*fieldPart {
	if len(p.ordinals) == p.terms.len() {
		return queue
	}
	at, _ := slices.BinarySearchFunc(queue, p, func(other, p *fieldPart) int {
		if order := bytes.Compare(p.next, other.next); order != 0 {
			return order
		}
		return int(p.index) - int(other.index)
	})
	return slices.Insert(queue, at, p)
}

func (m *mergedField) writeTerms(items *tableWriter) {
	terms := termWriter{tableWriter: items}
	var buffer [usualTermBytes]byte
	for _, from := range m.origin {
		terms.add(m.parts[from.part].term(int(from.ordinal), buffer[:]))
	}
}

// kept yields the entries that stay, by their old numbers.
func (m *mergedField) kept() iter.Seq2[*fieldPart, int] {
	return func(yield func(*fieldPart, int) bool) {
		for _, part := range m.parts {
			for old, number := range part.numbers {
				if number != dropped && !yield(part, old) {
					return
				}
			}
		}
	}
}

func (m *mergedField) writeValues(items *tableWriter) {
	if !slices.ContainsFunc(m.parts, func(p *fieldPart) bool { return p.values.len() > 0 }) {
		return
	}
	for part, old := range m.kept() {
		for ordinals := varints(part.values.at(old)); len(ordinals) > 0; {
			if ordinal := ordinals.next(); ordinal < uint64(len(part.ordinals)) {
				items.out.varint(uint64(part.ordinals[ordinal]))
			}
		}
		items.end()
	}
}

func (m *mergedField) writeLengths(out *output) {
	var lengths []uint64
	if slices.ContainsFunc(m.parts, func(p *fieldPart) bool { return p.lengths.count > 0 }) {
		for part, old := range m.kept() {
			lengths = append(lengths, part.lengths.at(old))
		}
	}
	out.numbers(lengths)
}
