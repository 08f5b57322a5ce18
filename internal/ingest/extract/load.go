package extract

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
)

// zstdBlockSize is how much of a zstd stream may come before its first output.
const zstdBlockSize = 128 << 10

// load reads the whole object before any parser sees it, so that an outage can
// never be taken for a truncated file.
func (j *job) load() ([]byte, error) {
	const smallObject = 16 * charset.HeadSize
	size, limit := j.in.Size, int64(j.opts.MaxObjectSize)
	capacity := int64(charset.HeadSize)
	if size >= 0 && size <= smallObject {
		capacity = size + 1 // the spare byte lets a read report the end
	}
	b := buffer{ctx: j.ctx, r: j.in.Content, data: make([]byte, 0, capacity)}
	fill := func(n int64) error {
		if err := j.timer.Exclude(func() error { return b.fill(n) }); err != nil {
			return fmt.Errorf("read %s: %w", j.in.Name, err)
		}
		return nil
	}
	err := fill(charset.HeadSize)
	if err == nil && !b.ended && formatOf(object{data: b.data}).decompress != nil {
		err = fill(2 * zstdBlockSize)
	}
	if err == nil {
		err = j.screen(object{name: j.in.Name, data: b.data})
	}
	// The size may be unknown or wrong, so room is made step by step.
	for room := max(size, int64(len(b.data))); err == nil; room *= 2 {
		if max(size, int64(len(b.data))) > limit {
			return nil, pastLimit("--max-object-size", "larger than the limit of %v", j.opts.MaxObjectSize)
		}
		if b.ended {
			return b.data, j.hold(max(int64(len(b.data))-j.memory.data, 0))
		}
		room = min(room, limit, math.MaxInt64/2)
		if err = j.hold(room - j.memory.data); err == nil {
			b.data = slices.Grow(b.data, int(room)+1-len(b.data))
			err = fill(room + 1)
		}
	}
	return nil, err
}

// buffer gathers a reader's bytes.
type buffer struct {
	ctx   context.Context
	r     io.Reader
	data  []byte
	ended bool
}

// fill reads until there are n bytes or the reader ends.
func (b *buffer) fill(n int64) error {
	const readSize = 4 << 20 // between looks at the context
	for int64(len(b.data)) < n && !b.ended {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		b.data = slices.Grow(b.data, 1)
		have := len(b.data)
		got, err := b.r.Read(b.data[have:min(int64(cap(b.data)), int64(have+readSize), n)])
		b.data = b.data[:have+got]
		b.ended = err == io.EOF // a wrapped EOF is a broken connection
		if err != nil && !b.ended {
			return err
		}
	}
	return nil
}
