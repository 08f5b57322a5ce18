package daemon

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func TestTheCollectorFollowsTheSizeOfTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	growth := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	PaceCollector(TightGrowth)
	large := make([]byte, 2*smallHeap)
	kafkatest.Eventually(t, "a large heap is kept tight", func() bool { return growth() == TightGrowth })
	runtime.KeepAlive(large)
	kafkatest.Eventually(t, "a small heap may more than double", func() bool { return growth() > UsualGrowth })
}

func TestALatePercentageCostsAtMostOneMoreHeap(t *testing.T) {
	for _, least := range []int{TightGrowth, UsualGrowth} {
		for live := uint64(0); live <= 2*smallHeap; live += 1 << 20 {
			if growth := growthAt(live, least); growth < least || growth > least+100 {
				t.Errorf("with %d MB live, a growth of %d%% became %d%%", live>>20, least, growth)
			}
		}
	}
}
