package segment

import (
	"bytes"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"
	bleve "github.com/blevesearch/bleve_index_api"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

// gallop returns the first ordinal from one on whose term is beyond something, or the count of
// terms. Its steps double, so its cost follows the distance and not the size of the dictionary.
func (f *field) gallop(from int, beyond func(term []byte) bool) int {
	end := from
	for step := 1; end < f.terms.len() && !beyond(f.terms.at(end)); step *= 2 {
		from, end = end+1, min(end+step, f.terms.len())
	}
	return from + sort.Search(end-from, func(i int) bool { return beyond(f.terms.at(from + i)) })
}

// seek returns the first ordinal from one on whose term is not less than the given one.
func (f *field) seek(from int, term string) int {
	return f.gallop(from, func(other []byte) bool { return string(other) >= term })
}

// find returns the ordinal of the first term that is not less than the given one, and whether it is that.
func (f *field) find(term []byte) (int, bool) {
	return sort.Find(f.terms.len(), func(i int) int { return bytes.Compare(term, f.terms.at(i)) })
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
	for w.at < w.end {
		term := w.terms.at(w.at)
		w.at++
		accepted, deadEnd := w.run(term)
		if accepted {
			w.entry.Term = string(term)
			return &w.entry, nil
		}
		if deadEnd != nil {
			w.at = w.gallop(w.at, func(other []byte) bool { return !bytes.HasPrefix(other, deadEnd) })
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
