package kafka

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLedgerSuspectsExactlyWhatWasNotAcknowledged(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var l ledger
		var want, got []int64
		const end = 60
		for offset := range int64(end) {
			if random.IntN(3) == 0 {
				want = append(want, offset)
			} else {
				l.wrote(&Record{Offset: offset})
			}
			if random.IntN(8) > 0 && offset < end-1 {
				continue
			}
			for gap, found := l.gap(offset + 1); found; gap, found = l.gap(offset + 1) {
				got = append(got, gap.from)
				l.settle(gap.from + 1)
			}
		}
		if !slices.Equal(got, want) || l.checkpoint != end {
			t.Fatalf("seed %d: suspects %v up to %d, want %v", seed, got, l.checkpoint, want)
		}
	}
}

func TestOnlyAnEarlierTwinOfOurOwnWriteIsHarmless(t *testing.T) {
	at := func(offset int64, value []byte) Record { return Record{Offset: offset, Key: []byte("k"), Value: value} }
	var l ledger
	l.wrote(new(at(5, []byte{})))
	if !l.repeated(at(1, []byte{})) {
		t.Error("the first attempt of a retried write is suspect")
	}
	for name, suspect := range map[string]Record{"another value": at(1, []byte("v")), "a tombstone": at(1, nil), "a later twin": at(6, []byte{})} {
		if l.repeated(suspect) {
			t.Errorf("%s is let off", name)
		}
	}
}
