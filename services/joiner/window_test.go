package joiner

import (
	"fmt"
	"testing"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func TestEvictionLeavesOnlyTheWindow(t *testing.T) {
	t.Parallel()
	const minute, day = 60_000, 24 * 60
	w := newWindow()
	for at := range int64(day) {
		id := fmt.Sprintf("%016x-%016x", at, at)
		w.add(newRow(id, &pb.JoinedSearch{Opening: &pb.Opening{Time: at * minute, Rank: 1}}), day*minute)
		w.add(newRow(id, &pb.JoinedSearch{Search: &pb.Search{Time: at * minute}}), day*minute)
	}
	w.evict()
	if len(w.rows) != 2*41 || len(w.tabs) != 41 || len(w.early) != 41 {
		t.Errorf("%d rows, %d tabs and %d early openings are left of a day with one of each a minute", len(w.rows), len(w.tabs), len(w.early))
	}
}
