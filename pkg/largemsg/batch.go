package largemsg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// EncodeBatch encodes records, uploading in parallel, and returns them in their
// order. It stops at the first failure, which names the record's index; objects
// already uploaded are left for [Codec.Collect] or a lifecycle rule.
func (c *Codec) EncodeBatch(ctx context.Context, records []Record) ([]Record, error) {
	plans := make([]encodePlan, len(records))
	for i, rec := range records {
		var err error
		if plans[i], err = c.plan(rec); err != nil {
			return nil, fmt.Errorf("record %d: %w", i, err)
		}
	}

	encoded := make([]Record, len(records))
	memory := semaphore.NewWeighted(c.cfg.BatchMemory)
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(c.cfg.Parallelism)
	for i, rec := range records {
		if plans[i] == (encodePlan{}) {
			encoded[i], _ = c.encode(ctx, rec, plans[i]) // only an upload can fail
			continue
		}
		release, err := c.reserve(ctx, memory, int64(len(rec.Key)+len(rec.Value)))
		if err != nil {
			return nil, cmp.Or(uploads.Wait(), err)
		}
		uploads.Go(func() (err error) {
			defer release()
			if encoded[i], err = c.encode(ctx, rec, plans[i]); err != nil {
				return fmt.Errorf("record %d: %w", i, err)
			}
			return nil
		})
	}
	if err := uploads.Wait(); err != nil {
		return nil, err
	}
	return encoded, nil
}

// DecodeBatch yields one result for each record, in order, while it fetches
// ahead in parallel. A record that fails is yielded unchanged with its error,
// and the rest go on. A record counts against [Config.BatchMemory] until the
// loop body returns. Compressed objects wait compressed, so only the record
// being yielded is held at its full size.
func (c *Codec) DecodeBatch(ctx context.Context, records []Record) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer cancel()

		fetches := c.startFetches(ctx, records, &workers)
		for i, rec := range records {
			f := &fetches[i]
			if f.done != nil {
				<-f.done
			}
			if !yield(c.finishFetch(rec, f)) {
				return
			}
			if f.release != nil {
				f.release()
			}
		}
	}
}

// fetch is one record's way through a batch.
type fetch struct {
	sides   [2]Envelope // key, value
	stored  [2][]byte
	err     error
	release func()
	done    chan struct{} // nil if nothing is backed

	// Memory is reserved in record order. Otherwise later records could take it
	// all and wait to be yielded behind one that waits for memory.
	turn, nextTurn chan struct{}
}

func (c *Codec) startFetches(ctx context.Context, records []Record, workers *sync.WaitGroup) []fetch {
	fetches := make([]fetch, len(records))
	backed := make(chan *fetch, len(records))
	turn := make(chan struct{})
	close(turn)
	for i, rec := range records {
		f := &fetches[i]
		f.sides[0], f.sides[1], f.err = c.Inspect(rec)
		if f.sides[0].Backed() || f.sides[1].Backed() {
			f.done = make(chan struct{})
			f.turn, f.nextTurn = turn, make(chan struct{})
			turn = f.nextTurn
			backed <- f
		}
	}
	close(backed)

	memory := semaphore.NewWeighted(c.cfg.BatchMemory)
	for range min(c.cfg.Parallelism, len(backed)) {
		workers.Go(func() {
			for f := range backed {
				size, err := c.backedSize(ctx, f)
				<-f.turn
				if err == nil {
					f.release, err = c.reserve(ctx, memory, size)
				}
				close(f.nextTurn)
				if err == nil {
					err = c.readStored(ctx, f)
				}
				f.err = err
				close(f.done)
			}
		})
	}
	return fetches
}

func (c *Codec) backedSize(ctx context.Context, f *fetch) (total int64, err error) {
	for _, env := range f.sides {
		if env.Backed() {
			size, err := c.Size(ctx, env)
			if err != nil {
				return 0, err
			}
			total += size
		}
	}
	return total, nil
}

func (c *Codec) readStored(ctx context.Context, f *fetch) error {
	for i, env := range f.sides {
		if env.Backed() {
			object, err := c.openObject(ctx, env)
			if err != nil {
				return err
			}
			if f.stored[i], err = object.readAll(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Codec) finishFetch(rec Record, f *fetch) (_ Record, err error) {
	payloads := f.stored
	f.stored = [2][]byte{}
	if f.err != nil {
		return rec, f.err
	}
	for i, env := range f.sides {
		switch {
		case !env.Backed():
			payloads[i] = env.Inline
		case env.Compression != NoCompression:
			if payloads[i], err = c.decompressAll(env, io.NopCloser(bytes.NewReader(payloads[i]))); err != nil {
				return rec, err
			}
		}
	}
	return Record{Topic: rec.Topic, Key: payloads[0], Value: payloads[1], Headers: ownHeaders(rec.Headers, 0)}, nil
}

// reserve gives a record that is larger than the batch's memory all of it.
func (c *Codec) reserve(ctx context.Context, memory *semaphore.Weighted, size int64) (release func(), err error) {
	size = min(size, c.cfg.BatchMemory)
	if err := memory.Acquire(ctx, size); err != nil {
		return nil, errorf(ErrUnavailable, "the batch was stopped: %w", err)
	}
	return func() { memory.Release(size) }, nil
}
