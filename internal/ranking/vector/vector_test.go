package vector_test

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func FuzzCheckedVectorsUnpack(f *testing.F) {
	for _, packed := range []*pb.Vector{
		{Terms: "a\nb\n", Words: "as\n\n", Counts: []uint32{1, 2}},
		{Terms: "a\nb\n", Words: "\n\n", Counts: []uint32{1}},
	} {
		payload, err := proto.Marshal(&pb.TermCounts{Terms: packed})
		if err != nil {
			f.Fatal(err)
		}
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		counts, err := vector.DecodeTermCounts(payload)
		if err != nil {
			return
		}
		terms := vector.Unpack(counts.GetTerms())
		if again := vector.Unpack(vector.Pack(terms)); !slices.Equal(again, terms) || len(terms) != len(counts.GetTerms().GetCounts()) {
			t.Fatalf("%v became %v", terms, again)
		}
	})
}

func TestPackedFormIsFixed(t *testing.T) {
	got := vector.Pack([]nlp.Term{{Term: "whale", Word: "whales", Count: 3}, {Term: "sea", Word: "sea", Count: 1}})
	if want := (&pb.Vector{Terms: "whale\nsea\n", Words: "whales\n\n", Counts: []uint32{3, 1}}); !proto.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestUnpackKeepsATermWithoutACount(t *testing.T) {
	want := []nlp.Term{{Term: "whale", Word: "whales"}, {Term: "ship", Word: "ship", Count: 2}}
	if got := vector.Unpack(vector.Pack(want)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryWeightSurvivesPacking(t *testing.T) {
	var want []nlp.Term
	for units := 1; units <= nlp.WeightScale; units++ {
		want = append(want, nlp.Term{Term: "bank of england", Word: "Bank of England", Count: 1, Weight: float64(units) / nlp.WeightScale})
	}
	if !slices.Equal(vector.Unpack(vector.Pack(want)), want) {
		t.Error("a weight has changed")
	}
}

func TestWeightsThatDoNotFitAreRefused(t *testing.T) {
	weighing := func(weights ...uint32) *pb.Vector {
		return &pb.Vector{Terms: "a\nb\n", Words: "\n\n", Counts: []uint32{1, 1}, Weights: weights}
	}
	for counts, valid := range map[*pb.TermCounts]bool{
		{Phrases: weighing()}:                     true,
		{Phrases: weighing(1, nlp.WeightScale)}:   true,
		{Phrases: weighing(1)}:                    false,
		{Phrases: weighing(1, 0)}:                 false,
		{Phrases: weighing(1, nlp.WeightScale+1)}: false,
		{Terms: weighing(1, 1)}:                   false,
	} {
		payload, err := proto.Marshal(counts)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := vector.DecodeTermCounts(payload); (err == nil) != valid {
			t.Errorf("%v: got the error %v", counts, err)
		}
	}
}
