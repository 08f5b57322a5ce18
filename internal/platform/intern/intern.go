// Package intern numbers strings, for loops that look up every word of a corpus.
package intern

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// Table numbers strings from 0, and keeps them. The zero value is empty.
//
// Its time goes into waiting for memory. A map reads a control word, a slot and the string's bytes,
// and every string again when it grows. Here a slot holds all of a short string, as most words are.
type Table struct {
	// Strings has them by number.
	Strings []string

	slots []slot // at most half are in use
}

type slot struct {
	low    uint64
	high   uint32
	number uint32 // from 1
}

const (
	shortBytes = 11
	long       = 0xff // in place of a short string's length
)

// The seeds keep a text from choosing words that collide.
var (
	seed   = maphash.MakeSeed()
	mixers = [2]uint64{rand.Uint64(), rand.Uint64()}
)

// keyOf returns a short string's length and bytes, some of them twice, or a long one's hash.
func keyOf(s string) (low uint64, high uint32) {
	b, n := unsafe.Slice(unsafe.StringData(s), len(s)), len(s) //nolint:gosec // only read
	switch {
	case n > shortBytes:
		return maphash.String(seed, s), long
	case n >= 8:
		return binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint32(b[n-4:])&^0xff | uint32(n)
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(b))<<32 | uint64(binary.LittleEndian.Uint32(b[n-4:])), uint32(n)
	case n > 0:
		return uint64(b[0])<<16 | uint64(b[n/2])<<8 | uint64(b[n-1]), uint32(n)
	}
	return 0, 0
}

func home(low uint64, high uint32) int {
	upper, lower := bits.Mul64(low^mixers[0], uint64(high)^mixers[1])
	upper, lower = bits.Mul64(upper^lower, 0x9e3779b97f4a7c15)
	return int((upper ^ lower) >> 1)
}

// find returns the string's slot, or the free one that it would get, with its key.
func (t *Table) find(s string) *slot {
	if 2*len(t.Strings) >= len(t.slots) {
		t.grow()
	}
	low, high := keyOf(s)
	for i := home(low, high); ; i++ {
		at := &t.slots[i&(len(t.slots)-1)]
		if at.number == 0 {
			at.low, at.high = low, high
			return at
		}
		if at.low == low && at.high == high && (high != long || t.Strings[at.number-1] == s) {
			return at
		}
	}
}

// Find returns a string's number, if it has one.
func (t *Table) Find(s string) (number int, found bool) {
	number = int(t.find(s).number) - 1
	return number, number >= 0
}

// Add returns a string's number, and whether it is new.
func (t *Table) Add(s string) (number int, added bool) {
	at := t.find(s)
	added = at.number == 0
	if added {
		t.Strings = append(t.Strings, s)
		at.number = uint32(len(t.Strings))
	}
	return int(at.number) - 1, added
}

// Reset forgets the strings, and keeps the room.
func (t *Table) Reset() {
	clear(t.slots)
	clear(t.Strings)
	t.Strings = t.Strings[:0]
}

func (t *Table) grow() {
	old := t.slots
	t.slots = make([]slot, max(16, 2*len(old)))
	t.Strings = append(make([]string, 0, len(t.slots)/2), t.Strings...)
	for _, s := range old {
		for i := home(s.low, s.high); s.number != 0; i++ {
			if free := &t.slots[i&(len(t.slots)-1)]; free.number == 0 {
				*free = s
				break
			}
		}
	}
}
