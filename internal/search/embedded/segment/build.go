package segment

import (
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/platform/intern"
)

// Builder makes segments in memory, one after the other. After Begin, each entry gets its terms and then End.
// It keeps its buffers from one to the next. The zero value is ready.
type Builder struct {
	stored *blockWriter
	entry  uint32 // the number of the one in hand
	fields map[string]*FieldBuilder
	sorted sortedField
}

// Begin starts a segment that will take about so many bytes.
func (b *Builder) Begin(size int) {
	b.stored, b.entry = newBlockWriter(&output{buffer: make([]byte, 0, size)}), 0
	if b.fields == nil {
		b.fields = map[string]*FieldBuilder{}
	}
}

// Field returns the field with the name.
func (b *Builder) Field(name string) *FieldBuilder {
	f := b.fields[name]
	if f == nil {
		f = &FieldBuilder{entry: &b.entry}
		b.fields[name] = f
	}
	return f
}

// End completes the entry in hand. Its id must be new to the segment. It copies the value.
func (b *Builder) End(id string, stored []byte) {
	b.Field(IDField).AddValue(id)
	b.stored.add(stored)
	b.entry++
}

func (b *Builder) finish() (*Segment, error) {
	stored := b.stored
	write(stored, slices.Sorted(maps.Keys(b.fields)), func(name string) fieldSource { return b.sorted.load(b.fields[name]) })
	for _, f := range b.fields {
		f.reset()
	}
	b.stored = nil
	return read(stored.out.buffer)
}

// FieldBuilder takes a field's terms, and keeps those strings until the segment is made.
type FieldBuilder struct {
	entry       *uint32 // the Builder's
	terms       intern.Table
	keepsValues bool

	// marks has a number for each Term, which is 0 unless an entry has it: the count
	// of postings when it got its last, and once the field is sorted its ordinal.
	marks    []uint32
	postings []posting // by entry
	before   uint32    // the count of postings before those of the last one's entry
	lengths  []uint64
}

// Term stands for a term in one field of one segment, and saves looking it up for each entry.
type Term uint32

type posting struct {
	term             Term
	entry, frequency uint32
}

func (f *FieldBuilder) reset() {
	f.terms.Reset()
	f.marks, f.postings, f.before, f.lengths = f.marks[:0], f.postings[:0], 0, f.lengths[:0]
}

// Term returns what stands for a term.
func (f *FieldBuilder) Term(term string) Term {
	number, added := f.terms.Add(term)
	if added {
		f.marks = append(f.marks, 0)
	}
	return Term(number)
}

// Frequency gives the entry in hand a term, and returns its frequency there to be changed at once. It starts at 0.
func (f *FieldBuilder) Frequency(term Term) *uint32 {
	count, mark := uint32(len(f.postings)), &f.marks[term]
	if count > 0 && f.postings[count-1].entry != *f.entry {
		f.before = count
	}
	if *mark <= f.before {
		f.postings, *mark = append(f.postings, posting{term: term, entry: *f.entry}), count+1
	}
	return &f.postings[*mark-1].frequency
}

// Add raises the frequency of a term in the entry in hand.
func (f *FieldBuilder) Add(term string, frequency uint32) { *f.Frequency(f.Term(term)) += frequency }

// AddValue adds a term once, and keeps values.
func (f *FieldBuilder) AddValue(term string) {
	f.KeepValues()
	f.Add(term, 1)
}

// KeepValues makes this a field whose terms can be listed for an entry.
func (f *FieldBuilder) KeepValues() { f.keepsValues = true }

// SetLength gives the number of the field's words in the entry in hand.
func (f *FieldBuilder) SetLength(words int) {
	f.lengths = append(f.lengths, make([]uint64, int(*f.entry)-len(f.lengths))...)
	f.lengths = append(f.lengths, uint64(words))
}
