package cosine

import (
	"math"
	"slices"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

func termsOf(keywords []nlp.Keyword) (terms []string) {
	for _, keyword := range keywords {
		terms = append(terms, keyword.Term)
	}
	return terms
}

func TestCompare(t *testing.T) {
	own := Vector{{Term: "sail", Score: 3}, {Term: "ship", Score: 4}}.Reference()
	for _, test := range []struct {
		other  Vector
		cosine float64
		shared []string
	}{
		{Vector{{Term: "sail", Score: 0.3}, {Term: "ship", Score: 0.4}}, 1, []string{"ship", "sail"}},
		{Vector{{Term: "mast", Score: 4}, {Term: "sail", Score: 3}}, 0.36, []string{"sail"}},
		{Vector{{Term: "mast", Score: 4}}, 0, nil},
		{Vector{{Term: "ship"}}, 0, nil},
		{nil, 0, nil},
	} {
		if cosine, shared := own.Compare(test.other); cosine != test.cosine || !slices.Equal(termsOf(shared), test.shared) {
			t.Errorf("%v: got %v by %v, want %v by %v", test.other, cosine, shared, test.cosine, test.shared)
		}
	}
}

func TestATermOfEveryDocumentStillWeighs(t *testing.T) {
	v := Weigh([]nlp.Term{{Term: "everywhere", Count: 1}, {Term: "rare", Count: 3}}, []int64{9, 1}, 9)
	if want := (1 + math.Log(3)) * math.Sqrt(1+math.Log(5)); v[0].Score != 1 || math.Abs(v[1].Score-want) > 1e-12 {
		t.Errorf("got %v, want the scores 1 and %v", v, want)
	}
}

func TestLeadsReachOtherDocuments(t *testing.T) {
	terms := []nlp.Term{{Term: "own", Count: 9}, {Term: "copied", Count: 1}, {Term: "topic", Count: 1}, {Term: "common", Count: 1}}
	leads := Weigh(terms, []int64{1, 2, 10, 1000}, 1000).Leads(1000, 2)
	if got, want := termsOf(leads), []string{"topic", "copied"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
