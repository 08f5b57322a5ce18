package frequency

import "slices"

// leastPruned keeps a small vocabulary from being pruned at every change.
const leastPruned = 1 << 14

// prune drops the terms that no document holds any more, and numbers the rest
// anew. The caller holds the table's lock, without which nobody uses an id.
//
// A term that is in no published share may still be needed: a tally may count it,
// or have yet to publish that it does not. Finding those takes a pass over all
// counts, so it waits until such terms have grown by half the live vocabulary.
func (t *Table) prune() {
	for unit := range t.vocabularies {
		v := &t.vocabularies[unit]
		unpublished := int64(len(v.total)) - v.live
		v.spared = min(v.spared, unpublished)
		if unpublished > 2*v.spared+max(v.live/2, leastPruned) {
			t.pruneUnit(Unit(unit))
			v.spared = int64(len(v.total)) - v.live
		}
	}
}

func (t *Table) pruneUnit(unit Unit) {
	var all []*counts
	var stale []*staleTerms
	for i := range t.shares {
		all = append(all, &t.shares[i].counts[unit])
	}
	for _, tally := range t.liveTallies() {
		all, stale = append(all, &tally.counts[unit]), append(stale, &tally.stale[unit], &tally.moved[unit])
	}

	v := &t.vocabularies[unit]
	needed := make([]bool, len(v.total))
	for _, c := range all {
		for id := range c.nonZero() {
			needed[id] = true
		}
	}
	for _, s := range stale {
		for _, term := range s.list {
			needed[term.id] = true
		}
	}
	if !slices.Contains(needed, false) {
		return // as in a first load
	}

	ids := v.keep(needed)
	for _, c := range all {
		var renumbered counts
		for id, count := range c.nonZero() {
			renumbered.set(ids[id], count)
		}
		*c = renumbered
	}
	for _, s := range stale {
		var renumbered staleTerms
		for _, term := range s.list {
			renumbered.add(ids[term.id], term.published)
		}
		*s = renumbered
	}
}

// keep leaves only the needed terms, in their order, and returns their new ids.
func (v *vocabulary) keep(needed []bool) []uint32 {
	kept, ids := newVocabulary(), make([]uint32, len(needed))
	for id := range uint32(len(needed)) {
		if needed[id] {
			term := string(v.term(id))
			ids[id] = kept.intern(term, kept.hash(term))
			kept.total[ids[id]] = v.total[id]
		}
	}
	kept.live = v.live
	*v = kept
	return ids
}
