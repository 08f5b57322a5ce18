package embedded

import (
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// An entry's stored value can only be read whole, so each block of a long text is an entry of its own,
// with an equal share of the layout. It has no terms, and is written and deleted in one batch with its document.

// blockID is not UTF-8, so that it is no document's.
func blockID(id string, n int) string {
	sum := sha256.Sum256([]byte(id))
	return "\xff" + string(sum[:18]) + strconv.Itoa(n)
}

// endInBlocks ends a long text's entry, and adds its blocks.
func (b *builder) endInBlocks(id string, s stored) {
	text, layout, count := fulltext.Bytes(s.text), s.layout, search.Blocks(len(s.text))
	s.LongText, s.text, s.layout = len(text), "", nil
	b.end(id, &s)
	share := (len(layout) + count - 1) / count
	for n := range count {
		b.end(blockID(id, n), &stored{text: fulltext.String(search.Nth(text, n, search.BlockBytes)), layout: search.Nth(layout, n, share)})
	}
}

// readBlocks gives a long text's entry the blocks that hold some bytes, and with all of them the layout.
func (v *view) readBlocks(s *stored, from, to int) {
	first, end := from/search.BlockBytes, search.Blocks(min(to, s.LongText))
	size, whole := (end-first)*search.BlockBytes, end-first == search.Blocks(s.LongText)
	if size <= 0 {
		return
	}
	v.lease.Release()
	if !v.reserve(int64(size + size/2)) { // with the layout
		return
	}
	text, buffer := make([]byte, 0, size), make([]byte, 2*search.BlockBytes)
	for n := first; n < end; n++ {
		number, found := v.number(blockID(s.id, n))
		if !found {
			break
		}
		block := v.readStored(number, buffer)
		text = append(text, block.text...)
		if whole && s.layout == nil {
			s.layout = make(fulltext.Layout, 0, end*len(block.layout))
		}
		if whole {
			s.layout = append(s.layout, block.layout...)
		}
	}
	s.start, s.text = first*search.BlockBytes, fulltext.String(text)
	if len(text) != min(size, s.LongText-s.start) {
		v.check(fmt.Errorf("%q lacks some of its text: %w", s.id, search.ErrIndexLost))
	}
}
