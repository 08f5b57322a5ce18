// Package segment is the file format of the embedded index's segments, as a plugin for
// Bleve's scorch, which commits them, keeps snapshots and plans merges. Bleve's own format, zap,
// takes several times the CPU and the room: it makes a bitmap for each term and an automaton for
// each field, and compresses each entry alone.
//
// A segment never changes. It is tables within a table, read in place from a mapped file:
//
//	blocks     the entries' stored values, compressed a few together
//	starts     the number of each block's first entry, and then the count of entries
//	and for each field:
//	  name
//	  postings   for each term, the entries that have it and how often
//	  terms      in order, less what they share; a term's place here is its ordinal
//	  values     for each entry, the ordinals of its terms, if the field keeps those
//	  lengths    for each entry, the number of its words, if the field has those
//
// After that table come the file's size and a mark, which a torn file lacks.
package segment

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	bleve "github.com/blevesearch/bleve_index_api"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

// IDField has each entry's id as its one term.
const IDField = "_id"

const (
	mark        = "termflow"
	footerBytes = 8 + len(mark)
)

var errDamaged = errors.New("a segment is damaged")

// Segment reads one segment. Damage within it gives errors or wrong answers, and never a panic.
type Segment struct {
	uncounted

	data   []byte
	blocks table
	starts numbers
	fields map[string]*field
	valued []string // the fields that keep values
}

// field is one field of a segment, and its dictionary.
type field struct {
	entries                 int // of the segment
	postings, terms, values table
	lengths                 numbers
}

func read(data []byte) (*Segment, error) {
	end := len(data) - footerBytes
	if end < 0 || binary.LittleEndian.Uint64(data[end:]) != uint64(len(data)) || string(data[end+8:]) != mark {
		return nil, errors.New("it is incomplete")
	}
	parts := readTable(data[:end])
	s := &Segment{data: data, blocks: readTable(parts.at(0)), fields: map[string]*field{}}
	s.starts, _ = readNumbers(parts.at(1))
	for i := 2; i < parts.len(); i++ {
		own := readTable(parts.at(i))
		f := &field{entries: int(s.Count()), postings: readTable(own.at(1)), terms: readTable(own.at(2)), values: readTable(own.at(3))}
		f.lengths, _ = readNumbers(own.at(4))
		name := string(own.at(0))
		s.fields[name] = f
		if f.values.len() > 0 {
			s.valued = append(s.valued, name)
		}
	}
	if s.Count() == 0 || s.Count() != uint64(s.field(IDField).values.len()) {
		return nil, errDamaged
	}
	return s, nil
}

// fieldSource writes the parts of a field, in this order.
type fieldSource interface {
	writePostings(*tableWriter)
	writeTerms(*tableWriter)
	writeValues(*tableWriter)
	writeLengths(*output)
}

// write completes a segment whose output has had nothing but its stored values.
func write(stored *blockWriter, names []string, field func(name string) fieldSource) {
	out := stored.out
	parts := &tableWriter{out: out}
	starts := stored.close()
	parts.end()
	out.numbers(starts)
	parts.end()
	items := out.table() // one for all, which keeps its room
	for _, name := range names {
		writeField(out, name, field(name), items)
		parts.end()
	}
	parts.close()
	out.buffer = binary.LittleEndian.AppendUint64(out.buffer, uint64(out.size()+footerBytes))
	out.text(mark)
}

func writeField(out *output, name string, source fieldSource, items *tableWriter) {
	parts := out.table()
	out.text(name)
	parts.end()
	for _, writeItems := range []func(*tableWriter){source.writePostings, source.writeTerms, source.writeValues} {
		items.start, items.ends = out.size(), items.ends[:0]
		writeItems(items)
		items.close()
		parts.end()
	}
	source.writeLengths(out)
	parts.end()
	parts.close()
}

var noField = &field{}

func (s *Segment) field(name string) *field {
	if f := s.fields[name]; f != nil {
		return f
	}
	return noField
}

// Count returns the number of entries.
func (s *Segment) Count() uint64 { return s.starts.at(s.starts.count - 1) }

// Fields returns the names of the fields.
func (s *Segment) Fields() []string { return slices.Sorted(maps.Keys(s.fields)) }

// Dictionary returns a field's terms. A field that no entry has is empty.
func (s *Segment) Dictionary(name string) (api.TermDictionary, error) { return s.field(name), nil }

// DocID returns an entry's id.
func (s *Segment) DocID(number uint64) ([]byte, error) {
	ids := s.field(IDField)
	ordinals := varints(ids.values.at(int(number)))
	return ids.term(int(ordinals.next()), nil), nil
}

// DocNumbers returns the entries that have one of the ids. That is quickest if they are in order.
func (s *Segment) DocNumbers(ids []string) (*roaring.Bitmap, error) {
	found, f, at, last := roaring.New(), s.field(IDField), 0, ""
	for _, id := range ids {
		if id < last {
			at = 0
		}
		last = id
		var held bool
		at, held = f.findFrom(at, id)
		if holders := f.cursor(at); held && holders.next() {
			found.Add(uint32(holders.number))
		}
	}
	return found, nil
}

// VisitableDocValueFields returns the fields that keep each entry's terms.
func (s *Segment) VisitableDocValueFields() ([]string, error) { return s.valued, nil }

// valueVisit is what scorch keeps for us from one entry to the next.
type valueVisit struct {
	uncounted

	term []byte
}

// VisitDocValues visits an entry's terms in some of those fields. Each lasts only for its visit.
func (s *Segment) VisitDocValues(number uint64, names []string, visit bleve.DocValueVisitor, last api.DocVisitState) (api.DocVisitState, error) {
	state, ok := last.(*valueVisit)
	if !ok {
		state = &valueVisit{}
	}
	for _, name := range names {
		f := s.field(name)
		for ordinals := varints(f.values.at(int(number))); len(ordinals) > 0; {
			state.term = f.term(int(ordinals.next()), state.term)
			visit(name, state.term)
		}
	}
	return state, nil
}

// VisitStoredFields fails, since an entry has one stored value and no stored fields: see Block.
func (s *Segment) VisitStoredFields(uint64, api.StoredFieldValueVisitor) error {
	return errors.ErrUnsupported
}

// uncounted answers scorch's questions for statistics that nothing here reads.
type uncounted struct{}

func (uncounted) Size() int             { return 0 }
func (uncounted) BytesRead() uint64     { return 0 }
func (uncounted) BytesWritten() uint64  { return 0 }
func (uncounted) ResetBytesRead(uint64) {}
