package frequency

import "slices"

// Whole reports whether every share that was read is a snapshot and all its patches.
func (t *Table) Whole() bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return !slices.ContainsFunc(t.shares, func(s share) bool { return s.next > 0 && !s.history.whole })
}
