package embedded

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	bleve "github.com/blevesearch/bleve_index_api"
	zap "github.com/blevesearch/zapx/v17"
	"golang.org/x/sync/semaphore"

	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/search"
)

// batchBytes bounds memory: building a segment takes some twenty times the
// size of its text. Smaller batches mean more segments to merge.
const batchBytes = 5 << 20

// entryBytes is what an entry counts for besides its stored values, so that a
// batch of short ones takes no more memory than one of texts.
const entryBytes = 512

// Zap would begin each segment with a buffer of the last segment's bytes per entry
// times this one's entries and 100 more: gigabytes, when short texts follow long ones.
func init() {
	zap.NewSegmentBufferAvgBytesPerDocFactor = 0
}

// analysisWorkers is small because building a segment is one goroutine's work
// and takes most of the time, and each worker has its own stem cache.
const analysisWorkers = 2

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
		var e *entry
		err := op.Validate()
		if err == nil {
			e, err = newEntry(op, &x.searcher.Analyzers)
		}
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
	if err := s.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writing.Release(1)
	if err := s.awaitSaved(ctx); err != nil {
		return err
	}

	newest := make(map[string]*entry, len(batch))
	for _, e := range batch {
		if other := newest[e.ID()]; other == nil || e.version >= other.version {
			newest[e.ID()] = e
		}
	}
	v := s.view(ctx)
	totals := v.totals()
	update := bleve.NewBatch()
	var fresh []*entry
	for id, e := range newest {
		if number, found := v.number(id); found {
			old := v.entryAt(number, id)
			if old.Version > e.version {
				continue
			}
			totals.words -= old.words
			deleteBlocks(update, old)
		}
		fresh = append(fresh, e)
		update.Update(e.Document)
	}
	v.close()
	if v.err != nil || len(fresh) == 0 {
		return v.err
	}

	totals.batches++
	totals.words += analyzeAll(ctx, fresh)
	updateBlocks(update, fresh)
	update.SetInternal([]byte(totalsKey), totals.encode())
	if fresh[0].size > largeBytes {
		return s.saveLong(ctx, update)
	}
	return s.save(ctx, update)
}

// largeBytes is the size from which building or merging segments sets the process's peak.
const largeBytes = 2 * batchBytes

// largeSegmentLock lets one such step run at a time.
var largeSegmentLock = semaphore.NewWeighted(1)

// saveLong saves a very long text, which is a batch of its own. Zap makes five
// copies of it. Garbage from before would add to that peak, and a collector that
// took the peak for the live heap would let the next one be twice as high.
func (s *store) saveLong(ctx context.Context, batch *bleve.Batch) error {
	if err := largeSegmentLock.Acquire(ctx, 1); err != nil {
		return err
	}
	debug.FreeOSMemory()
	err := s.beginSave(batch)
	runtime.GC() // it takes two collections to empty zap's pool
	debug.FreeOSMemory()
	largeSegmentLock.Release(1) // before the wait, since saving may take a merge
	if err != nil {
		return err
	}
	return s.awaitSaved(ctx)
}

// analyzeAll analyzes the entries' texts and returns the number of their words.
func analyzeAll(ctx context.Context, entries []*entry) int64 {
	var words atomic.Int64
	_ = parallel.Each(ctx, len(entries), analysisWorkers, func(_ context.Context, i int) error {
		if analyze := entries[i].analyze; analyze != nil {
			words.Add(int64(analyze()))
		}
		return nil
	})
	return words.Load()
}
