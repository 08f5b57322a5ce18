package frequency

import (
	"iter"
	"strings"
	"weak"

	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Tally is the true share of one partition, kept by its owner, who publishes
// the difference from what the topic holds. It is not safe for concurrent use.
type Tally struct {
	table     *Table
	partition int
	counts    [units]counts
	documents int64

	// published is the document count last written, and stale holds the terms
	// that have been touched since.
	published     int64
	stale         [units]staleTerms
	history       history
	forceSnapshot bool

	// The table's lock guards these, since it adds to them.
	watching bool
	moved    [units]staleTerms
}

// NewTally returns an empty tally for a partition.
func (t *Table) NewTally(partition int) *Tally {
	tally := &Tally{table: t, partition: partition}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tallies = append(t.tallies, weak.Make(tally))
	return tally
}

// staleTerms is a set of terms, each with the count last written for it.
type staleTerms struct {
	list   []staleTerm
	listed []uint64 // a bit for each term
}

type staleTerm struct {
	id        uint32
	published int32
}

func (s *staleTerms) add(id uint32, published int32) {
	for int(id/64) >= len(s.listed) {
		s.listed = append(s.listed, 0)
	}
	if bit := uint64(1) << (id % 64); s.listed[id/64]&bit == 0 {
		s.listed[id/64] |= bit
		s.list = append(s.list, staleTerm{id, published})
	}
}

func (s *staleTerms) clear() {
	for _, term := range s.list {
		s.listed[term.id/64] = 0
	}
	s.list = nil
}

func (t *Tally) forgetStale() {
	for unit := range t.stale {
		t.stale[unit].clear()
	}
}

// Documents returns how many documents the partition has.
func (t *Tally) Documents() int64 { return t.documents }

// Add counts a document.
func (t *Tally) Add(document *pb.TermCounts) { t.count(document, +1) }

// Remove takes back a document that was counted.
func (t *Tally) Remove(document *pb.TermCounts) { t.count(document, -1) }

func (t *Tally) count(document *pb.TermCounts, step int32) {
	t.table.mu.Lock()
	defer t.table.mu.Unlock()
	t.documents += int64(step)
	for unit, vector := range [units]*pb.Vector{document.GetTerms(), document.GetPhrases()} {
		own, stale := &t.counts[unit], &t.stale[unit]
		t.table.vocabularies[unit].resolve(vector.GetTerms(), func(_ int, id uint32) {
			before := own.at(id)
			stale.add(id, before)
			own.set(id, before+step)
			t.noteMove(Unit(unit), id)
		})
	}
}

// View is the table's, with this tally in place of the partition's published
// share, so that a new document can be scored before its counts come back.
func (t *Tally) View(use func(View)) {
	t.table.View(func(corpus View) {
		corpus.own = t
		use(corpus)
	})
}

// Reconcile compares the tally with the published share, on taking a partition
// over. The table must have read all that the partition's earlier owners wrote.
func (t *Tally) Reconcile() {
	t.table.mu.RLock()
	defer t.table.mu.RUnlock()
	share := &t.table.shares[t.partition]
	t.published, t.history = share.documents, share.history
	t.forceSnapshot = share.next > 0 && !share.history.whole
	t.forgetStale()
	for unit, own := range t.counts {
		published := share.counts[unit]
		for id := range max(own.end(), published.end()) {
			if own.at(id) != published.at(id) {
				t.stale[unit].add(id, published.at(id))
			}
		}
	}
}

// ForceSnapshot makes the next record a snapshot, because someone else has written
// to the partition. Their record may even displace one of ours in compaction.
func (t *Tally) ForceSnapshot() { t.forceSnapshot = true }

// Next returns the record that brings the published share up to date, or nil
// if it is. The caller must publish it, or else Reconcile.
//
// A patch costs in proportion to the change. Once the patches outweigh the
// vocabulary they apply to, a snapshot lets compaction drop them.
func (t *Tally) Next() *pb.Share {
	t.table.mu.RLock()
	defer t.table.mu.RUnlock()
	defer t.forgetStale()
	if !t.forceSnapshot && t.documents == t.published && isEmpty(t.changed(Terms)) && isEmpty(t.changed(Phrases)) {
		return nil
	}
	const patchesPerSnapshot = 4
	record, listed := &pb.Share{Sequence: t.history.sequence + 1, Documents: t.documents}, t.changed
	if t.forceSnapshot || !t.history.whole || t.history.patchSum > patchesPerSnapshot*t.history.snapshotSize {
		record.Sequence, listed = 0, func(unit Unit) termCounts { return t.counts[unit].nonZero() }
	}
	record.Terms, record.Phrases = t.pack(Terms, listed(Terms)), t.pack(Phrases, listed(Phrases))
	t.published, t.forceSnapshot = t.documents, false
	t.history.add(record)
	return record
}

// termCounts yields ids of terms, each with a count.
type termCounts = iter.Seq2[uint32, int32]

func isEmpty(terms termCounts) bool {
	for range terms {
		return false
	}
	return true
}

func (t *Tally) changed(unit Unit) termCounts {
	return func(yield func(uint32, int32) bool) {
		for _, stale := range t.stale[unit].list {
			if count := t.counts[unit].at(stale.id); count != stale.published && !yield(stale.id, count) {
				return
			}
		}
	}
}

// pack measures before it writes, since a snapshot may run to many megabytes.
func (t *Tally) pack(unit Unit, terms termCounts) *pb.Frequencies {
	vocabulary := &t.table.vocabularies[unit]
	length, size := 0, 0
	for id := range terms {
		length, size = length+1, size+len(vocabulary.term(id))+1
	}
	if length == 0 {
		return nil
	}
	var packed strings.Builder
	packed.Grow(size)
	documents := make([]uint32, 0, length)
	for id, count := range terms {
		vector.AppendPacked(&packed, string(vocabulary.term(id)))
		documents = append(documents, uint32(count))
	}
	return &pb.Frequencies{Terms: packed.String(), Documents: documents}
}
