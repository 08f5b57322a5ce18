package embedded

import (
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"github.com/termflow/termflow/internal/search/fulltext"
)

// lookup finds thousands of terms in one segment. Bleve's own reader would open its dictionary once a term.
type lookup struct {
	first      uint64 // the number of the segment's first entry
	dictionary segment.TermDictionary
	deleted    *roaring.Bitmap

	postings segment.PostingsList
	iterator segment.PostingsIterator
}

// lookups opens a field in each segment that has entries in the scope.
func (v *view) lookups(field string, within scope) (lookups []*lookup) {
	var end uint64
	for _, part := range v.segments() {
		first := end
		end += part.Segment().Count()
		dictionary, err := part.Segment().Dictionary(field)
		if v.check(err) && (within == nil || within.IntersectsWithInterval(first, end)) {
			lookups = append(lookups, &lookup{first: first, dictionary: dictionary, deleted: part.Deleted()})
		}
	}
	return lookups
}

// withIDs returns the entries that have one of the ids, deletion stubs too.
func (v *view) withIDs(ids []string) scope {
	ids = slices.Sorted(slices.Values(ids)) // each is then looked for from where the last was
	all := roaring.New()
	var first uint64
	for _, part := range v.segments() {
		found, err := part.DocNumbers(ids)
		if !v.check(err) || !v.ok() {
			break
		}
		all.Or(roaring.AddOffset64(found, int64(first)))
		first += part.Segment().Count()
	}
	return all
}

// counts is count for many terms.
func (v *view) counts(field string, terms []string) []int64 {
	counts, order := make([]int64, len(terms)), make([]int, len(terms))
	for i := range order {
		order[i] = i
	}
	// In order, each search of a dictionary takes nearly the way of the last.
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(terms[a], terms[b]) })
	for _, l := range v.lookups(field, nil) {
		for _, i := range order {
			postings, err := l.dictionary.PostingsList(fulltext.Bytes(terms[i]), l.deleted, l.postings)
			if !v.check(err) || !v.ok() {
				return counts
			}
			l.postings, counts[i] = postings, counts[i]+int64(postings.Count())
		}
	}
	return counts
}

// holders visits the entries that have a term, in order. Those that have been replaced or deleted come too.
func (v *view) holders(lookups []*lookup, term string, frequencies bool, each func(number, frequency uint64)) {
	for _, l := range lookups {
		postings, err := l.dictionary.PostingsList(fulltext.Bytes(term), nil, l.postings)
		if !v.check(err) {
			return
		}
		l.postings, l.iterator = postings, postings.Iterator(frequencies, frequencies, false, l.iterator)
		posting, err := l.iterator.Next()
		for ; err == nil && posting != nil; posting, err = l.iterator.Next() {
			each(l.first+posting.Number(), posting.Frequency())
		}
		v.check(err)
	}
}

// cursor is a place in a segment's dictionary.
type cursor struct {
	*lookup
	terms segment.DictionaryIterator // nil at the end
	term  string
}

func (v *view) advance(c *cursor) {
	entry, err := c.terms.Next()
	if !v.check(err) || entry == nil {
		c.terms = nil
		return
	}
	c.term = entry.Term
}

// vocabulary visits every term in order, with the lookups that have it.
func (v *view) vocabulary(lookups []*lookup, visit func(term string, in []*lookup)) {
	cursors := make([]*cursor, len(lookups))
	for i, l := range lookups {
		cursors[i] = &cursor{lookup: l, terms: l.dictionary.AutomatonIterator(nil, nil, nil)}
		v.advance(cursors[i])
	}
	var in []*lookup
	for v.ok() {
		cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.terms == nil })
		if len(cursors) == 0 {
			return
		}
		term := slices.MinFunc(cursors, func(a, b *cursor) int { return strings.Compare(a.term, b.term) }).term
		in = in[:0]
		for _, c := range cursors {
			if c.term == term {
				in = append(in, c.lookup)
				v.advance(c)
			}
		}
		visit(term, in)
	}
}
