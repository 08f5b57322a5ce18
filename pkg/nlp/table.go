package nlp

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"strings"
)

// headBytes is how much of a string its entry holds, so that most lookups compare two integers.
const headBytes = 16

// entry is one interned string. The same string is often a raw spelling, a word and a term at once,
// so one entry has the fields of all three roles and a count usually touches one cache line.
type entry struct {
	head   [2]uint64
	offset int
	length uint16
	kind   Kind   // as a word
	word   uint32 // as a spelling: its word, or 0 if not yet known
	term   uint32 // as a word: its term, or 0 if not yet known
	place  uint32 // as a term: 1 + its index in the vector being built
	count  int    // as a word: occurrences in the text being counted
}

// table interns strings as dense ids. It holds no pointers for the collector to follow, and ids
// rise in order of first use, which keeps common words close together.
type table struct {
	slots   []uint64 // open addressing: hash<<32 | id, or 0 when free
	entries []entry
	arena   strings.Builder
	seed    [2]uint64 // random, so that no text can be written to collide
	tail    maphash.Seed
}

// Ids that belong to no string.
const (
	unknown = iota
	noWord
	firstID
)

func (t *table) init() {
	t.slots = make([]uint64, 1<<10)
	t.entries = make([]entry, firstID, 1<<9)
	t.entries[noWord].kind = Noise
	t.seed = [2]uint64{rand.Uint64(), rand.Uint64()}
	t.tail = maphash.MakeSeed()
}

// size counts strings, and long ones by their weight.
func (t *table) size() int {
	return max(len(t.entries), t.arena.Len()/32)
}

func (t *table) text(id uint32) string {
	e := &t.entries[id]
	return t.arena.String()[e.offset : e.offset+int(e.length)]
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

// intern returns the id of s, which must be shorter than 64 KiB. With add false it returns unknown
// for a string that the table lacks.
func (t *table) intern(s []byte, add bool) uint32 {
	var padded [headBytes]byte
	copy(padded[:], s)
	head := [2]uint64{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
	hash := t.hashHead(head[0], head[1])
	if len(s) > headBytes {
		hash ^= uint32(maphash.Bytes(t.tail, s[headBytes:]) >> 32)
	}
	mask := len(t.slots) - 1
	i := int(hash) & mask
	for ; t.slots[i] != 0; i = (i + 1) & mask {
		if uint32(t.slots[i]>>32) != hash {
			continue
		}
		id := uint32(t.slots[i])
		if e := &t.entries[id]; e.head == head && int(e.length) == len(s) && (len(s) <= headBytes || t.text(id) == string(s)) {
			return id
		}
	}
	if !add {
		return unknown
	}
	id := uint32(len(t.entries))
	t.slots[i] = uint64(hash)<<32 | uint64(id)
	if len(t.entries) == cap(t.entries) {
		t.entries = append(make([]entry, 0, 2*len(t.entries)), t.entries...)
	}
	t.entries = append(t.entries, entry{head: head, offset: t.arena.Len(), length: uint16(len(s))})
	t.arena.Grow(len(s))
	t.arena.Write(s)
	if 2*len(t.entries) > len(t.slots) {
		t.grow()
	}
	return id
}

func (t *table) grow() {
	slots := make([]uint64, 2*len(t.slots))
	mask := len(slots) - 1
	for _, slot := range t.slots {
		if slot == 0 {
			continue
		}
		i := int(slot>>32) & mask
		for slots[i] != 0 {
			i = (i + 1) & mask
		}
		slots[i] = slot
	}
	t.slots = slots
}
