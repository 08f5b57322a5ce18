package joiner_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first history")
	histories = flag.Uint64("histories", 4, "how many histories to try")
)

func TestTheJoinEqualsABatchJoinWhateverHappens(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			runHistory(t, rand.New(rand.NewPCG(seed, 0)), []int{1000, 40, 7, 2}[seed%4])
		})
	}
}

func runHistory(t *testing.T, random *rand.Rand, batchRecords int) {
	t.Helper()
	partitions := pick(random, 1, 2, 3)
	w := newWorld(t, partitions, batchRecords)
	w.enable()
	events := arrivals(random, happenings(random, time.Now().Add(-72*time.Hour).Truncate(time.Second)), partitions)
	running := [2]func(kill bool){w.start(nil), w.start(nil)}
	restart := func(kill bool) {
		which := random.IntN(len(running))
		running[which](kill)
		running[which] = w.start(nil)
	}
	mishaps := []func(){
		func() { restart(true) },
		func() { restart(true) },
		func() { restart(false) },
		func() { restart(false) },
		func() { w.writeLate(random) },
		func() { w.writeLate(random) },
		func() { w.writeLate(random); restart(true) },
		func() { // as after seven idle days
			running[0](false)
			running[1](false)
			w.must(w.DeleteGroupOnceEmpty(w.ctx, w.Stage(searchlog.Joiner).Group))
			running = [2]func(bool){w.start(nil), w.start(nil)}
		},
		func() {},
	}
	random.Shuffle(len(mishaps), func(i, j int) { mishaps[i], mishaps[j] = mishaps[j], mishaps[i] })
	for i, part := range slices.Collect(slices.Chunk(events, len(events)/len(mishaps)+1)) {
		// The mishap strikes a joiner that is at work, and the rest of the part piles up for the next.
		joined, half := len(w.records(w.Topic(searchlog.Joined))), len(part)/2
		w.send(part[:half]...)
		kafkatest.Eventually(t, "a joiner is at work", func() bool { return len(w.records(w.Topic(searchlog.Joined))) > joined })
		mishaps[i]()
		w.send(part[half:]...)
	}
	w.expect(batchJoin(events))
}

// writeLate does as a former owner that wakes up: it writes earlier versions of rows, open or long closed, and withdraws some.
func (w *world) writeLate(random *rand.Rand) {
	published := w.records(w.Topic(searchlog.Joined))
	for range 20 {
		stale := pick(random, pick(random, published...), published[max(0, len(published)-1-random.IntN(10))])
		stale.Value = pick(random, stale.Value, stale.Value, nil)
		w.produce(stale)
	}
}
