package segment

import (
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
)

// numbers is a list of numbers of one width, which is the fewest bytes that hold the largest.
// They are followed by eight bytes for their count and width, so a list is read from its end.
type numbers struct {
	data         []byte
	count, width int
}

const trailerBytes = 8

// readNumbers returns the list at the end of the data, and what is before it. A damaged list is empty.
func readNumbers(data []byte) (list numbers, before []byte) {
	end := len(data) - trailerBytes
	if end < 0 {
		return numbers{}, nil
	}
	trailer := binary.LittleEndian.Uint64(data[end:])
	count, width := int(trailer>>8), int(trailer&0xff)
	if width < 1 || width > 8 || count*width > end {
		return numbers{}, nil
	}
	start := end - count*width
	return numbers{data: data[start:], count: count, width: width}, data[:start]
}

// at returns 0 outside the list.
func (n *numbers) at(i int) uint64 {
	if i < 0 || i >= n.count {
		return 0
	}
	return binary.LittleEndian.Uint64(n.data[i*n.width:]) & (1<<(8*uint(n.width)) - 1)
}

// table is a list of byte strings, followed by the numbers at which they end.
type table struct {
	data []byte
	ends numbers
}

func readTable(data []byte) table {
	ends, before := readNumbers(data)
	return table{data: before, ends: ends}
}

func (t *table) len() int { return t.ends.count }

// at returns nothing outside the table, or where it is damaged.
func (t *table) at(i int) []byte {
	start, end := t.ends.at(i-1), t.ends.at(i)
	if start > end || end > uint64(len(t.data)) {
		return nil
	}
	return t.data[start:end:end]
}

// output is a segment being written. Without a file, it stays whole in the buffer.
type output struct {
	buffer  []byte
	file    io.Writer
	flushed int
	err     error // the file's first
}

const flushBytes = 256 << 10

func (o *output) size() int { return o.flushed + len(o.buffer) }

func (o *output) flush() {
	if o.err == nil {
		_, o.err = o.file.Write(o.buffer)
	}
	o.flushed, o.buffer = o.size(), o.buffer[:0]
}

func (o *output) bytes(data []byte) { o.buffer = append(o.buffer, data...) }
func (o *output) text(text string)  { o.buffer = append(o.buffer, text...) }
func (o *output) varint(n uint64)   { o.buffer = binary.AppendUvarint(o.buffer, n) }

func (o *output) numbers(list []uint64) {
	width := 1
	if len(list) > 0 {
		width = max(1, (bits.Len64(slices.Max(list))+7)/8)
	}
	for _, n := range list {
		o.buffer = binary.LittleEndian.AppendUint64(o.buffer, n)[:len(o.buffer)+width]
	}
	o.buffer = binary.LittleEndian.AppendUint64(o.buffer, uint64(len(list))<<8|uint64(width))
}

// tableWriter makes a table of what is written to the output, which may be other tables.
type tableWriter struct {
	out   *output
	start int
	ends  []uint64
}

func (o *output) table() *tableWriter {
	return &tableWriter{out: o, start: o.size()}
}

// end makes an item of what has been written since the last.
func (t *tableWriter) end() {
	t.ends = append(t.ends, uint64(t.out.size()-t.start))
	if t.out.file != nil && len(t.out.buffer) >= flushBytes {
		t.out.flush()
	}
}

func (t *tableWriter) close() { t.out.numbers(t.ends) }

// varints reads numbers in turn.
type varints []byte

// next returns 0 where they end or are damaged, and leaves none after that.
func (v *varints) next() uint64 {
	n, size := binary.Uvarint(*v)
	if size <= 0 {
		*v = nil
		return 0
	}
	*v = (*v)[size:]
	return n
}
