package tokenizer_test

import (
	"testing"

	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tokenizer"
)

func count(t *testing.T, analysis *pb.Analysis, document *pb.Document, text string) *pb.TermCounts {
	t.Helper()
	counter, err := tokenizer.NewCounter(analysis)
	if err != nil {
		t.Fatal(err)
	}
	counts, err := counter.Count(document, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

func TestAsidesGiveNoTermsAndEndPhrases(t *testing.T) {
	document := &pb.Document{Asides: []*pb.Span{{Start: 10, End: 18}}}
	counts := count(t, &pb.Analysis{Language: "en", Phrases: true}, document, "wild bees\nChapter\nsweet clover")
	if got, want := counts.GetTerms().GetTerms(), "wild\nbee\nsweet\nclover\n"; got != want {
		t.Errorf("the terms are %q, want %q", got, want)
	}
	if got, want := counts.GetPhrases().GetTerms(), "wild\nwild bee\nbee\nsweet\nsweet clover\nclover\n"; got != want {
		t.Errorf("the phrases are %q, want %q", got, want)
	}
}
