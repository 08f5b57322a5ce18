package segment

import (
	"encoding/binary"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

// A term's postings are varints: their count, and for each the distance from the entry before.
// A frequency below 1<<frequencyBits, as most are, is in the distance's lowest bits. Else those are 0 and it follows.
const frequencyBits = 2

// postingsWriter gathers one term's postings, in order.
type postingsWriter struct {
	data        []byte
	count, last uint64
}

func (w *postingsWriter) add(number, frequency uint64) {
	distance := (number - w.last) << frequencyBits
	if frequency > 0 && frequency < 1<<frequencyBits {
		w.data = binary.AppendUvarint(w.data, distance|frequency)
	} else {
		w.data = binary.AppendUvarint(binary.AppendUvarint(w.data, distance), frequency)
	}
	w.count, w.last = w.count+1, number
}

// end writes them as an item, and begins the next term's.
func (w *postingsWriter) end(items *tableWriter) {
	items.out.varint(w.count)
	items.out.bytes(w.data)
	items.end()
	*w = postingsWriter{data: w.data[:0]}
}

// cursor is a place in a term's postings.
type cursor struct {
	rest              varints
	count, entries    uint64 // of the postings, and of the segment
	number, frequency uint64
}

func (f *field) cursor(ordinal int) cursor {
	rest := varints(f.postings.at(ordinal))
	count := min(rest.next(), uint64(f.entries))
	return cursor{rest: rest, count: count, entries: uint64(f.entries)}
}

func (c *cursor) next() bool {
	if len(c.rest) == 0 {
		return false
	}
	head := c.rest.next()
	c.number, c.frequency = c.number+head>>frequencyBits, head&(1<<frequencyBits-1)
	if c.frequency == 0 {
		c.frequency = c.rest.next()
	}
	return c.number < c.entries
}

// postings is, to scorch, a term's list, an iterator over that, and the posting at which it stands.
type postings struct {
	uncounted
	cursor

	field   *field
	except  *roaring.Bitmap // the deleted entries, or nil
	deleted roaring.IntPeekable
}

func (p *postings) Iterator(_, _, _ bool, spare api.PostingsIterator) api.PostingsIterator {
	iterator, ok := spare.(*postings)
	if !ok {
		iterator = &postings{}
	}
	*iterator = *p
	return iterator
}

func (p *postings) Count() uint64 {
	switch {
	case p.except == nil || p.except.IsEmpty():
		return p.count
	case p.count == uint64(p.field.entries):
		return p.count - p.except.GetCardinality()
	}
	var count uint64
	for walk := *p; walk.nextLive(); {
		count++
	}
	return count
}

func (p *postings) nextLive() bool {
	for p.next() {
		if p.except == nil || !p.isDeleted(uint32(p.number)) {
			return true
		}
	}
	return false
}

// isDeleted is for rising numbers.
func (p *postings) isDeleted(number uint32) bool {
	if p.deleted == nil {
		p.deleted = p.except.Iterator()
	}
	if p.deleted.HasNext() && p.deleted.PeekNext() < number {
		p.deleted.AdvanceIfNeeded(number)
	}
	return p.deleted.HasNext() && p.deleted.PeekNext() == number
}

func (p *postings) Next() (api.Posting, error) { return p.Advance(0) }

func (p *postings) Advance(to uint64) (api.Posting, error) {
	for p.nextLive() {
		if p.number >= to {
			return p, nil
		}
	}
	return nil, nil //nolint:nilnil // scorch's sign of the end
}

func (p *postings) Number() uint64            { return p.number }
func (p *postings) Frequency() uint64         { return p.frequency }
func (p *postings) Locations() []api.Location { return nil }

// Norm is, as in zap, one over the square root of the field's length, in single precision.
func (p *postings) Norm() float64 {
	return float64(float32(1 / math.Sqrt(float64(p.field.lengths.at(int(p.number))))))
}
