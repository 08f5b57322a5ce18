package manifest

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"sort"
)

// Offsets is a set of offsets in one partition, in which consecutive ones take the room of one.
type Offsets struct{ spans []span }

// span is the offsets from one up to, but not including, another.
type span struct{ from, to int64 }

// reaching returns the index of the first span that ends at an offset or later.
func (o *Offsets) reaching(offset int64) int {
	return sort.Search(len(o.spans), func(i int) bool { return o.spans[i].to >= offset })
}

// add joins an offset to the span before it, since offsets come in order as a rule.
func (o *Offsets) add(offset int64) {
	if i := o.reaching(offset); i < len(o.spans) && o.spans[i].to == offset {
		o.spans[i].to++
	} else {
		o.spans = slices.Insert(o.spans, i, span{offset, offset + 1})
	}
}

func (o *Offsets) remove(offset int64) {
	i := o.reaching(offset + 1)
	if i == len(o.spans) || o.spans[i].from > offset {
		return
	}
	halves := []span{{o.spans[i].from, offset}, {offset + 1, o.spans[i].to}}
	o.spans = slices.Replace(o.spans, i, i+1, slices.DeleteFunc(halves, func(s span) bool { return s.from == s.to })...)
}

func (o *Offsets) list() (offsets []int64) {
	for _, s := range o.spans {
		for offset := s.from; offset < s.to; offset++ {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

// upTo returns nil for a set that cannot fit in this many bytes, without encoding it.
func (o *Offsets) upTo(bytes int) *Offsets {
	if 2*len(o.spans) > bytes {
		return nil
	}
	return o
}

// MarshalText writes the gap before each span and its length, as varints in base64.
func (o *Offsets) MarshalText() ([]byte, error) {
	var packed []byte
	var last int64
	for _, s := range o.spans {
		packed = binary.AppendUvarint(packed, uint64(s.from-last))
		packed = binary.AppendUvarint(packed, uint64(s.to-s.from))
		last = s.to
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText is the inverse of MarshalText.
func (o *Offsets) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	o.spans = nil
	for last := int64(0); len(packed) > 0; {
		gap, n := binary.Uvarint(packed)
		length, m := binary.Uvarint(packed[max(n, 0):])
		if n <= 0 || m <= 0 {
			return errors.New("a list of offsets is cut short")
		}
		s := span{last + int64(gap), last + int64(gap+length)}
		o.spans, last, packed = append(o.spans, s), s.to, packed[n+m:]
	}
	return err
}
