package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
)

const (
	positionKey = 0
	entryKey    = 1
	summaryKey  = 2
)

// Table is a sorted map that mirrors one partition of a topic up to a position.
type Table struct {
	cache  *Cache
	prefix []byte
}

// Table returns a partition's table of the given name.
func (c *Cache) Table(partition int, name byte) Table {
	return Table{c, append(partitionPrefix(partition), name)}
}

func partitionPrefix(partition int) []byte {
	return binary.BigEndian.AppendUint32(nil, uint32(partition))
}

// Drop empties all of a partition's tables.
func (c *Cache) Drop(partition int) error {
	return c.check(c.db.DeleteRange(partitionPrefix(partition), partitionPrefix(partition+1), pebble.NoSync))
}

// check blames the cache for any failure, its own or one found in the background.
func (c *Cache) check(err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case c.damaged.Load():
		return ErrDamaged
	}
	return nil
}

func (t Table) key(kind byte, id string) []byte {
	key := make([]byte, 0, len(t.prefix)+1+len(id))
	return append(append(append(key, t.prefix...), kind), id...)
}

// Get returns a copy of the value, or nil if there is none.
func (t Table) Get(id string) ([]byte, error) { return t.get(t.key(entryKey, id)) }

func (t Table) get(key []byte) ([]byte, error) {
	value, closer, err := t.cache.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, t.cache.check(err)
	}
	value = append([]byte{}, value...)
	return value, t.cache.check(closer.Close())
}

// Position returns the offset that the table has been brought up to.
func (t Table) Position() (int64, error) {
	value, err := t.get(t.key(positionKey, ""))
	position, _ := binary.Varint(value)
	return position, err
}

// Change sets an entry, or removes it if Value is nil.
type Change struct {
	ID    string
	Value []byte
}

// Apply makes the changes and moves the position, all or nothing.
func (t Table) Apply(position int64, changes ...Change) error {
	return t.ApplyWithSummary(position, nil, changes...)
}

// Summary returns what was last stored by ApplyWithSummary, or nil.
func (t Table) Summary() ([]byte, error) { return t.get(t.key(summaryKey, "")) }

// ApplyWithSummary is Apply for a table whose user keeps a summary of all its entries. A nil one is not stored.
func (t Table) ApplyWithSummary(position int64, summary []byte, changes ...Change) error {
	batch := t.cache.db.NewBatch()
	defer batch.Close()
	err := batch.Set(t.key(positionKey, ""), binary.AppendVarint(nil, position), nil)
	if summary != nil {
		err = errors.Join(err, batch.Set(t.key(summaryKey, ""), summary, nil))
	}
	for _, change := range changes {
		if change.Value == nil {
			err = errors.Join(err, batch.Delete(t.key(entryKey, change.ID), nil))
		} else {
			err = errors.Join(err, batch.Set(t.key(entryKey, change.ID), change.Value, nil))
		}
	}
	if err == nil {
		err = batch.Commit(pebble.NoSync)
	}
	return t.cache.check(err)
}

// Append adds each value to the end of its entry, without reading that.
func (t Table) Append(additions ...Change) (err error) {
	slices.SortFunc(additions, func(a, b Change) int { return strings.Compare(a.ID, b.ID) }) // in order, they go in far faster
	batch := t.cache.db.NewBatch()
	defer batch.Close()
	for _, addition := range additions {
		err = errors.Join(err, batch.Merge(t.key(entryKey, addition.ID), addition.Value, nil))
	}
	if err == nil {
		err = batch.Commit(pebble.NoSync)
	}
	return t.cache.check(err)
}

// Clear empties the table.
func (t Table) Clear() error {
	// Every later read must look at a deleted range, so none is written for nothing.
	return t.iterate("", "", func(iterator *pebble.Iterator) error {
		if !iterator.First() {
			return nil
		}
		return t.cache.check(t.cache.db.DeleteRange(t.prefix, after(t.prefix), pebble.NoSync))
	})
}

// ErrStop ends a Scan early without an error.
var ErrStop = errors.New("stop scanning")

// Scan visits, in order, the entries whose ids start with prefix and are not
// before from. The value is valid only during the call.
func (t Table) Scan(prefix, from string, visit func(id string, value []byte) error) error {
	return t.iterate(prefix, from, func(iterator *pebble.Iterator) (err error) {
		for valid := iterator.First(); valid && err == nil; valid = iterator.Next() {
			var value []byte
			if value, err = iterator.ValueAndErr(); err == nil { // else Close says that the cache is damaged
				err = visit(string(iterator.Key()[len(t.prefix)+1:]), value)
			}
		}
		if errors.Is(err, ErrStop) {
			return nil
		}
		return err
	})
}

func (t Table) iterate(prefix, from string, use func(*pebble.Iterator) error) error {
	iterator, err := t.cache.db.NewIter(&pebble.IterOptions{LowerBound: t.key(entryKey, max(prefix, from)), UpperBound: after(t.key(entryKey, prefix))})
	if err != nil {
		return t.cache.check(err)
	}
	return errors.Join(use(iterator), t.cache.check(iterator.Close()))
}

// after returns the first key that is beyond all those with the prefix.
func after(prefix []byte) []byte {
	end := slices.Clone(prefix)
	for bytes.HasSuffix(end, []byte{0xff}) {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

// Cursor looks up ids in ascending order, far more cheaply than Get. It sees
// the table as it was when the cursor was opened.
type Cursor struct {
	table    Table
	iterator *pebble.Iterator
}

// WithCursor calls use with a cursor on the table.
func (t Table) WithCursor(use func(Cursor) error) error {
	return t.iterate("", "", func(iterator *pebble.Iterator) error { return use(Cursor{t, iterator}) })
}

// Get returns the value, which is valid until the next call, or nil if there is none.
func (c Cursor) Get(id string) ([]byte, error) {
	key := c.table.key(entryKey, id)
	if !c.iterator.SeekGE(key) || !bytes.Equal(c.iterator.Key(), key) {
		return nil, c.table.cache.check(c.iterator.Error())
	}
	value, err := c.iterator.ValueAndErr()
	if value == nil {
		value = []byte{}
	}
	return value, c.table.cache.check(err)
}
