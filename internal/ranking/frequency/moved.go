package frequency

// Move is a term's df after a change.
type Move struct {
	Unit Unit
	Term string
	DF   int64
}

// Watch starts or stops noting the terms whose df moves, for Moved. It forgets those noted so far.
func (t *Tally) Watch(watching bool) {
	t.table.mu.Lock()
	defer t.table.mu.Unlock()
	t.watching, t.moved = watching, [units]staleTerms{}
}

// Moved returns the terms of this partition's documents whose df has moved since the last call, even if it has moved back.
func (t *Tally) Moved() (moves []Move) {
	t.View(func(corpus View) {
		for unit := range units {
			for _, term := range t.moved[unit].list {
				moves = append(moves, Move{unit, string(t.table.vocabularies[unit].term(term.id)), corpus.df(unit, term.id)})
			}
			t.moved[unit].clear()
		}
	})
	return moves
}

// noteMove needs the table's lock.
func (t *Tally) noteMove(unit Unit, id uint32) {
	if t.watching && t.counts[unit].at(id) != 0 {
		t.moved[unit].add(id, 0)
	}
}
