package tfidf

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// sweepStep is how long a sweep runs before new documents get their turn.
const sweepStep = 10 * time.Millisecond

// Which documents a sweep checks, as a metric's label.
const (
	sweepFull    = "full"
	sweepPartial = "partial" // those whose alarms ring
)

// sweep is one pass over a partition's documents.
type sweep struct {
	kind string
	cost time.Duration
	// cursor is the next id that a full sweep looks at.
	cursor string
	// A partial sweep first rings the alarms for all moves, and then checks the tickets that those spent.
	moves []frequency.Move
	rung  []int
}

// tick publishes what is stale and does one step of a sweep, if one is due.
func (o *owner) tick(ctx context.Context) (time.Duration, error) {
	o.schedule.requested = o.pipeline.Settings.RequestedSweep(o.epoch.Number)
	if held := time.Until(o.schedule.shareDue); held > 0 {
		return held, nil
	}
	if err := o.publishShare(ctx); err != nil {
		return 0, err
	}
	if !o.schedule.inSweep() {
		o.schedule.wantsAlarms = o.alarms == nil && o.mayHaveAlarms()
		wait, err := o.schedule.wait(time.Now(), o.frequencies.State(), func() (int64, error) { return o.upstreamBacklog(ctx) })
		if wait > 0 || err != nil {
			return wait, err
		}
		if err := o.beginSweep(ctx); err != nil {
			return 0, err
		}
	}
	return 0, o.continueSweep(ctx)
}

func (o *owner) mayHaveAlarms() bool { return !o.options.Brief && o.ranker.HasLeeway() }

// beginSweep goes by the alarms if there are any. A full sweep sets them, unless a bulk load would have to pay for that.
func (o *owner) beginSweep(ctx context.Context) error {
	// A share that is written but not yet read would outdate the whole sweep.
	if err := o.frequencies.CatchUp(ctx); err != nil {
		return err
	}
	state := o.frequencies.State()
	bulk := o.schedule.followsBulk(state)
	o.schedule.beginSweep(state)
	if !bulk && o.alarms != nil && !o.alarms.wornOut(o.tally.Documents()) {
		o.sweep = sweep{kind: sweepPartial, moves: o.tally.Moved()}
		o.tally.View(func(corpus frequency.View) { o.sweep.moves = append(o.sweep.moves, sizeMoves(corpus.Size())...) })
		return nil
	}
	o.sweep = sweep{kind: sweepFull}
	return o.resetAlarms(!bulk && o.mayHaveAlarms())
}

// resetAlarms drops the alarms, and starts new ones if they are wanted.
func (o *owner) resetAlarms(wanted bool) error {
	o.alarms = nil
	o.tally.Watch(wanted)
	lists, tickets := o.cache.Table(o.partition.Index, 'a'), o.cache.Table(o.partition.Index, 't')
	if wanted {
		o.alarms = newAlarms(lists, tickets)
	}
	return errors.Join(lists.Clear(), tickets.Clear())
}

func (o *owner) continueSweep(ctx context.Context) error {
	began, step := time.Now(), o.stepFull
	if o.sweep.kind == sweepPartial {
		step = o.stepPartial
	}
	done, err := step(ctx, began.Add(sweepStep))
	if err == nil {
		err = o.flush(ctx)
	}
	o.sweep.cost += time.Since(began)
	if err != nil || !done {
		return err
	}
	o.sweepSeconds.Observe(o.sweep.cost.Seconds())
	if o.sweep.kind == sweepFull && o.alarms != nil {
		o.schedule.endSweep(time.Now(), 0) // the next will be partial, and needs no rest
		return o.alarms.write(0)
	}
	o.schedule.endSweep(time.Now(), o.sweep.cost)
	return nil
}

// stepFull checks documents until the deadline, and reports whether none is left.
func (o *owner) stepFull(ctx context.Context, deadline time.Time) (done bool, err error) {
	done = true
	// A sweep visits each id once, so it never needs to see its own writes.
	err = o.published.WithCursor(func(published cache.Cursor) error {
		return o.vectors.Scan("", o.sweep.cursor, func(id string, value []byte) error {
			stored, err := decodeVector(value)
			if err != nil {
				return err
			}
			if err := o.checkDrift(ctx, published.Get, id, stored); err != nil || time.Now().Before(deadline) {
				return err
			}
			o.sweep.cursor, done = id+"\x00", false
			return cache.ErrStop
		})
	})
	return done, err
}

// stepPartial is stepFull for the documents whose alarms ring.
func (o *owner) stepPartial(ctx context.Context, deadline time.Time) (done bool, err error) {
	s := &o.sweep
	for ; len(s.moves) > 0 && err == nil && time.Now().Before(deadline); s.moves = s.moves[1:] {
		s.rung, err = o.alarms.ring(s.rung, s.moves[0])
	}
	for ; len(s.moves) == 0 && len(s.rung) > 0 && err == nil && time.Now().Before(deadline); s.rung = s.rung[1:] {
		err = o.checkTicket(ctx, s.rung[0])
	}
	return len(s.moves)+len(s.rung) == 0, err
}

func (o *owner) checkTicket(ctx context.Context, ticket int) error {
	id, offset, err := o.alarms.holder(ticket)
	if err != nil {
		return err
	}
	stored, err := o.vector(id)
	if err != nil || stored.counts == nil || stored.offset != offset {
		return err // a newer version has a ticket of its own
	}
	return o.checkDrift(ctx, o.published.Get, id, stored)
}

// checkDrift republishes a document if the scores that the mirror has for it are missing or have drifted.
func (o *owner) checkDrift(ctx context.Context, mirror func(id string) ([]byte, error), id string, stored storedVector) error {
	o.checked.WithLabelValues(o.sweep.kind).Inc()
	last, err := mirror(id)
	if err != nil {
		return err
	}
	published := &pb.Scores{}
	if last == nil || proto.Unmarshal(last, published) != nil || published.GetVectorOffset() != stored.offset {
		return o.queue(ctx, id, stored, []kafka.Header{record.LoadedAtHeader(stored.loadedAt)}, reasonChanged)
	}
	var drifted bool
	o.tally.View(func(corpus frequency.View) {
		if drifted = o.ranker.Drifted(published, stored.counts, corpus); !drifted {
			o.setAlarms(id, stored, published, corpus)
		}
	})
	if !drifted {
		return nil
	}
	return o.queue(ctx, id, stored, nil, reasonDrifted)
}

// setAlarms takes scores that are within the tolerance in this view.
func (o *owner) setAlarms(id string, stored storedVector, published *pb.Scores, corpus frequency.View) {
	if o.alarms != nil {
		o.alarms.set(id, stored.offset, o.ranker.Leeway(published, stored.counts, corpus), corpus.Size())
	}
}
