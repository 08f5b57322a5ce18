package progress_test

import (
	"testing"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/platform/kafka"
)

func TestARebuildEndsOnceItKeepsUpWithTheTraffic(t *testing.T) {
	t.Parallel()
	const never, perSecond = -1, 1000
	end := func(second int64) int64 { return 100*perSecond + second*perSecond }
	for name, c := range map[string]struct {
		commit func(second int64) int64 // of one partition; the other has no lag
		swept  int64
		want   int64 // the second at which it ends
	}{
		"a second behind":     {func(s int64) int64 { return end(s - 1) }, 0, 21},
		"a few records wait":  {func(s int64) int64 { return end(s) - 10 }, 0, 21},
		"after a bulk load":   {func(s int64) int64 { return min(3*perSecond*s, end(s-1)) }, 0, 55},
		"a minute behind":     {func(s int64) int64 { return end(s - 60) }, 0, never},
		"a stuck partition":   {func(int64) int64 { return 0 }, 0, never},
		"scores that are due": {func(s int64) int64 { return end(s - 1) }, -1, never},
	} {
		pace, got := progress.Pace{Window: 20 * time.Second}, int64(never)
		for second := int64(0); second < 1000 && got == never; second++ {
			if pace.Observe(time.Unix(second, 0), &progress.Report{
				Stages:     []progress.Stage{{Lag: end(second) - c.commit(second)}, {}, {}, {}},
				Watermarks: []progress.Watermark{{Swept: c.swept}},
				Commits:    []map[string][]kafka.Commit{{"in": {{Offset: end(second)}, {Offset: c.commit(second)}}}},
				Ends:       kafka.Offsets{"in": {end(second), end(second)}},
			}) {
				got = second
			}
		}
		if got != c.want {
			t.Errorf("%s: it ends at second %d, want %d", name, got, c.want)
		}
	}
}
