package pdf

import (
	"bytes"
	"io"
	"runtime/debug"

	"github.com/klauspost/compress/zlib"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// ordinaryMemory is more than a manual of several hundred pages needs.
	ordinaryMemory = 64 << 20
	// usualMemory is what an instance takes for most files.
	usualMemory = 32 << 20
	// PDFium holds a stream several times over while it unpacks it, so one of
	// this size takes an instance past ordinaryMemory.
	largeStream = 12 << 20
	maxRatio    = 1040 // deflate cannot do better
)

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

// Memory estimates what reading a file takes. It has to be known beforehand,
// since an instance that waited for memory would keep its slot from the files
// that could free some. Streams that are encrypted or not deflated go unnoticed.
func (e *Engine) Memory(data []byte) int64 {
	for rest := data; ; {
		before, after, found := bytes.Cut(rest, []byte("stream"))
		if !found {
			return usualMemory
		}
		var stream []byte
		stream, rest, _ = bytes.Cut(after, []byte("endstream"))
		dictionary := before[bytes.LastIndex(before, []byte("obj"))+1:]
		isImage := bytes.Contains(dictionary, []byte("/Image")) // which reading text never unpacks
		if !isImage && len(stream) > largeStream/maxRatio && isLarge(stream) {
			return e.memory
		}
	}
}

// MemoryScanned is Memory for a reading with OCR, which unpacks images.
func (e *Engine) MemoryScanned(data []byte) int64 {
	if bytes.Contains(data, []byte("/Image")) {
		return e.memory
	}
	return e.Memory(data)
}

func isLarge(stream []byte) bool {
	r, err := zlib.NewReader(bytes.NewReader(bytes.TrimLeft(stream, " \r\n")))
	if err != nil {
		return false
	}
	size, _ := io.CopyN(io.Discard, r, largeStream) // a damaged stream counts as far as it goes
	return size == largeStream
}
