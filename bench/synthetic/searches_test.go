package synthetic

import (
	"slices"
	"testing"
	"time"
)

func TestASearchLogRepeatsAndIsALittleOutOfOrder(t *testing.T) {
	t.Parallel()
	const count = 10_000
	end := time.UnixMilli(1e12)
	events := SearchLog(count, end, time.Hour)
	if len(events) != count || !slices.Equal(events, SearchLog(count, end, time.Hour)) {
		t.Fatalf("got %d events, or others the second time", len(events))
	}
	searched, openings, early, latest := map[string]bool{}, 0, 0, end.Add(-time.Hour).UnixMilli()
	for _, event := range events {
		latest = max(latest, event.Time)
		if latest > end.UnixMilli() || latest-event.Time > Disorder.Milliseconds() {
			t.Fatalf("%+v comes when the latest time is %d", event, latest)
		}
		if event.Rank == 0 {
			searched[event.ID] = true
			continue
		}
		openings++
		if !searched[event.ID] {
			early++
		}
	}
	if openings < count*3/10 || openings > count*4/10 || early == 0 || early > openings/10 {
		t.Errorf("%d openings, of which %d come before their search", openings, early)
	}
}
