package frequency

import (
	"hash/maphash"
	"math"

	"github.com/termflow/termflow/internal/ranking/vector"
)

// unknown is the id of a term that the vocabulary lacks.
const unknown = math.MaxUint32

// vocabulary numbers the terms of one unit. A term keeps its number until the
// table is pruned.
//
// It is a hash table of its own because a lookup is all cache misses, which a
// Go map takes one after another; see resolveGroup. With maps, lookups take two fifths
// of a run's CPU. It also holds no pointers for the garbage collector to follow.
type vocabulary struct {
	seed  maphash.Seed
	slots []slot // open addressing; the length is a power of two
	text  []byte // all terms, end to end
	ends  []int  // term i is text[ends[i]:ends[i+1]]
	total []int32
	live  int64 // terms with a total above zero

	// spared is how many of the others the last pruning had to keep.
	spared int64
}

type slot struct {
	hash uint32
	id   uint32 // plus one, so that zero is an empty slot
}

func newVocabulary() vocabulary {
	return vocabulary{seed: maphash.MakeSeed(), slots: make([]slot, 1<<10), ends: []int{0}}
}

func (v *vocabulary) term(id uint32) []byte { return v.text[v.ends[id]:v.ends[id+1]] }

func (v *vocabulary) hash(term string) uint32 {
	return uint32(maphash.String(v.seed, term))
}

// probe returns a term's id, or else unknown and the empty slot where it belongs.
func (v *vocabulary) probe(term string, hash uint32) (id uint32, empty *slot) {
	for i := int(hash); ; i++ {
		s := &v.slots[i&(len(v.slots)-1)]
		if s.id == 0 {
			return unknown, s
		}
		if s.hash == hash && string(v.term(s.id-1)) == term {
			return s.id - 1, nil
		}
	}
}

func (v *vocabulary) intern(term string, hash uint32) uint32 {
	id, empty := v.probe(term, hash)
	if id != unknown {
		return id
	}
	id = uint32(len(v.total))
	*empty = slot{hash, id + 1}
	v.text = append(v.text, term...)
	v.ends = append(v.ends, len(v.text))
	v.total = append(v.total, 0)
	if 2*len(v.total) > len(v.slots) {
		v.grow()
	}
	return id
}

func (v *vocabulary) grow() {
	old := v.slots
	v.slots = make([]slot, 2*len(old))
	for _, s := range old {
		for i := int(s.hash); s.id != 0; i++ {
			if free := &v.slots[i&(len(v.slots)-1)]; free.id == 0 {
				*free = s
				break
			}
		}
	}
}

// resolve calls visit with the index and id of each term of a packed list, in
// order, adding the terms that are new.
func (v *vocabulary) resolve(packed string, visit func(index int, id uint32)) {
	var group lookups
	visited := 0
	flush := func() {
		for _, id := range v.resolveGroup(&group, true) {
			visit(visited, id)
			visited++
		}
	}
	for _, term := range vector.Packed(packed) {
		group.add(v, term)
		if group.size == groupSize {
			flush()
		}
	}
	flush()
}

const groupSize = 64

type lookups struct {
	size        int
	terms       [groupSize]string
	hashes, ids [groupSize]uint32
	from, to    [groupSize]int
}

func (g *lookups) add(v *vocabulary, term string) {
	g.terms[g.size], g.hashes[g.size] = term, v.hash(term)
	g.size++
}

// resolveGroup empties a group and returns its terms' ids. A new term is added
// if add is set, and is unknown otherwise. It takes each step for the whole
// group, so that the processor waits for their cache misses together.
func (v *vocabulary) resolveGroup(group *lookups, add bool) []uint32 {
	ids := group.ids[:group.size]
	group.size = 0
	for i := range ids {
		ids[i] = v.slots[int(group.hashes[i])&(len(v.slots)-1)].id // a guess, plus one
	}
	for i, guess := range ids {
		group.from[i], group.to[i] = v.ends[max(guess, 1)-1], v.ends[guess]
	}
	for i, guess := range ids {
		switch term := group.terms[i]; {
		case guess != 0 && string(v.text[group.from[i]:group.to[i]]) == term:
			ids[i] = guess - 1
		case add:
			ids[i] = v.intern(term, group.hashes[i])
		default:
			ids[i], _ = v.probe(term, group.hashes[i])
		}
	}
	return ids
}

// replace changes one term's count within a share, and its total with it.
func (v *vocabulary) replace(share *counts, id uint32, value int32) {
	before := v.total[id]
	v.total[id] += value - share.at(id)
	share.set(id, value)
	switch after := v.total[id]; {
	case before == 0 && after > 0:
		v.live++
	case before > 0 && after == 0:
		v.live--
	}
}
