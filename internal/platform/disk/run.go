package disk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"
	"slices"
	"sort"
)

const (
	// blockBytes is what a lookup reads. Memory holds one key for each block.
	blockBytes = 4 << 10
	// memoryRunBytes is the size of the largest run that stays in memory.
	memoryRunBytes = 2 << 20
	writeBytes     = 64 << 10
)

// run is a sorted list of keys and values, in blocks. Each pair is the length of its key, that
// of its value plus one, and the two. A deletion has no value, and a zero for its length.
type run struct {
	file *os.File // or nil
	// data is the whole run or, with a file, what has yet to be written.
	data    []byte
	size    int
	blocks  []block
	lookups cursor
	err     error // in writing
}

type block struct {
	first string
	start int
}

func newRun(file *os.File, room int) *run {
	r := &run{file: file, data: make([]byte, 0, room)}
	r.lookups.run = r
	return r
}

func (r *run) add(key, value []byte) {
	if len(r.blocks) == 0 || r.size-r.blocks[len(r.blocks)-1].start >= blockBytes {
		r.blocks = append(r.blocks, block{string(key), r.size})
	}
	before, valueMark := len(r.data), 0
	if value != nil {
		valueMark = len(value) + 1
	}
	r.data = binary.AppendUvarint(r.data, uint64(len(key)))
	r.data = binary.AppendUvarint(r.data, uint64(valueMark))
	r.data = append(append(r.data, key...), value...)
	r.size += len(r.data) - before
	if len(r.data) >= writeBytes {
		r.flush()
	}
}

func (r *run) flush() {
	if r.file != nil && r.err == nil {
		_, r.err = r.file.Write(r.data)
		r.data = r.data[:0]
	}
}

func closeRuns(runs []*run) {
	for _, r := range runs {
		if r.file != nil {
			removeTemp(r.file)
		}
	}
}

// mergeRuns makes one run of several, of this size together. Deletions are needed only while there are older runs.
func mergeRuns(runs []*run, size int, keepDeletions bool) (*run, error) {
	merged := newRun(nil, min(size, 2*writeBytes))
	if size > memoryRunBytes {
		var err error
		if merged.file, err = createTemp(); err != nil {
			return nil, err
		}
	} else {
		merged.data = slices.Grow(merged.data, size)
	}
	err := merge(runs, "", func(key, value []byte) bool {
		if value != nil || keepDeletions {
			merged.add(key, value)
		}
		return merged.err == nil
	})
	merged.flush()
	if err := cmp.Or(err, merged.err); err != nil {
		closeRuns([]*run{merged})
		return nil, err
	}
	return merged, nil
}

// merge yields, from a key on, each key with its value in the last run that has it.
func merge(runs []*run, from string, yield func(key, value []byte) bool) (err error) {
	cursors := make([]*cursor, len(runs))
	for i, r := range runs {
		cursors[i] = &cursor{run: r}
		if !cursors[i].seek(from) {
			cursors[i].next()
		}
	}
	ended := func(c *cursor) bool {
		if c.err != nil {
			err = c.err
		}
		return c.ended
	}
	for {
		cursors = slices.DeleteFunc(cursors, ended)
		if len(cursors) == 0 || err != nil {
			return err
		}
		least := leastOf(cursors)
		if !yield(least.key, least.value) {
			return nil
		}
		least.next()
	}
}

// leastOf returns the last of the cursors that are at the least key, and moves the others on.
func leastOf(cursors []*cursor) *cursor {
	least := cursors[0]
	for _, c := range cursors[1:] {
		order := bytes.Compare(c.key, least.key)
		if order == 0 {
			least.next()
		}
		if order <= 0 {
			least = c
		}
	}
	return least
}

// cursor is a place in a run.
type cursor struct {
	run        *run
	key, value []byte
	ended      bool
	err        error

	block  int
	data   []byte // the block, or nil before the first
	rest   []byte // of the block, after the key
	buffer []byte
}

// seek moves to the first key that is not before this one, and reports whether the block
// that would hold it has any. If not, next moves there.
func (c *cursor) seek(key string) bool {
	blocks := c.run.blocks
	if len(blocks) == 0 {
		return false
	}
	inBlock := c.data != nil && blocks[c.block].first <= key && (c.block+1 == len(blocks) || key < blocks[c.block+1].first)
	if !inBlock {
		after := sort.Search(len(blocks), func(i int) bool { return blocks[i].first > key })
		c.load(max(after-1, 0))
	}
	if !inBlock || string(c.key) > key {
		c.rest = c.data
		c.step()
	}
	for string(c.key) < key && len(c.rest) > 0 {
		c.step()
	}
	return c.err == nil && string(c.key) >= key
}

func (c *cursor) next() {
	if len(c.rest) == 0 && c.block+1 < len(c.run.blocks) {
		c.load(c.block + 1)
	}
	c.step()
}

func (c *cursor) load(block int) {
	r := c.run
	start, end := r.blocks[block].start, r.size
	if block+1 < len(r.blocks) {
		end = r.blocks[block+1].start
	}
	if c.block == block && c.data != nil {
		return
	}
	if r.file == nil {
		c.data = r.data[start:end]
	} else {
		c.buffer = slices.Grow(c.buffer[:0], end-start)
		c.data = c.buffer[:end-start]
		if _, err := r.file.ReadAt(c.data, int64(start)); err != nil {
			c.data, c.err = nil, err
		}
	}
	c.block, c.rest = block, c.data
}

// step reads the block's next pair.
func (c *cursor) step() {
	c.ended = len(c.rest) == 0
	if c.ended {
		return
	}
	keySize, n := binary.Uvarint(c.rest)
	valueMark, m := binary.Uvarint(c.rest[n:])
	pair := c.rest[n+m:]
	c.key, c.value, c.rest = pair[:keySize], nil, pair[keySize:]
	if valueMark > 0 {
		c.value, c.rest = c.rest[:valueMark-1], c.rest[valueMark-1:]
	}
}
