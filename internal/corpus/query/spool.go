package query

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/search"
)

// spooling asks for a value for each of a selection's documents, made of its latest record in a topic.
// It is for the answers that need what the index lacks, such as which parts of a text are asides.
type spooling struct {
	selection search.Selection
	topic     string
	step      string
	// convert is called concurrently.
	convert func(payload []byte) ([]byte, error)
}

// spooled holds those values in a temporary file, by id.
type spooled struct {
	*disk.Spool

	ids   []string // in order
	notes []string
}

// withSpool reads the topic once and calls use. Only a query or a filter needs the index.
func (e *Explorer) withSpool(ctx context.Context, request spooling, use func(*spooled) error) error {
	r := &spooler{spooling: request, explorer: e, unreadable: map[string]bool{}}
	var notes []string
	if !request.selection.IsEverything() {
		chosen, err := e.selectAll(ctx, request.selection)
		if err != nil {
			return err
		}
		r.narrowed, r.chosen, notes = true, chosen.IDs, chosen.Notes
	}
	spool, err := disk.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	r.spool = spool
	if !r.narrowed || len(r.chosen) > 0 {
		err = r.readTopic(ctx)
	}
	if err != nil {
		return err
	}
	if len(r.unreadable) > 0 {
		notes = append(notes, fmt.Sprintf("Left out %s whose stored value cannot be read; `termflow verify` says more.", display.Plural(len(r.unreadable), "document")))
	}
	return use(&spooled{Spool: spool, ids: spool.Keys(), notes: notes})
}

type spooler struct {
	spooling

	explorer *Explorer
	narrowed bool
	chosen   []string // in order
	spool    *disk.Spool

	mu          sync.Mutex
	unreadable  map[string]bool
	done, total int64 // offsets
}

func (r *spooler) readTopic(ctx context.Context) error {
	p := r.explorer.corpus.Pipeline
	layout, err := p.Kafka.Ends(ctx, kafka.Layout{r.topic: p.Settings.Partitions()})
	if err != nil {
		return err
	}
	ends := layout[r.topic]
	for _, end := range ends {
		r.total += end
	}
	const mostWorkers = 4 // each holds a fetch and a document
	return parallel.Each(ctx, len(ends), min(mostWorkers, runtime.GOMAXPROCS(0)), func(ctx context.Context, partition int) error {
		var from int64
		return p.Kafka.Read(ctx, r.topic, partition, 0, ends[partition], func(batch kafka.Batch) error {
			for _, rec := range kafka.Latest(batch.Records) {
				if err := r.put(ctx, rec); err != nil {
					return err
				}
			}
			r.advance(batch.Next - from)
			from = batch.Next
			return ctx.Err()
		})
	})
}

// put replaces what an earlier record has left of a document.
func (r *spooler) put(ctx context.Context, rec kafka.Record) (err error) {
	id := string(rec.Key)
	if _, chosen := slices.BinarySearch(r.chosen, id); r.narrowed && !chosen {
		return nil
	}
	r.spool.Delete(id)
	if rec.Value != nil {
		err = r.explorer.corpus.Pipeline.Payloads.With(ctx, rec, func(stored []byte) error {
			value, err := r.convert(stored)
			if err != nil {
				return err
			}
			return r.spool.Put(id, value)
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.unreadable, id)
	if payload.Unreadable(err) {
		r.unreadable[id] = true
		return nil
	}
	return err
}

func (r *spooler) advance(offsets int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done += offsets
	if progress := r.explorer.Progress; progress != nil {
		progress(r.step, int(r.done), int(r.total))
	}
}
