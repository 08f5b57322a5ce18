package frequency_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func document(first, length int) *pb.TermCounts {
	terms := make([]nlp.Term, length)
	for i := range terms {
		terms[i] = nlp.Term{Term: fmt.Sprint("t", first+i), Word: "w", Count: 1}
	}
	return &pb.TermCounts{Terms: vector.Pack(terms)}
}

func published(t *testing.T, log []*pb.Share) (documents int64, df map[string]int64) {
	t.Helper()
	table := frequency.NewTable(1)
	for _, share := range log {
		if err := table.Apply(0, share); err != nil {
			t.Fatal(err)
		}
	}
	df = map[string]int64{}
	table.View(func(c frequency.View) { c.Each(frequency.Terms, func(term string, n int64) { df[term] = n }) })
	return table.State().Documents, df
}

// compacted keeps the last record of each key, as Kafka would.
func compacted(log []*pb.Share) []*pb.Share {
	last := map[uint32]int{}
	for i, share := range log {
		last[share.GetSequence()] = i
	}
	var kept []*pb.Share
	for i, share := range log {
		if last[share.GetSequence()] == i {
			kept = append(kept, share)
		}
	}
	return kept
}

func TestTheLogGivesTheTruthWithOrWithoutCompaction(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	tally := frequency.NewTable(1).NewTally(0)
	var live []*pb.TermCounts
	var log []*pb.Share
	for step := range 300 {
		if i := random.IntN(2*len(live) + 1); i < len(live) {
			tally.Remove(live[i])
			live = append(live[:i], live[i+1:]...)
		} else {
			live = append(live, document(random.IntN(30), random.IntN(10)))
			tally.Add(live[len(live)-1])
		}
		log = append(log, tally.Next())
		want := map[string]int64{}
		for _, d := range live {
			for _, term := range vector.Packed(d.GetTerms().GetTerms()) {
				want[term]++
			}
		}
		for _, records := range [][]*pb.Share{log, compacted(log)} {
			if n, df := published(t, records); int(n) != len(live) || !maps.Equal(df, want) {
				t.Fatalf("step %d: got %d %v, want %d %v", step, n, df, len(live), want)
			}
		}
	}
	if kept := len(compacted(log)); kept > len(log)/5 {
		t.Errorf("compaction keeps %d of %d records", kept, len(log))
	}
}

func TestAChangeCostsInProportionToItself(t *testing.T) {
	tally := frequency.NewTable(1).NewTally(0)
	tally.Add(document(0, 10_000))
	tally.Next()
	small := document(5, 3)
	tally.Add(small)
	if patch := tally.Next(); len(patch.GetTerms().GetDocuments()) != 3 || patch.GetDocuments() != 2 {
		t.Errorf("one small document gave %v", patch)
	}
	tally.Remove(small)
	tally.Add(small)
	if patch := tally.Next(); patch != nil {
		t.Errorf("a duplicate gave %v", patch)
	}
}

func TestANewOwnerReplacesAShareWithAMissingPatch(t *testing.T) {
	table := frequency.NewTable(1)
	for offset, sequence := range []uint32{0, 2} {
		if err := table.Apply(0, &pb.Share{Sequence: sequence}); err != nil {
			t.Fatal(err)
		}
		table.Advance(0, int64(offset)+1)
	}
	tally := table.NewTally(0)
	tally.Reconcile()
	if share := tally.Next(); share == nil || share.GetSequence() != 0 {
		t.Errorf("got %v, want a snapshot", share)
	}
}

func TestBothWaysToLookUpAgreeAsTheVocabularyGrows(t *testing.T) {
	tally := frequency.NewTable(1).NewTally(0)
	tally.Add(document(0, 5000))
	tally.Add(document(2500, 5000))
	asked := document(0, 9000).GetTerms()
	tally.View(func(c frequency.View) {
		together := c.AppendDFs(nil, frequency.Terms, vector.Unpack(asked))
		for i, term := range vector.Packed(asked.GetTerms()) {
			if want := []int64{1, 2, 1, 0}[i/2500]; together[i] != want || c.DF(frequency.Terms, term) != want {
				t.Fatalf("%s: got %d and %d, want %d", term, together[i], c.DF(frequency.Terms, term), want)
			}
		}
	})
}
