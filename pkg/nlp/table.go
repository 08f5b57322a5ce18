package nlp

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"strings"
	"unsafe"
)

// headBytes is the longest string that its entry holds, so that most lookups compare two integers.
const headBytes = 16

// entry is one interned string. The same string is often a raw spelling, a word and a term at once,
// so one entry has the fields of all three roles. Its 32 bytes never straddle two cache lines.
type entry struct {
	// head is a short string, padded with zeros. For a long one it is two integers: 1 + its offset
	// in the arena, and its hash. It never changes, since strings point into it.
	head   [headBytes]byte
	length uint16
	kind   Kind   // as a word
	doubt  doubt  // as a spelling
	word   uint32 // as a spelling: its word, or 0 if not yet known
	term   uint32 // as a word: its term, or 0 if not yet known
	count  uint32 // belongs to termCounter, and is 0 between texts
}

func (e *entry) halves() (low, high uint64) {
	return binary.LittleEndian.Uint64(e.head[:8]), binary.LittleEndian.Uint64(e.head[8:])
}

// table interns strings as dense ids. It holds no pointers for the collector to follow, and ids
// rise in order of first use, which keeps common words close together. Every word of every text
// is looked up here, in batches that a Go map could not serve: see resolveQuickly.
type table struct {
	slots    []uint32 // open addressing: an id, with the high bits of its hash in the bits it does not need
	entries  []entry
	arena    strings.Builder // the long strings
	seed     [2]uint64       // random, so that no text can be written to collide
	longSeed maphash.Seed
}

// Ids that belong to no string.
const (
	unknown = iota
	noWord
	firstID
)

func newTable() table {
	t := table{seed: [2]uint64{rand.Uint64(), rand.Uint64()}, longSeed: maphash.MakeSeed()}
	t.slots = make([]uint32, 1<<10)
	t.entries = make([]entry, firstID, 1<<9)
	t.entries[noWord].kind = Noise
	return t
}

// size counts strings, and long ones by their weight.
func (t *table) size() int {
	return max(len(t.entries), t.arena.Len()/32)
}

func (t *table) text(id uint32) string {
	e := &t.entries[id]
	if e.length <= headBytes {
		return unsafe.String(&e.head[0], e.length) //nolint:gosec // the head never changes
	}
	offset, _ := e.halves()
	return t.arena.String()[offset-1:][:e.length]
}

// headMasks[n] keeps the first n bytes of a head.
var headMasks = func() (masks [headBytes + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func (t *table) hashHead(low, high uint64) uint32 {
	over, under := bits.Mul64(low^t.seed[0], high^t.seed[1])
	return uint32((over ^ under) * 0x9e3779b97f4a7c15 >> 32)
}

func (t *table) hash(s []byte) uint32 {
	if len(s) > headBytes {
		return uint32(maphash.Bytes(t.longSeed, s))
	}
	return t.hashHead(headOf(s))
}

// intern returns the id of s, which must be shorter than 64 KiB.
func (t *table) intern(s []byte) uint32 {
	low, high := headOf(s)
	hash, long := t.hashHead(low, high), len(s) > headBytes
	if long {
		hash = t.hash(s)
		low, high = uint64(t.arena.Len())+1, uint64(hash)
	}
	mask := uint32(len(t.slots) - 1)
	i := hash & mask
	for ; t.slots[i] != 0; i = (i + 1) & mask {
		if (t.slots[i]^hash)&^mask != 0 {
			continue
		}
		id := t.slots[i] & mask
		e := &t.entries[id]
		if eLow, eHigh := e.halves(); eHigh == high && int(e.length) == len(s) && (!long && eLow == low || long && t.text(id) == string(s)) {
			return id
		}
	}
	id := uint32(len(t.entries))
	t.slots[i] = hash&^mask | id
	t.entries = t.entries[:id+1]
	e := &t.entries[id]
	e.length = uint16(len(s))
	binary.LittleEndian.PutUint64(e.head[:8], low)
	binary.LittleEndian.PutUint64(e.head[8:], high)
	if long {
		t.arena.Grow(len(s))
		t.arena.Write(s)
	}
	if len(t.entries) == cap(t.entries) {
		t.grow()
	}
	return id
}

// duplicate returns a copy of an entry under a new id. Lookups go on finding the original, which
// comes first in every sequence of probes.
func (t *table) duplicate(id uint32) uint32 {
	t.entries = append(t.entries, t.entries[id])
	if len(t.entries) == cap(t.entries) {
		t.grow()
	}
	return uint32(len(t.entries) - 1)
}

// headOf returns the first bytes of s as two integers, padded with zeros.
func headOf(s []byte) (low, high uint64) {
	if cap(s) < headBytes {
		var padded [headBytes]byte
		s = padded[:copy(padded[:], s)]
	}
	window, mask := s[:headBytes], &headMasks[min(len(s), headBytes)]
	return binary.LittleEndian.Uint64(window) & mask[0], binary.LittleEndian.Uint64(window[8:]) & mask[1]
}

// grow doubles the table, whose slots are never more than half full.
func (t *table) grow() {
	t.entries = append(make([]entry, 0, 2*len(t.entries)), t.entries...)
	t.slots = make([]uint32, 2*cap(t.entries))
	mask := uint32(len(t.slots) - 1)
	for id := uint32(firstID); int(id) < len(t.entries); id++ {
		low, high := t.entries[id].halves()
		hash := uint32(high)
		if t.entries[id].length <= headBytes {
			hash = t.hashHead(low, high)
		}
		i := hash & mask
		for t.slots[i] != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = hash&^mask | id
	}
}
