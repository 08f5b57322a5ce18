package frequency_test

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func apply(t *testing.T, table *frequency.Table, partition int, share *pb.Share) {
	t.Helper()
	if err := table.Apply(partition, share); err != nil {
		t.Fatal(err)
	}
}

func TestMemoryFollowsTheLiveVocabulary(t *testing.T) {
	const terms = 2000
	owner, follower := frequency.NewTable(1), frequency.NewTable(1)
	tally, before := owner.NewTally(0), liveHeap()
	for version := range 300 {
		if version > 0 {
			tally.Remove(document((version-1)*terms, terms))
		}
		tally.Add(document(version*terms, terms))
		share := tally.Next()
		apply(t, owner, 0, share)
		apply(t, follower, 0, share)
	}
	if grown := liveHeap() - before; grown > 5<<20 {
		t.Errorf("%d live terms take %d MB", terms, grown>>20)
	}
	if got := follower.State().Vocabulary; got != terms {
		t.Errorf("the vocabulary has %d terms; want %d", got, terms)
	}
	runtime.KeepAlive(tally)
}

// Tallies publish late and their records come back later still, so pruning meets
// terms that only a tally, only a share or only a pending patch has.
func TestCountsStayExactThroughPruning(t *testing.T) {
	const partitions = 3
	random, table := rand.New(rand.NewPCG(2, 0)), frequency.NewTable(partitions)
	var tallies [partitions]*frequency.Tally
	var live [partitions][]*pb.TermCounts
	var onTheWay [partitions][]*pb.Share
	for p := range tallies {
		tallies[p] = table.NewTally(p)
	}
	publish := func(p int) {
		if share := tallies[p].Next(); share != nil {
			onTheWay[p] = append(onTheWay[p], share)
		}
	}
	deliver := func(p int) {
		for _, share := range onTheWay[p] {
			apply(t, table, p, share)
		}
		onTheWay[p] = nil
	}
	for step := 1; step <= 600; step++ {
		p := random.IntN(partitions)
		added := document(400*step+random.IntN(5000), 600)
		added.Phrases = document(random.IntN(400*step), 300).GetTerms()
		tallies[p].Add(added)
		if live[p] = append(live[p], added); len(live[p]) > 4 {
			tallies[p].Remove(live[p][0])
			live[p] = live[p][1:]
		}
		switch random.IntN(4) {
		case 0:
			publish(p)
		case 1:
			deliver(p)
		}
		if step%50 == 0 {
			for p := range partitions {
				publish(p)
				deliver(p)
			}
			checkFrequencies(t, tallies[p], live[:])
		}
	}
}

func checkFrequencies(t *testing.T, tally *frequency.Tally, live [][]*pb.TermCounts) {
	t.Helper()
	for unit, packed := range []func(*pb.TermCounts) *pb.Vector{(*pb.TermCounts).GetTerms, (*pb.TermCounts).GetPhrases} {
		want, published, own := map[string]int64{}, map[string]int64{}, map[string]int64{}
		for _, documents := range live {
			for _, d := range documents {
				for _, term := range vector.Packed(packed(d).GetTerms()) {
					want[term]++
				}
			}
		}
		tally.View(func(c frequency.View) {
			c.Each(frequency.Unit(unit), func(term string, df int64) { published[term], own[term] = df, c.DF(frequency.Unit(unit), term) })
		})
		if !maps.Equal(published, want) || !maps.Equal(own, want) {
			t.Fatalf("the frequencies of unit %d differ from a recount: %d terms, want %d", unit, len(published), len(want))
		}
	}
}
