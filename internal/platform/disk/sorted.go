package disk

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
)

// pendingBytes is how much is put before it is sorted.
const pendingBytes = 1 << 20

// SortedMap is a map in key order whose memory hardly grows: it is a few sorted runs, of
// which the large ones are temporary files without names. So a small map needs no disk, and
// nothing is left behind by a kill. The zero value is empty.
//
// After a failure of the disk its answers are incomplete, so look at Err before relying
// on them. It is safe for concurrent use, but must not be changed during a Range.
type SortedMap struct {
	mu      sync.Mutex
	pending []change
	size    int    // of pending
	runs    []*run // the oldest first, each over twice the size of the next
	err     error
}

type change struct {
	key   string
	value []byte
	order int
}

// Put sets a key's value, which the map keeps. A nil value deletes the key.
func (m *SortedMap) Put(key string, value []byte) {
	const overhead = 48
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending = append(m.pending, change{key, value, len(m.pending)})
	m.size += overhead + len(key) + len(value)
	if m.size >= pendingBytes {
		m.sortPending()
	}
}

// Add puts a key without a value, as into a set.
func (m *SortedMap) Add(key string) { m.Put(key, []byte{}) }

// Has reports whether the map holds a key.
func (m *SortedMap) Has(key string) bool { return m.Get(key) != nil }

// Get returns a copy of a key's value, or nil. It is quickest for keys in order.
func (m *SortedMap) Get(key string) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sortPending()
	for _, r := range slices.Backward(m.runs) {
		found := r.lookups.seek(key) && string(r.lookups.key) == key
		m.fail(r.lookups.err)
		if found {
			return bytes.Clone(r.lookups.value)
		}
	}
	return nil
}

// Range yields in order the keys that start with a prefix. A value is valid until the next.
func (m *SortedMap) Range(prefix string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		m.mu.Lock()
		m.sortPending()
		runs := slices.Clone(m.runs)
		m.mu.Unlock()
		err := merge(runs, prefix, func(key, value []byte) bool {
			text := string(key)
			return strings.HasPrefix(text, prefix) && (value == nil || yield(text, value))
		})
		m.mu.Lock()
		defer m.mu.Unlock()
		m.fail(err)
	}
}

// Err returns the first failure of the disk.
func (m *SortedMap) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return spoolError(m.err)
}

// Clear empties the map, and forgets a failure. Without it, the files last until the map is collected.
func (m *SortedMap) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	closeRuns(m.runs)
	m.pending, m.size, m.runs, m.err = nil, 0, nil, nil
}

func (m *SortedMap) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// sortPending turns the pending changes into the newest run.
func (m *SortedMap) sortPending() {
	if len(m.pending) > 0 && m.err == nil {
		m.runs = append(m.runs, runOf(m.pending, m.size))
		m.fail(m.mergeNewest())
	}
	clear(m.pending)
	m.pending, m.size = m.pending[:0], 0
}

func runOf(changes []change, size int) *run {
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(strings.Compare(a.key, b.key), a.order-b.order) })
	r := newRun(nil, size)
	for i, c := range changes {
		if i+1 == len(changes) || changes[i+1].key != c.key {
			r.add([]byte(c.key), c.value)
		}
	}
	return r
}

// mergeNewest merges runs of like size, so that there are few and each key is rewritten few times.
func (m *SortedMap) mergeNewest() error {
	first := len(m.runs) - 1
	size := m.runs[first].size
	for first > 0 && m.runs[first-1].size <= 2*size {
		first--
		size += m.runs[first].size
	}
	if first == len(m.runs)-1 {
		return nil
	}
	merged, err := mergeRuns(m.runs[first:], size, first > 0)
	if err != nil {
		return err
	}
	closeRuns(m.runs[first:])
	m.runs = append(slices.Delete(m.runs, first, len(m.runs)), merged)
	return nil
}
