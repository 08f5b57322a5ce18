package loader

import (
	"testing"
	"time"
)

func TestAWatchThatAlwaysHasNewsRecordsTwiceAMinute(t *testing.T) {
	t.Parallel()
	r, now := &ration{}, time.Now()
	recordedInAnHour := func() (records int) {
		for range 3600 {
			now = now.Add(time.Second)
			if r.take(now) {
				records++
			}
		}
		return records
	}
	if first, second := recordedInAnHour(), recordedInAnHour(); first != newsBurst+119 || second != 120 {
		t.Errorf("%d records in the first hour, and %d in the second", first, second)
	}
}
