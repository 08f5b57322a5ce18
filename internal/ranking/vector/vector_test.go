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
