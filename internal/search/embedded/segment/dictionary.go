package segment

import (
	"bytes"
	"cmp"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"
	bleve "github.com/blevesearch/bleve_index_api"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

// Neighbouring terms start alike, ids above all. So each is written as the number of bytes
// that it shares with the first of its group, and the rest.
const groupTerms = 16

// termWriter writes the table of terms.
type termWriter struct {
	*tableWriter

	first []byte // of the group
}

func (w *termWriter) add(term []byte) {
	shared := 0
	if len(w.ends)%groupTerms == 0 {
		w.first = append(w.first[:0], term...)
	} else {
		shared = SharedBytes(w.first, term)
	}
	w.out.varint(uint64(shared))
	w.out.bytes(term[shared:])
	w.end()
}

// SharedBytes returns the length of the start that two texts have in common.
func SharedBytes[T string | []byte](a, b T) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// term puts the one with an ordinal together in the buffer, if it fits. It is empty beyond the last.
func (f *field) term(ordinal int, buffer []byte) []byte {
	first := f.first(ordinal / groupTerms)
	own := varints(f.terms.at(ordinal))
	shared := min(own.next(), uint64(len(first)))
	return append(append(buffer[:0], first[:shared]...), own...)
}

// first returns a group's first term, which shares nothing.
func (f *field) first(group int) []byte {
	item := f.terms.at(group * groupTerms)
	return item[min(1, len(item)):]
}

// usualTermBytes is room for most terms and ids on the stack.
const usualTermBytes = 256

// gallop returns the first ordinal from one on that is beyond something, or the count of
// terms. Its steps double, so its cost follows the distance and not the size of the dictionary.
func (f *field) gallop(from int, beyond func(ordinal int) bool) int {
	end := from
	for step := 1; end < f.terms.len() && !beyond(end); step *= 2 {
		from, end = end+1, min(end+step, f.terms.len())
	}
	return from + sort.Search(end-from, func(i int) bool { return beyond(from + i) })
}

// find returns the ordinal of the first term that is not less than the given one, and whether it is that.
// Ranking by similarity asks for tens of thousands, so it puts no term together.
func (f *field) find(term []byte) (int, bool) {
	group, found := sort.Find((f.terms.len()+groupTerms-1)/groupTerms, func(i int) int { return bytes.Compare(term, f.first(i)) })
	if found || group == 0 {
		return group * groupTerms, found
	}
	start, common := (group-1)*groupTerms+1, uint64(SharedBytes(term, f.first(group-1)))
	at, found := sort.Find(min(groupTerms-1, f.terms.len()-start), func(i int) int {
		rest := varints(f.terms.at(start + i))
		if shared := rest.next(); shared != common { // what shares more with the group's first term comes sooner
			return cmp.Compare(shared, common)
		}
		return bytes.Compare(term[common:], rest)
	})
	return start + at, found
}

// findFrom is find for a term that is at an ordinal or not far beyond it.
func (f *field) findFrom(from int, term string) (int, bool) {
	var buffer [usualTermBytes]byte
	at := f.gallop(from, func(i int) bool { return string(f.term(i, buffer[:])) >= term })
	return at, at < f.terms.len() && string(f.term(at, buffer[:])) == term
}

func (f *field) Cardinality() int { return f.terms.len() }

func (f *field) Contains(term []byte) (bool, error) {
	_, found := f.find(term)
	return found, nil
}

func (f *field) PostingsList(term []byte, except *roaring.Bitmap, spare api.PostingsList) (api.PostingsList, error) {
	list, ok := spare.(*postings)
	if !ok {
		list = &postings{}
	}
	*list = postings{field: f, except: except}
	if ordinal, found := f.find(term); found {
		list.cursor = f.cursor(ordinal)
	}
	return list, nil
}

// AutomatonIterator lists the terms from start to before end that an automaton accepts. Each of the three may be nil.
func (f *field) AutomatonIterator(automaton api.Automaton, start, end []byte) api.DictionaryIterator {
	walk := &termWalk{field: f, automaton: automaton, end: f.terms.len()}
	walk.at, _ = f.find(start)
	if end != nil {
		walk.end, _ = f.find(end)
	}
	return walk
}

type termWalk struct {
	*field

	automaton api.Automaton
	at, end   int
	entry     bleve.DictEntry // without its count
}

func (w *termWalk) Next() (*bleve.DictEntry, error) {
	var buffer, other [usualTermBytes]byte
	for w.at < w.end {
		term := w.term(w.at, buffer[:])
		w.at++
		accepted, deadEnd := w.run(term)
		if accepted {
			w.entry.Term = string(term)
			return &w.entry, nil
		}
		if deadEnd != nil {
			w.at = w.gallop(w.at, func(i int) bool { return !bytes.HasPrefix(w.term(i, other[:]), deadEnd) })
		}
	}
	return nil, nil //nolint:nilnil // scorch's sign of the end
}

// run reports whether the automaton accepts a term, or else a prefix of it that no accepted term has.
func (w *termWalk) run(term []byte) (accepted bool, deadEnd []byte) {
	if w.automaton == nil {
		return true, nil
	}
	state := w.automaton.Start()
	for i, b := range term {
		state = w.automaton.Accept(state, b)
		if !w.automaton.CanMatch(state) {
			return false, term[:i+1]
		}
	}
	return w.automaton.IsMatch(state), nil
}
