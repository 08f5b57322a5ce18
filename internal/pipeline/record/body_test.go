package record_test

import (
	"math"
	"slices"
	"testing"

	"github.com/termflow/termflow/internal/pipeline/record"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func withAsides(edges ...int64) *pb.Document {
	document := &pb.Document{}
	for pair := range slices.Chunk(edges, 2) {
		document.Asides = append(document.Asides, &pb.Span{Start: pair[0], End: pair[1]})
	}
	return document
}

func TestTheBodyIsTheTextWithoutItsAsides(t *testing.T) {
	const text = "one two café six"
	for name, c := range map[string]struct {
		edges []int64
		want  string
	}{
		"in the middle":      {[]int64{3, 8}, "one\n\ncafé six"},
		"at both ends":       {[]int64{0, 4, 13, 17}, "two café\n\n"},
		"everything":         {[]int64{0, 17}, ""},
		"out of order":       {[]int64{8, 14, 0, 4}, "two \n\nsix"},
		"overlapping":        {[]int64{3, 14, 4, 7, 13, 14}, "one\n\nsix"},
		"out of range":       {[]int64{math.MinInt64, 4, 13, math.MaxInt64}, "two café\n\n"},
		"backwards or empty": {[]int64{8, 3, 5, 5, 12, 12, 40, 50}, text},
		"from inside an é":   {[]int64{12, 14}, "one two caf\n\nsix"},
		"up to inside an é":  {[]int64{0, 12}, " six"},
	} {
		if got := record.Body(withAsides(c.edges...), []byte(text)); string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestABodyWithoutAsidesIsNoCopy(t *testing.T) {
	text := []byte("whale")
	if body := record.Body(nil, text); len(body) != len(text) || &body[0] != &text[0] {
		t.Errorf("got a copy, %q", body)
	}
}
