package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// How much a heap may grow between collections, in percent.
const (
	UsualGrowth = 100
	// TightGrowth suits a heap that is mostly vocabulary. That holds no
	// pointers, so collecting often costs little.
	TightGrowth = 15
)

// A heap under smallHeap may grow further. Collections would otherwise come
// every few milliseconds, and each empties the pools of Kafka's buffers.
const smallHeap = 28 << 20

// PaceCollector sets the growth anew after every collection, unless GOGC has set it.
func PaceCollector(growth int) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthAt(live[0].Value.Uint64(), growth))
	runtime.AddCleanup(new(*byte), PaceCollector, growth) // a value without a pointer may never be freed
}

func growthAt(live uint64, least int) int {
	// On busy cores the cleanup runs a collection or two late, and the percentage
	// then applies to a heap that is no longer small.
	const mostExtra = 100
	toSmallHeap := int(100*smallHeap/max(live, 1)) - 100
	return min(max(least, toSmallHeap), least+mostExtra)
}
