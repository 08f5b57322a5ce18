package segment

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/platform/intern"
)

// Builder makes a segment in memory, one entry at a time: first its terms, and then End.
type Builder struct {
	stored *blockWriter
	fields map[string]*FieldBuilder
}

// NewBuilder expects the segment to take about so many bytes.
func NewBuilder(size int) *Builder {
	return &Builder{stored: newBlockWriter(&output{buffer: make([]byte, 0, size)}), fields: map[string]*FieldBuilder{}}
}

// Field returns the field with the name.
func (b *Builder) Field(name string) *FieldBuilder {
	f := b.fields[name]
	if f == nil {
		f = &FieldBuilder{entry: &b.stored.entries}
		b.fields[name] = f
	}
	return f
}

// End completes the entry in hand. Its id must be new to the segment. It copies the value.
func (b *Builder) End(id string, stored []byte) {
	b.Field(IDField).AddValue(id)
	b.stored.add(stored)
}

func (b *Builder) finish() (*Segment, error) {
	write(b.stored, slices.Sorted(maps.Keys(b.fields)), func(name string) fieldSource { return b.fields[name].sorted() })
	return read(b.stored.out.buffer)
}

// FieldBuilder takes a field's terms. It keeps the strings that it is given.
type FieldBuilder struct {
	entry       *uint64 // the number of the one in hand
	terms       intern.Table
	latest      []uint32  // for each term, the count of postings when it got its last
	postings    []posting // by entry
	before      uint32    // the count of postings before those of the last one's entry
	lengths     []uint64
	keepsValues bool
}

// Term stands for a term in one FieldBuilder, and saves looking it up for each entry.
type Term uint32

type posting struct {
	term             Term
	entry, frequency uint32
}

// Term returns what stands for a term.
func (f *FieldBuilder) Term(term string) Term {
	number, added := f.terms.Add(term)
	if added {
		f.latest = append(f.latest, 0)
	}
	return Term(number)
}

// Frequency gives the entry in hand a term, and returns its frequency there to be changed at once. It starts at 0.
func (f *FieldBuilder) Frequency(term Term) *uint32 {
	entry, count := uint32(*f.entry), len(f.postings)
	if count > 0 && f.postings[count-1].entry != entry {
		f.before = uint32(count)
	}
	if f.latest[term] <= f.before {
		if count == cap(f.postings) {
			f.postings = slices.Grow(f.postings, count) // append would grow by only a quarter
		}
		f.postings = append(f.postings, posting{term: term, entry: entry})
		f.latest[term] = uint32(count + 1)
	}
	return &f.postings[f.latest[term]-1].frequency
}

// Add raises the frequency of a term in the entry in hand.
func (f *FieldBuilder) Add(term string, frequency uint32) { *f.Frequency(f.Term(term)) += frequency }

// AddValue adds a term once, and makes this a field whose terms can be listed for an entry.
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

// sortedField is a FieldBuilder whose terms have their ordinals.
type sortedField struct {
	*FieldBuilder

	order    []sortKey // by ordinal
	ordinals []uint32  // by Term
}

// sortKey has the start of a term, which settles most comparisons without a look at the term itself.
type sortKey struct {
	start uint64
	term  Term
}

func (f *FieldBuilder) sorted() *sortedField {
	order := make([]sortKey, 0, len(f.latest))
	for number, term := range f.terms.Strings {
		if f.latest[number] > 0 {
			var start [8]byte
			copy(start[:], term)
			order = append(order, sortKey{binary.BigEndian.Uint64(start[:]), Term(number)})
		}
	}
	slices.SortFunc(order, func(a, b sortKey) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return strings.Compare(f.terms.Strings[a.term], f.terms.Strings[b.term])
	})
	ordinals := make([]uint32, len(f.latest))
	for ordinal, key := range order {
		ordinals[key.term] = uint32(ordinal)
	}
	return &sortedField{FieldBuilder: f, order: order, ordinals: ordinals}
}

// writePostings puts them in order of term by counting.
func (f *sortedField) writePostings(items *tableWriter) {
	next := make([]uint32, len(f.latest)) // for each term its count, then the place of its next posting
	for _, p := range f.postings {
		next[p.term]++
	}
	var place uint32
	for _, key := range f.order {
		next[key.term], place = place, place+next[key.term]
	}
	byTerm := make([]struct{ entry, frequency uint32 }, len(f.postings))
	for _, p := range f.postings {
		byTerm[next[p.term]].entry, byTerm[next[p.term]].frequency = p.entry, p.frequency
		next[p.term]++
	}
	var list postingsWriter
	var start uint32
	for _, key := range f.order {
		for _, p := range byTerm[start:next[key.term]] {
			list.add(uint64(p.entry), uint64(p.frequency))
		}
		list.end(items)
		start = next[key.term]
	}
}

func (f *sortedField) writeTerms(items *tableWriter) {
	for _, key := range f.order {
		items.out.text(f.terms.Strings[key.term])
		items.end()
	}
}

func (f *sortedField) writeValues(items *tableWriter) {
	if !f.keepsValues {
		return
	}
	rest := f.postings
	for entry := range uint32(*f.entry) {
		for ; len(rest) > 0 && rest[0].entry == entry; rest = rest[1:] {
			items.out.varint(uint64(f.ordinals[rest[0].term]))
		}
		items.end()
	}
}

func (f *sortedField) writeLengths(out *output) { out.numbers(f.lengths) }
