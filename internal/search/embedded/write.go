package embedded

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
)

// batchBytes bounds the memory that building a segment takes. Smaller batches mean more segments to merge.
const batchBytes = 8 << 20

// entryBytes is what an entry counts for besides its size, so that a
// batch of short ones takes no more memory than one of texts.
const entryBytes = 256

// Write implements search.Index.
func (x *Index) Write(ctx context.Context, epoch int, ops []search.Op) ([]search.Outcome, error) {
	outcomes := make([]search.Outcome, len(ops))
	batches, sizes := map[search.Kind][]*entry{}, map[search.Kind]int{}
	var lost error
	flush := func(kind search.Kind) {
		if len(batches[kind]) == 0 {
			return
		}
		outcome := search.Outcome{State: search.Done}
		if err := x.commit(ctx, epoch, kind, batches[kind]); err != nil {
			outcome = search.Outcome{State: search.Retryable, Err: err}
		}
		if errors.Is(outcome.Err, search.ErrIndexLost) {
			lost = outcome.Err
		}
		for _, e := range batches[kind] {
			*e.outcome = outcome
		}
		batches[kind], sizes[kind] = nil, 0
	}
	for i, op := range ops {
		e, err := newEntry(op)
		if err != nil {
			outcomes[i] = search.Outcome{State: search.Rejected, Err: err}
			continue
		}
		kind, _ := op.Target()
		if sizes[kind]+e.size+entryBytes > batchBytes {
			flush(kind)
		}
		e.outcome = &outcomes[i]
		batches[kind] = append(batches[kind], e)
		sizes[kind] += e.size + entryBytes
	}
	for _, kind := range search.Kinds() {
		flush(kind)
	}
	return outcomes, lost
}

// commit writes those of the batch that are not stale, and returns once they
// are on disk.
func (x *Index) commit(ctx context.Context, epoch int, kind search.Kind, batch []*entry) error {
	s, err := x.use(epoch, kind)
	if err != nil {
		return err
	}
	defer s.users.Done()
	if s.format < search.Format {
		return &search.MismatchError{Index: s.path, HaveFormat: s.format, WantFormat: search.Format}
	}
	if err := s.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writing.Release(1)
	if err := s.awaitSaved(ctx); err != nil {
		return err
	}

	update, v := bleve.NewBatch(), s.view(ctx)
	totals := v.totals()
	fresh, replacedWords := v.replace(newest(batch), update)
	v.close()
	if v.err != nil || len(fresh) == 0 {
		return v.err
	}
	words, err := s.build(fresh, &x.searcher.Analyzers, update)
	if err != nil {
		return err
	}
	totals.batches++
	totals.words += words - replacedWords
	update.SetInternal([]byte(totalsKey), totals.encode())
	return s.save(ctx, update)
}

// newest returns each id's last entry of its highest version, in order of id.
func newest(batch []*entry) []*entry {
	batch = slices.Clone(batch)
	slices.Reverse(batch)
	slices.SortStableFunc(batch, func(a, b *entry) int { return cmp.Or(strings.Compare(a.id, b.id), cmp.Compare(b.Version, a.Version)) })
	return slices.CompactFunc(batch, func(a, b *entry) bool { return a.id == b.id })
}

// replace has the update delete what the entries supersede. It returns those that are not stale, and the words that go.
func (v *view) replace(entries []*entry, update *bleve.Batch) (fresh []*entry, words int64) {
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.id
	}
	stale := map[string]bool{}
	for number := range roaring.Values(v.withIDs(ids)) {
		old := v.entryAt(uint64(number), v.id(match{number: uint64(number)}))
		i, found := slices.BinarySearch(ids, old.id)
		if !found || old.Version > entries[i].Version {
			stale[old.id] = true
			continue
		}
		words += old.words
		update.Delete(old.id)
		for n := range search.Blocks(old.LongText) {
			update.Delete(blockID(old.id, n))
		}
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return stale[e.id] }), words
}
