package embedded

import (
	"errors"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
)

func TestReplacingATextLeavesNoneOfItsBlocks(t *testing.T) {
	ctx := t.Context()
	index, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	if err := index.Prepare(ctx, 1, search.Stamp{}); err != nil {
		t.Fatal(err)
	}
	for version, blocks := range []int{12, 9, 0, 10, -1} {
		op := search.Op{Version: int64(version), Delete: &search.Deletion{Kind: search.KindDocuments, ID: "a"}}
		if blocks >= 0 {
			op.Delete, op.Document = nil, &search.Document{Header: search.Header{ID: "a"}, Text: strings.Repeat(" ", blocks*search.BlockBytes)}
		}
		outcomes, failure := index.Write(ctx, 1, []search.Op{op})
		entries, err := readOne(ctx, index, 1, search.KindDocuments, func(v *view) int {
			count, err := v.reader.DocCount()
			v.check(err)
			return int(count)
		})
		if err := errors.Join(failure, outcomes[0].Err, err); err != nil || entries != 1+max(0, blocks) {
			t.Errorf("with %d blocks there are %d entries: %v", blocks, entries, err)
		}
	}
}
