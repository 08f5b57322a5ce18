package searchlog

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func nextSearch(t *testing.T, w *Writer) *pb.Search {
	t.Helper()
	search, isSearch := (<-w.queue).value.(*pb.Search)
	if !isSearch {
		t.Fatal("the next event is no search")
	}
	return search
}

func TestAFullQueueDropsEventsAndTheNextSearchTellsHowMany(t *testing.T) {
	t.Parallel()
	w := NewWriter(nil)
	for range queueLength + 2 {
		w.Search("", "oil", 1)
	}
	w.Opening(NewID(""), 1, "")
	for range queueLength {
		if search := nextSearch(t, w); search.GetDropped() != 0 {
			t.Fatalf("a search from before the drops: %v", search)
		}
	}
	w.Search("", "gas", 1)
	w.Search("", "coal", 1)
	got := []uint64{nextSearch(t, w).GetDropped(), nextSearch(t, w).GetDropped(), uint64(testutil.ToFloat64(w.dropped))}
	if !slices.Equal(got, []uint64{3, 0, 3}) {
		t.Errorf("the next two searches and the metric tell of %v dropped events", got)
	}
}

func TestALongQueryIsCutBetweenCharacters(t *testing.T) {
	t.Parallel()
	w := NewWriter(nil)
	w.Search("", strings.Repeat("鯨", 5000), 0)
	if got := nextSearch(t, w).GetQuery(); got != strings.Repeat("鯨", 333)+"…" {
		t.Errorf("logged as %q", got)
	}
}

func TestABatchSpansLessThanTheGracePeriod(t *testing.T) {
	t.Parallel()
	w, began := NewWriter(nil), time.Now()
	for _, after := range []time.Duration{0, time.Minute, 5 * time.Minute, 6 * time.Minute, time.Hour} {
		w.offer(event{time: began.Add(after)})
	}
	var sizes []int
	for w.Waiting() > 0 {
		size := len(w.nextBatch())
		sizes, w.taken = append(sizes, size), w.taken[size:]
	}
	if !slices.Equal(sizes, []int{3, 1, 1}) {
		t.Errorf("batches of %v", sizes)
	}
}

func TestATabsSearchesShareAPartitionAndNothingElse(t *testing.T) {
	t.Parallel()
	a, b, other, none := NewID("tab"), NewID("tab"), NewID("another"), NewID("")
	if a == b || a.Tab() != b.Tab() || a.Tab() == other.Tab() || none.Tab() == NewID("").Tab() || !a.Valid() || !none.Valid() {
		t.Errorf("ids %s, %s, %s and %s", a, b, other, none)
	}
	if got, want := a.Partition(4096), kafka.PartitionFor([]byte(b.Tab()), 4096); got != want {
		t.Errorf("partition %d, want %d", got, want)
	}
}
