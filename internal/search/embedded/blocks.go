package embedded

import (
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/blevesearch/bleve/v2/document"
	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// An entry's stored values can only be read together, so each block of a long text is an entry
// of its own. It has no terms, and is written and deleted in one batch with its document.
const (
	fieldBlockText   = "block_text"  // stored
	fieldBlockLayout = "block_order" // stored: an equal share of the text's layout
)

// blockID is not UTF-8, so that it is no document's.
func blockID(id string, n int) string {
	sum := sha256.Sum256([]byte(id))
	return "\xff" + string(sum[:18]) + strconv.Itoa(n)
}

func (e *entry) addBlocks(text string, layout fulltext.Layout) {
	count := search.Blocks(len(text))
	share := (len(layout) + count - 1) / count
	for n := range count {
		block := &entry{Document: document.NewDocument(blockID(e.ID(), n))}
		block.add(fieldBlockText, bleve.StoreField, search.Nth(fulltext.Bytes(text), n, search.BlockBytes))
		block.add(fieldBlockLayout, bleve.StoreField, search.Nth(layout, n, share))
		e.blocks = append(e.blocks, block)
	}
	e.size += len(layout)
}

func deleteBlocks(batch *bleve.Batch, old *stored) {
	for n := range search.Blocks(old.LongText) {
		batch.Delete(blockID(old.id, n))
	}
}

// updateBlocks overrides deleteBlocks where the new text has a block too.
func updateBlocks(batch *bleve.Batch, entries []*entry) {
	for _, e := range entries {
		for _, block := range e.blocks {
			batch.Update(block.Document)
		}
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
	keep := func(field string, value []byte) {
		switch {
		case field == fieldBlockText:
			text = append(text, value...)
		case field == fieldBlockLayout && whole:
			if s.layout == nil {
				s.layout = make(fulltext.Layout, 0, end*len(value))
			}
			s.layout = append(s.layout, value...)
		}
	}
	for n := first; n < end; n++ {
		if number, found := v.number(blockID(s.id, n)); found {
			v.visitStored(number, buffer, keep)
		}
	}
	s.start, s.text = first*search.BlockBytes, fulltext.String(text)
	if len(text) != min(size, s.LongText-s.start) {
		v.check(fmt.Errorf("%q lacks some of its text: %w", s.id, search.ErrIndexLost))
	}
}
