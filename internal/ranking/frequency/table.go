// Package frequency holds document frequencies. A Table sums the shares that
// all partitions have published, and a Tally is one partition's own count.
package frequency

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Unit separates words from phrases, which have frequencies of their own.
type Unit int

// The units that are counted.
const (
	Terms Unit = iota
	Phrases
	units
)

// UnitOf says where to look up a term that someone asks about: among the phrases if it has spaces between
// its stems. A single word can be a phrase too, but as a word it counts in every document that holds it.
func UnitOf(term string) Unit {
	if strings.Contains(term, " ") {
		return Phrases
	}
	return Terms
}

// share is what one partition has published.
type share struct {
	counts    [units]counts
	documents int64
	history   history
	next      int64 // how far its partition of the topic has been read
}

// history describes a snapshot and the patches after it.
type history struct {
	// whole is false before the first snapshot and after a missing patch.
	whole                  bool
	sequence               uint32
	snapshotSize, patchSum int
}

// add counts a record, measured in terms plus what a record itself costs.
func (h *history) add(record *pb.Share) {
	const recordCost = 8
	size := recordCost + len(record.GetTerms().GetDocuments()) + len(record.GetPhrases().GetDocuments())
	if record.GetSequence() == 0 {
		*h = history{whole: true, snapshotSize: size}
		return
	}
	h.whole = h.whole && record.GetSequence() == h.sequence+1
	h.sequence = record.GetSequence()
	h.patchSum += size
}

// Table is the sum of all shares. It is safe for concurrent use.
type Table struct {
	mu           sync.RWMutex
	vocabularies [units]vocabulary
	shares       []share
	tallies      []weak.Pointer[Tally] // which share the vocabularies' ids, until their owners drop them
	documents    int64
	changedAt    time.Time
	subscribers  map[chan struct{}]struct{}
}

// NewTable returns an empty table.
func NewTable(partitions int) *Table {
	t := &Table{shares: make([]share, partitions), subscribers: map[chan struct{}]struct{}{}}
	for unit := range t.vocabularies {
		t.vocabularies[unit] = newVocabulary()
	}
	return t
}

func frequenciesOf(record *pb.Share) [units]*pb.Frequencies {
	return [units]*pb.Frequencies{record.GetTerms(), record.GetPhrases()}
}

// Apply takes the next record of a partition.
func (t *Table) Apply(partition int, record *pb.Share) error {
	for _, frequencies := range frequenciesOf(record) {
		if vector.PackedLen(frequencies.GetTerms()) != len(frequencies.GetDocuments()) {
			return errors.New("a share's terms and counts do not match")
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	share := &t.shares[partition]
	for unit, frequencies := range frequenciesOf(record) {
		t.applyUnit(Unit(unit), &share.counts[unit], frequencies, record.GetSequence() == 0)
	}
	t.documents += record.GetDocuments() - share.documents
	share.documents = record.GetDocuments()
	share.history.add(record)
	t.prune()
	return nil
}

// applyUnit changes only the counts that differ, so that a snapshot moves no more terms than a patch.
func (t *Table) applyUnit(unit Unit, share *counts, frequencies *pb.Frequencies, snapshot bool) {
	vocabulary, tallies := &t.vocabularies[unit], t.liveTallies()
	replace := func(id uint32, count int32) {
		if share.at(id) == count {
			return
		}
		vocabulary.replace(share, id, count)
		for _, tally := range tallies {
			tally.noteMove(unit, id)
		}
	}
	var listed counts
	vocabulary.resolve(frequencies.GetTerms(), func(i int, id uint32) {
		replace(id, int32(min(frequencies.GetDocuments()[i], math.MaxInt32)))
		if snapshot {
			listed.set(id, 1)
		}
	})
	if !snapshot {
		return
	}
	for id := range share.nonZero() {
		if listed.at(id) == 0 {
			replace(id, 0)
		}
	}
}

// liveTallies returns the tallies that their owners still hold, and forgets the others.
func (t *Table) liveTallies() (live []*Tally) {
	t.tallies = slices.DeleteFunc(t.tallies, func(pointer weak.Pointer[Tally]) bool {
		tally := pointer.Value()
		if tally != nil {
			live = append(live, tally)
		}
		return tally == nil
	})
	return live
}

// MarkGap says that a record could not be read, so that the partition's owner
// publishes a snapshot.
func (t *Table) MarkGap(partition int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shares[partition].history.whole = false
}

// Advance records how far a partition has been read, and wakes the subscribers.
func (t *Table) Advance(partition int, next int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shares[partition].next = next
	t.changedAt = time.Now()
	for subscriber := range t.subscribers {
		select {
		case subscriber <- struct{}{}:
		default:
		}
	}
}

// Next returns how far a partition has been read.
func (t *Table) Next(partition int) int64 {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.shares[partition].next
}

// Whole reports whether every share that was read is a snapshot and all its patches.
func (t *Table) Whole() bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return !slices.ContainsFunc(t.shares, func(s share) bool { return s.next > 0 && !s.history.whole })
}

// Subscribe returns a channel that is signalled after every Advance.
func (t *Table) Subscribe() (changes <-chan struct{}, cancel func()) {
	subscriber := make(chan struct{}, 1)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.subscribers[subscriber] = struct{}{}
	return subscriber, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.subscribers, subscriber)
	}
}

// State sums a table up.
type State struct {
	Documents  int64
	Vocabulary int64
	// Position is the sum of the offsets read up to, which grows with every change.
	Position  int64
	ChangedAt time.Time
}

// State returns the table's totals.
func (t *Table) State() State {
	t.mu.RLock()
	defer t.mu.RUnlock()
	state := State{Documents: t.documents, Vocabulary: t.vocabularies[Terms].live, ChangedAt: t.changedAt}
	for i := range t.shares {
		state.Position += t.shares[i].next
	}
	return state
}

// View is a view of the frequencies that holds still.
type View struct {
	table *Table
	own   *Tally
}

// View calls use with the table held still. use must be quick and must not
// call the table's other methods.
func (t *Table) View(use func(View)) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	use(View{table: t})
}

// Size returns N, the number of live documents.
func (c View) Size() int64 {
	if c.own == nil {
		return c.table.documents
	}
	return c.table.documents - c.table.shares[c.own.partition].documents + c.own.documents
}

// DF returns the number of live documents that hold a term.
func (c View) DF(unit Unit, term string) int64 {
	vocabulary := &c.table.vocabularies[unit]
	id, _ := vocabulary.probe(term, vocabulary.hash(term))
	return c.df(unit, id)
}

// AppendDFs appends the DF of each term, several times faster than asking for each.
func (c View) AppendDFs(dfs []int64, unit Unit, terms []nlp.Term) []int64 {
	vocabulary := &c.table.vocabularies[unit]
	var group lookups
	for some := range slices.Chunk(terms, groupSize) {
		for i := range some {
			group.add(vocabulary, some[i].Term)
		}
		for _, id := range vocabulary.resolveGroup(&group, false) {
			dfs = append(dfs, c.df(unit, id))
		}
	}
	return dfs
}

func (c View) df(unit Unit, id uint32) int64 {
	if id == unknown {
		return 0
	}
	df := c.table.vocabularies[unit].total[id]
	if c.own != nil {
		df += c.own.counts[unit].at(id) - c.table.shares[c.own.partition].counts[unit].at(id)
	}
	return int64(df)
}

// Each visits every term that some document holds, with its published df.
func (c View) Each(unit Unit, visit func(term string, df int64)) {
	vocabulary := &c.table.vocabularies[unit]
	for id, df := range vocabulary.total {
		if df != 0 {
			visit(string(vocabulary.term(uint32(id))), int64(df))
		}
	}
}
