package frequency

import (
	"iter"
	"math"
)

const pageTerms = 1 << 10

// counts holds one partition's number for each term of a vocabulary. There are
// many of these, so a page takes one byte a term until some count outgrows it.
// Few do, because ids rise in order of first use and common terms come early.
type counts []page

// page has at most one of its two forms, and none while all its counts are zero.
type page struct {
	narrow *[pageTerms]uint8
	wide   *[pageTerms]int32
}

func (c counts) at(id uint32) int32 {
	if uint(id/pageTerms) >= uint(len(c)) {
		return 0
	}
	switch p := &c[id/pageTerms]; {
	case p.narrow != nil:
		return int32(p.narrow[id%pageTerms])
	case p.wide != nil:
		return p.wide[id%pageTerms]
	}
	return 0
}

func (c *counts) set(id uint32, value int32) {
	for int(id/pageTerms) >= len(*c) {
		*c = append(*c, page{})
	}
	p := &(*c)[id/pageTerms]
	if p.narrow == nil && p.wide == nil {
		p.narrow = new([pageTerms]uint8)
	}
	if p.wide == nil && uint32(value) > math.MaxUint8 {
		p.wide = new([pageTerms]int32)
		for i, count := range p.narrow {
			p.wide[i] = int32(count)
		}
		p.narrow = nil
	}
	if p.wide != nil {
		p.wide[id%pageTerms] = value
	} else {
		p.narrow[id%pageTerms] = uint8(value)
	}
}

// end returns an id from which on all counts are zero.
func (c counts) end() uint32 { return uint32(len(c)) * pageTerms }

// nonZero yields the ids that have a count, in order.
func (c counts) nonZero() iter.Seq2[uint32, int32] {
	return func(yield func(uint32, int32) bool) {
		for id := range c.end() {
			if count := c.at(id); count != 0 && !yield(id, count) {
				return
			}
		}
	}
}
