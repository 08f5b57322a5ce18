// Package memo keeps the answers to slow questions, and works each out once however many ask.
package memo

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

const (
	// So many computations at a time go on for so long after their askers have gone. Others end with them.
	maxLasting  = 2
	lastingTime = 15 * time.Minute

	// alwaysKept questions stay whatever their size, or the slowest answers could never be fetched.
	alwaysKept = 2
)

// Question is something to work out from data that changes.
type Question struct {
	Key string
	// Version is that of the data. The empty one is unknown, and equals no other.
	Version string
	// Compute returns the answer, which must not change afterwards, and the bytes that it takes.
	Compute func(context.Context) (value any, bytes int64, err error)
}

// Answer is what Compute gave.
type Answer struct {
	Value any
	Bytes int64
	// Stale means that it is of an earlier version, since the current one's was not ready in time.
	Stale bool

	version string
	began   time.Time
}

// entry has a question's newest answer, and the one that was last handed out. They are mostly the same.
type entry struct{ newest, given *Answer }

func (e entry) bytes() int64 {
	if e.given != nil && e.given != e.newest {
		return e.newest.Bytes + e.given.Bytes
	}
	return e.newest.Bytes
}

// Cache is safe for concurrent use.
type Cache struct {
	life    context.Context
	end     context.CancelFunc
	flights singleflight.Group
	lasting *semaphore.Weighted

	mu      sync.Mutex
	entries *simplelru.LRU[string, entry]
	room    int64
}

// New returns a cache of so many bytes, from which the questions go that were asked longest ago.
func New(bytes int64) *Cache {
	c := &Cache{room: bytes, lasting: semaphore.NewWeighted(maxLasting)}
	c.life, c.end = context.WithCancel(context.Background())
	c.entries, _ = simplelru.NewLRU[string, entry](math.MaxInt, nil) // fails only for a size below 1
	return c
}

// Close ends the computations that would outlive their askers, and waits for them.
func (c *Cache) Close() {
	c.end()
	_ = c.lasting.Acquire(context.Background(), maxLasting) // fails only with its context
	c.lasting.Release(maxLasting)
}

// Given returns the value that Answer last gave for a key, whatever its age, or nil.
func (c *Cache) Given(key string) any {
	if given := c.get(key).given; given != nil {
		return given.Value
	}
	return nil
}

// errGivenUp is the end of a computation whose first asker or whose time has gone. Whoever still waits starts another.
var errGivenUp = errors.New("the computation was given up")

// Answer returns the answer for the question's version, or one that was begun after the call. If there is
// an earlier one, it waits for half the time to ctx's deadline at most, and then returns that.
func (c *Cache) Answer(ctx context.Context, q Question) (Answer, error) {
	asked, known := time.Now(), c.get(q.Key).newest
	for !known.serves(q, asked) {
		var impatient <-chan time.Time
		if deadline, limited := ctx.Deadline(); limited && known != nil {
			impatient = time.After(time.Until(asked.Add(deadline.Sub(asked) / 2)))
		}
		select {
		case <-ctx.Done():
			return Answer{}, ctx.Err()
		case <-impatient:
			stale := c.give(q.Key, known)
			stale.Stale = true
			return stale, nil
		case result := <-c.flights.DoChan(q.Key, func() (any, error) { return c.compute(ctx, q, asked) }):
			if result.Err == nil {
				known, _ = result.Val.(*Answer)
			} else if !errors.Is(result.Err, errGivenUp) || c.life.Err() != nil {
				return Answer{}, result.Err
			}
		}
	}
	return c.give(q.Key, known), nil
}

func (a *Answer) serves(q Question, asked time.Time) bool {
	return a != nil && (q.Version != "" && a.version == q.Version || !a.began.Before(asked))
}

func (c *Cache) compute(ctx context.Context, q Question, asked time.Time) (answer *Answer, err error) {
	if known := c.get(q.Key).newest; known.serves(q, asked) { // since the asker looked
		return known, nil
	}
	if ctx.Err() != nil {
		return nil, errGivenUp
	}
	if c.lasting.TryAcquire(1) {
		defer c.lasting.Release(1)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(c.life, lastingTime)
		defer cancel()
	}
	answer = &Answer{version: q.Version, began: time.Now()}
	answer.Value, answer.Bytes, err = q.Compute(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, errGivenUp
	case err != nil:
		return nil, err
	}
	answer.Bytes += int64(len(q.Key))
	c.update(q.Key, func(e *entry) { e.newest = answer })
	return answer, nil
}

func (c *Cache) give(key string, answer *Answer) Answer {
	c.update(key, func(e *entry) { e.newest, e.given = cmp.Or(e.newest, answer), answer })
	return *answer
}

func (c *Cache) get(key string) entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.entries.Get(key)
	return e
}

func (c *Cache) update(key string, change func(*entry)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.entries.Get(key)
	if found {
		c.room += e.bytes()
	}
	change(&e)
	c.room -= e.bytes()
	c.entries.Add(key, e)
	for c.room < 0 && c.entries.Len() > alwaysKept {
		_, oldest, _ := c.entries.RemoveOldest()
		c.room += oldest.bytes()
	}
}
