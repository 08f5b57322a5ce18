package pdf

import (
	"runtime/debug"

	"github.com/tetratelabs/wazero/experimental"
)

// ordinaryMemory is more than a manual of several hundred pages needs.
const ordinaryMemory = 64 << 20

// memory is an instance's memory. Left to wazero it is copied at each small
// step, and a bomb's discarded copies come to several times the limit.
type memory struct {
	bytes []byte
	limit uint64
}

func newMemory(_, limit uint64) experimental.LinearMemory { return &memory{limit: limit} }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		capacity := m.limit
		if size <= ordinaryMemory {
			capacity = min(size+size/2, m.limit)
		} else {
			debug.FreeOSMemory() // or the last large instance would still lie beside this one
		}
		m.bytes = append(make([]byte, 0, capacity), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free leaves the bytes to the collector, since an interrupted call may still be using them.
func (*memory) Free() {}
