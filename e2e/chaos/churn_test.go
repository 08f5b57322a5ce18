package chaos_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/pipeline/record"
)

const (
	changeEvery = 250 * time.Millisecond
	// offloadedWords makes a text whose term vector is past the offload threshold too.
	offloadedWords = 400
)

// churn adds, updates, renames, deletes and re-creates documents, both whole
// objects and the rows of collections.
type churn struct {
	bucket *rig.Bucket
	count  func(figure string, n int)

	mu     sync.Mutex
	random *rand.Rand
	live   []bool // by document number
	// pinned documents were hit by a fault. They are left alone until the next
	// checkpoint, since a new version would cover the damage up.
	pinned  map[string]bool
	recent  []int  // the documents written, oldest first
	edited  string // the collection written last
	changes int
}

func newChurn(bucket *rig.Bucket, random *rand.Rand, filled int, count func(string, int)) *churn {
	live := slices.Concat(slices.Repeat([]bool{true}, filled), make([]bool, filled/4))
	return &churn{bucket: bucket, count: count, random: random, live: live, pinned: map[string]bool{}}
}

// repeat calls step every so often, until told to stop.
func repeat(ctx context.Context, every time.Duration, until <-chan struct{}, step func(context.Context) error) error {
	for {
		select {
		case <-until:
			return nil
		case <-time.After(every):
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
}

func (c *churn) step(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	some, free := c.pick(true), c.pick(false)
	switch dice := c.random.IntN(13); {
	case dice < 5 && c.wantsMore():
		return c.put(ctx, free, rig.Page(c.random))
	case dice < 5:
		return c.remove(ctx, some)
	case dice < 6:
		return errors.Join(c.put(ctx, free, c.bucket.Texts()[c.bucket.ID(some)]), c.remove(ctx, some))
	case dice < 10:
		return c.put(ctx, some, rig.Page(c.random))
	default:
		return c.changeCollection(ctx)
	}
}

// wantsMore keeps a fifth of the numbers free. A late write needs a deleted document
// to bring back, and a corpus left to chance fills every gap in a long round.
func (c *churn) wantsMore() bool {
	free := 0
	for _, live := range c.live {
		if !live {
			free++
		}
	}
	return free > len(c.live)/5
}

// pick returns a document that is not pinned, or a new number if it finds none.
func (c *churn) pick(live bool) int {
	for _, number := range c.random.Perm(len(c.live)) {
		if c.live[number] == live && !c.pinned[c.bucket.ID(number)] {
			return number
		}
	}
	c.live = append(c.live, false)
	return len(c.live) - 1
}

func (c *churn) put(ctx context.Context, number int, text string) error {
	c.live[number], c.recent = true, append(c.recent, number)
	c.changes++
	return c.bucket.Put(ctx, c.bucket.ID(number), text)
}

func (c *churn) remove(ctx context.Context, number int) error {
	c.live[number] = false
	c.changes++
	return c.bucket.Remove(ctx, c.bucket.ID(number))
}

// burst updates enough documents, with long texts, to keep every instance busy for a moment.
func (c *churn) burst(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	for range 2 * rig.Partitions {
		err = errors.Join(err, c.put(ctx, c.pick(true), rig.Text(c.random, offloadedWords)))
	}
	return errors.Join(err, c.changeCollection(ctx))
}

// overtake updates or deletes the documents written last, which are those in flight.
func (c *churn) overtake(ctx context.Context) error {
	const inFlight = 20
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.editRows(ctx, c.edited)
	c.pinned[c.edited] = true
	for i, number := range c.recent[max(0, len(c.recent)-inFlight):] {
		c.pinned[c.bucket.ID(number)] = true
		if i%3 == 0 {
			err = errors.Join(err, c.remove(ctx, number))
		} else {
			err = errors.Join(err, c.put(ctx, number, rig.Page(c.random)))
		}
	}
	return err
}

func (c *churn) pin(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pinned[id] = true
}

// anyID returns the id of a document or row that is not pinned, and may not exist.
func (c *churn) anyID(random *rand.Rand) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		id := c.bucket.ID(random.IntN(len(c.live)))
		if random.IntN(3) == 0 {
			id = record.RowID(c.bucket.Collection(random.IntN(collections)), rowKey(random.IntN(rowKeys)))
		}
		if !c.pinned[id] && !c.pinned[record.ObjectOf(id)] {
			return id
		}
	}
}

func (c *churn) unpinAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.pinned)
}
