package segment

import (
	"encoding/binary"
	"slices"
	"strings"
)

// sortedField is a FieldBuilder's postings in the order in which they are written. Its buffers serve one field after the other.
type sortedField struct {
	*FieldBuilder

	order, spare []sortKey // by ordinal
	ends         []uint32  // of each ordinal's postings in byTerm
	byTerm       []holder
}

// sortKey has the start of a term, which settles the place of most without a look at the term itself.
type sortKey struct {
	start uint64
	term  Term
}

type holder struct{ entry, frequency uint32 }

func resized[T any](list []T, length int) []T { return slices.Grow(list[:0], length)[:length] }

func (s *sortedField) load(f *FieldBuilder) *sortedField {
	s.FieldBuilder, s.order = f, s.order[:0]
	for term, text := range f.terms.Strings {
		if f.marks[term] > 0 {
			var start [8]byte
			copy(start[:], text)
			s.order = append(s.order, sortKey{binary.BigEndian.Uint64(start[:]), Term(term)})
		}
	}
	s.sortByStart()
	s.sortTies()
	for ordinal, key := range s.order {
		f.marks[key.term] = uint32(ordinal)
	}
	s.groupPostings()
	return s
}

// startsOf turns counts into the places where each one's items start.
func startsOf(counts []uint32) {
	var place uint32
	for i, count := range counts {
		counts[i], place = place, place+count
	}
}

// sortByStart is a radix sort.
func (s *sortedField) sortByStart() {
	s.spare = resized(s.spare, len(s.order))
	for shift := 0; shift < 64; shift += 8 {
		var next [256]uint32
		for _, key := range s.order {
			next[byte(key.start>>shift)]++
		}
		startsOf(next[:])
		for _, key := range s.order {
			s.spare[next[byte(key.start>>shift)]] = key
			next[byte(key.start>>shift)]++
		}
		s.order, s.spare = s.spare, s.order
	}
}

func (s *sortedField) sortTies() {
	terms := s.terms.Strings
	for rest := s.order; len(rest) > 0; {
		tied := 1
		for tied < len(rest) && rest[tied].start == rest[0].start {
			tied++
		}
		if tied > 1 {
			slices.SortFunc(rest[:tied], func(a, b sortKey) int { return strings.Compare(terms[a.term], terms[b.term]) })
		}
		rest = rest[tied:]
	}
}

// groupPostings is a counting sort, which leaves each term's in order of entry.
func (s *sortedField) groupPostings() {
	next := resized(s.ends, len(s.order))
	clear(next)
	for _, p := range s.postings {
		next[s.marks[p.term]]++
	}
	startsOf(next)
	s.byTerm = resized(s.byTerm, len(s.postings))
	for _, p := range s.postings {
		place := &next[s.marks[p.term]]
		s.byTerm[*place] = holder{p.entry, p.frequency}
		*place++
	}
	s.ends = next
}

func (s *sortedField) writePostings(items *tableWriter) {
	items.ends = slices.Grow(items.ends, len(s.ends))
	var list postingsWriter
	var start uint32
	for _, end := range s.ends {
		for _, h := range s.byTerm[start:end] {
			list.add(uint64(h.entry), uint64(h.frequency))
		}
		list.end(items)
		start = end
	}
}

func (s *sortedField) writeTerms(items *tableWriter) {
	terms := termWriter{tableWriter: items}
	for _, key := range s.order {
		terms.add([]byte(s.terms.Strings[key.term]))
	}
}

func (s *sortedField) writeValues(items *tableWriter) {
	if !s.keepsValues {
		return
	}
	rest := s.postings
	for entry := range *s.entry {
		for ; len(rest) > 0 && rest[0].entry == entry; rest = rest[1:] {
			items.out.varint(uint64(s.marks[rest[0].term]))
		}
		items.end()
	}
}

func (s *sortedField) writeLengths(out *output) { out.numbers(s.lengths) }
